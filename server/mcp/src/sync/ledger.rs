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
        let next_count = {
            let state = self.state.lock();
            let is_new_agreement = |(path, synced): &(String, Synced)| {
                synced.underway.is_none()
                    && state
                        .files
                        .get(path)
                        .is_none_or(|last| last.hash != synced.hash || last.underway.is_some())
            };
            changes.iter().any(is_new_agreement).then_some(state.sync_count + 1)
        };
        let mut facts = Vec::new();
        if let Some(count) = next_count
            && self.world.count_sync(self.binding, count).await?
        {
            facts.push(Fact::SyncCount(count));
        }
        self.state.lock().record(changes, facts)
    }
}
