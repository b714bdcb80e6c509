//! What each side has, and what both had at the last sync.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::content::Hash;
use super::{Exclusion, Side};

/// Stands for a file's size and times. While it is the same, so is the file.
pub(super) type Stamp = u64;

pub(super) type Base = BTreeMap<String, Synced>;

/// One file, as the last sync left it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Synced {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<Hash>,
    /// Unknown in a record of version 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// Of the folder's file, when it had that hash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stamp: Option<Stamp>,
    /// A transfer was begun, which was to leave this side with this hash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub underway: Option<(Side, Option<Hash>)>,
    /// It came from the world to a path that git ignores. An edit of it may be a secret, and is not sent.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_held_back: bool,
}

#[derive(Clone, Debug)]
pub(super) struct FolderFile {
    /// This and the size are those of the form that travels, which may have other line ends.
    pub hash: Hash,
    pub size: u64,
    pub stamp: Option<Stamp>,
    pub is_executable: bool,
    pub is_git_ignored: bool,
}

#[derive(Clone, Debug)]
pub(super) struct LinkTarget {
    pub link: String,
    pub is_secret: bool,
}

#[derive(Debug, Default)]
pub(super) struct FolderListing {
    pub files: BTreeMap<String, FolderFile>,
    /// Files and folders that are left alone. None of them counts as deleted.
    pub left_out: BTreeMap<String, Exclusion>,
    pub link_targets: BTreeMap<String, LinkTarget>,
    pub ignores_case: bool,
}

#[derive(Debug, Default)]
pub(super) struct WorldListing {
    pub files: BTreeMap<String, Hash>,
    /// Each with the reason.
    pub unreadable: BTreeMap<String, String>,
    /// Whether it has forgotten a sync that the folder remembers, as a restored database has.
    pub has_gone_back: bool,
}

impl FolderFile {
    pub fn as_synced(&self) -> Synced {
        Synced {
            hash: Some(self.hash),
            size: Some(self.size),
            stamp: self.stamp,
            ..Synced::default()
        }
    }
}

impl WorldListing {
    /// A world that has not changed since the last sync.
    pub fn as_of(base: &Base) -> Self {
        let files = base.iter().filter_map(|(path, synced)| Some((path.clone(), synced.hash?)));
        Self { files: files.collect(), ..Self::default() }
    }
}
