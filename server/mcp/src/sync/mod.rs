//! Keeps a folder and a world's `/source` the same.
//!
//! A pass lists both sides (`scan`, `world`), decides what to do (`reconcile`), notes that (`state`),
//! and does it (`transfer`). Each write checks that its file is still as it was listed.

mod bind;
mod content;
mod copies;
mod events;
mod fetch;
mod follow;
mod git;
mod ledger;
mod links;
mod listing;
mod names;
mod reconcile;
mod recovery;
mod report;
mod rules;
mod scan;
mod state;
mod swap;
mod syncer;
mod test_folder;
mod transfer;
mod unsent;
mod walk;
mod watch_memory;
mod world;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use report::{SyncReport, Travelled};
pub(crate) use rules::{Exclusion, Rules, check_inside_project, check_root};
pub(crate) use syncer::Syncer;
pub use test_folder::{TestFolder, TestWatch};
pub(crate) use unsent::{may_publish, warning_of_unsent};
pub(crate) use walk::{Inclusion, Walk, Walked};
pub(crate) use world::WorldFiles;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Folder,
    World,
}

impl Side {
    const BOTH: [Self; 2] = [Self::Folder, Self::World];

    fn other(self) -> Self {
        if self == Self::Folder { Self::World } else { Self::Folder }
    }

    fn name(self) -> &'static str {
        if self == Self::Folder { "folder" } else { "world" }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SyncOptions {
    /// The one side that may be changed.
    pub only_change: Option<Side>,
    /// The side that wins a conflict.
    pub prefer: Option<Side>,
    pub dry_run: bool,
    /// Whether the user has named the world for this sync, which may then bind the folder to it.
    pub names_world: bool,
    /// Whether an agent has asked, through the tool.
    pub is_by_tool: bool,
}

/// The folders that hold `path`, from the top, and then the path itself. A path starts at the synced
/// folder, and has `/` between its parts.
fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).chain([path])
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether `path` is one of these files, or a folder with one in it.
fn has_any_at<T>(files: &std::collections::BTreeMap<String, T>, path: &str) -> bool {
    let inside = format!("{path}/");
    let next = files.range(inside.clone()..).next();
    files.contains_key(path) || next.is_some_and(|(file, _)| file.starts_with(&inside))
}
