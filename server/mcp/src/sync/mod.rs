//! Keeps a folder and a world's `/source` the same.
//!
//! A pass lists both sides, compares them with the last sync (`plan`), notes what it is about to do
//! (`state`), and does it (`transfer`). Each write first checks that its file is still as it was listed.

mod folder;
mod follow;
mod plan;
mod report;
mod rules;
mod state;
mod syncer;
mod transfer;
mod world;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use folder::source_files;
pub use report::{SyncReport, Travelled};
pub(crate) use rules::check_inside_project;
pub(crate) use syncer::Syncer;
pub(crate) use world::WorldFiles;

/// A file's SHA-256, in hexadecimal.
type Hash = String;

/// The files of one side, by their paths from the folder, with `/` between the parts.
type Hashes = BTreeMap<String, Hash>;

fn hash(content: &[u8]) -> Hash {
    hex::encode(Sha256::digest(content))
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Folder,
    World,
}

impl Side {
    fn other(self) -> Self {
        if self == Self::Folder { Self::World } else { Self::Folder }
    }
}

#[derive(Clone, Copy, Default)]
pub struct SyncOptions {
    /// The one side that may be changed.
    pub only_change: Option<Side>,
    /// The side that wins a conflict.
    pub prefer: Option<Side>,
    pub dry_run: bool,
}

/// The folders that hold `path`, from the top, and then the path itself.
fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).chain([path])
}
