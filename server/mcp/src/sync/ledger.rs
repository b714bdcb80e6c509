//! Keeps the record of the last sync in step with the world's own count of this folder's syncs.

use parking_lot::Mutex;

use super::listing::Synced;
use super::state::{Fact, SyncState};
use super::world::WorldFiles;
use crate::base::Result;

#[derive(Clone, Copy)]
pub(super) struct Ledger<'a> {
    pub state: &'a Mutex<SyncState>,
    pub world: &'a WorldFiles,
    pub binding: &'a str,
}

impl Ledger<'_> {
    /// The world is told first. So its count is lower than ours only if it has lost something that we rely on.
    pub async fn record(&self, changes: Vec<(String, Synced)>) -> Result<()> {
        let is_new_agreement = |(path, synced): &(String, Synced)| {
            let state = self.state.lock();
            let last = state.files.get(path);
            synced.underway.is_none()
                && last.is_none_or(|last| last.hash != synced.hash || last.underway.is_some())
        };
        let facts =
            if changes.iter().any(is_new_agreement) { self.count().await? } else { Vec::new() };
        self.state.lock().record(changes, facts)
    }

    /// For a world that has gone back. It is told last, so that a kill in between leaves the sync stopped.
    pub async fn start_afresh(&self, changes: Vec<(String, Synced)>) -> Result<()> {
        self.state.lock().record(changes, Vec::new())?;
        let facts = self.count().await?;
        self.state.lock().record(Vec::new(), facts)
    }

    async fn count(&self) -> Result<Vec<Fact>> {
        let count = self.state.lock().sync_count + 1;
        let is_counted = self.world.count_sync(self.binding, count).await?;
        Ok(Vec::from_iter(is_counted.then_some(Fact::SyncCount(count))))
    }
}
