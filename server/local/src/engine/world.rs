//! One user's world in the store, as one call sees it.

use crate::Result;
use crate::store::{
    Store,
    files::{Files, StepTag},
};

#[derive(Clone)]
pub struct World {
    pub store: Store,
    pub user: String,
    pub guid: String,
    pub step: StepTag,
}

impl World {
    pub fn read<T>(&self, job: impl FnOnce(&Files) -> Result<T>) -> Result<T> {
        self.store.read(|db| job(&Files { db, world: &self.guid, step: &self.step }))
    }

    /// One transaction: other processes see all of `job` or none of it.
    pub fn write<T>(&self, job: impl FnOnce(&Files) -> Result<T>) -> Result<T> {
        self.store.write(|db| job(&Files { db, world: &self.guid, step: &self.step }))
    }
}
