//! One user's world in the store, as one call sees it.

use super::Fault;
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

    /// Runs `job` away from the runtime's thread.
    pub async fn blocking<T: Send + 'static>(
        &self,
        job: impl FnOnce(&World) -> Result<T> + Send + 'static,
    ) -> Result<T, Fault> {
        let world = self.clone();
        Ok(tokio::task::spawn_blocking(move || job(&world)).await.map_err(Fault::internal)??)
    }

    /// One transaction: other processes see all of `job` or none of it.
    pub fn write<T>(&self, job: impl FnOnce(&Files) -> Result<T>) -> Result<T> {
        self.store.write(|db| job(&Files { db, world: &self.guid, step: &self.step }))
    }
}
