//! The tabs that we know of, and how sure we are of each.

use std::path::Path;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::base::disk;
use crate::engine::TabId;

const MAX_REMEMBERED: usize = 64;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Liveness {
    /// Known from an earlier connection, or it has just refused a call. Only a probe can tell.
    #[default]
    Doubtful,
    Announced(Instant),
    Answering,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Tab {
    pub id: TabId,
    world: String,
    #[serde(skip)]
    pub liveness: Liveness,
}

/// Oldest first.
#[derive(Default)]
pub(super) struct Tabs(Vec<Tab>);

impl Tabs {
    /// The service may announce a tab only as it opens, so earlier ones are read from disk.
    pub fn recall(&mut self, file: &Path) {
        let mut remembered: Vec<Tab> = disk::read_json(file).unwrap_or_default();
        remembered.retain(|tab| self.0.iter().all(|known| known.id != tab.id));
        self.0.splice(0..0, remembered);
    }

    pub fn remember(&self, file: &Path) {
        let newest = &self.0[self.0.len().saturating_sub(MAX_REMEMBERED)..];
        // Without the file, an open tab needs a reload to be found; nothing is lost.
        disk::queue_json(file.into(), newest.to_vec());
    }

    pub fn open(&mut self, world: String, id: TabId) {
        self.close(&id);
        self.0.push(Tab { id, world, liveness: Liveness::Announced(Instant::now()) });
    }

    pub fn close(&mut self, id: &str) {
        self.0.retain(|tab| *tab.id != *id);
    }

    pub fn set(&mut self, id: &str, liveness: Liveness) {
        self.0.iter_mut().filter(|tab| *tab.id == *id).for_each(|tab| tab.liveness = liveness);
    }

    pub fn doubt_all(&mut self) {
        self.0.iter_mut().for_each(|tab| tab.liveness = Liveness::Doubtful);
    }

    /// Newest first.
    pub fn of<'a>(&'a self, world: &'a str) -> impl Iterator<Item = &'a Tab> {
        self.0.iter().rev().filter(move |tab| tab.world == world)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
