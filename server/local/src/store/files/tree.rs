//! Sets of files, and how two of them differ. As in git, a folder counts only by its files.

use std::collections::{BTreeMap, BTreeSet};

use super::{Files, PERMANENT, SOURCE, ancestors};
use crate::Result;
use crate::store::{blobs::Blob, sql::record};

/// Each file's content, by its path.
pub type Tree = BTreeMap<String, Blob>;

record!(Change { path: String, old: Option<Blob>, new: Option<Blob> });

impl Change {
    pub fn verb(&self) -> &'static str {
        match (self.old, self.new) {
            (None, _) => "added",
            (_, None) => "deleted",
            _ => "modified",
        }
    }

    /// `A`, `D` or `M`.
    pub fn letter(&self) -> String {
        self.verb()[..1].to_uppercase()
    }
}

/// What turns `old` into `new`, in the order of the paths.
pub fn changes(old: &Tree, new: &Tree) -> Vec<Change> {
    let paths: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let versions = paths.into_iter().map(|path| (path, old.get(path), new.get(path)));
    versions
        .filter(|(_, old, new)| old != new)
        .map(|(path, old, new)| Change { path: path.clone(), old: old.copied(), new: new.copied() })
        .collect()
}

impl Files<'_> {
    /// The files under `/source`, as they are now.
    pub fn working_tree(&self) -> Result<Tree> {
        let entries = self.walk(SOURCE)?.into_iter();
        Ok(entries.filter_map(|entry| Some((entry.path, entry.blob?))).collect())
    }

    /// Deletions go first, with the folders that they empty, since a file may take a folder's place.
    pub fn apply(&self, changes: &[Change]) -> Result<()> {
        for Change { path, .. } in changes.iter().filter(|change| change.new.is_none()) {
            if self.blob(path)?.is_none() {
                continue;
            }
            self.remove(path, false)?;
            for folder in ancestors(path) {
                if PERMANENT.contains(&folder) || !self.is_empty(folder)? {
                    break;
                }
                self.remove(folder, false)?;
            }
        }
        let mut written = changes.iter().filter_map(|change| Some((&change.path, change.new?)));
        written.try_for_each(|(path, blob)| self.write_blob(path, blob))
    }
}
