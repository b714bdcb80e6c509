//! What a sync did, and what it left.

use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::Side;
use super::reconcile::Plan;
use crate::base::{Failure, FileNote, Kind, abridged, without_nulls};

pub struct Travelled {
    pub path: String,
    pub to: Side,
    pub is_deletion: bool,
}

#[derive(Default)]
pub struct SyncReport {
    pub world: String,
    pub branch: Option<String>,
    pub folder: PathBuf,
    /// In a dry run, what would have.
    pub travelled: Vec<Travelled>,
    /// The files that both sides have changed.
    pub conflicts: Vec<String>,
    pub failed: Vec<FileNote>,
    pub skipped: Vec<FileNote>,
    /// What the engine had to say of files that it took.
    pub remarked: Vec<FileNote>,
    /// The folder of the versions that a preference has replaced.
    pub backups: Option<PathBuf>,
    /// The folder of the other versions that were replaced or deleted.
    pub replaced: Option<PathBuf>,
    /// What ended the sync before its work was done.
    pub interruption: Option<Failure>,
    /// Like `remarked`, but each is told only once.
    pub(super) cautions: Vec<FileNote>,
    /// The files that changed between their listing and their transfer.
    pub(super) unsettled: Vec<String>,
}

impl SyncReport {
    pub(super) fn take_notes_of(&mut self, plan: &Plan) {
        self.conflicts.extend_from_slice(&plan.conflicts);
        self.cautions = Vec::from_iter(plan.sent_though_ignored.first().map(|first| {
            let count = plan.sent_though_ignored.len();
            FileNote::new(first, format!("git ignores it, but it is synced already, and a push would publish it (such files: {count}); delete it in the world if it is private"))
        }));
        for (path, exclusion) in &plan.left_out {
            let notes = if exclusion.is_failure() { &mut self.failed } else { &mut self.skipped };
            notes.push(FileNote::new(path, exclusion.reason(path)));
        }
    }

    /// Where the versions that this sync took away are, and how to have them back.
    pub fn notes_of_copies(&self) -> Vec<String> {
        let kinds = [(&self.backups, "until you delete them"), (&self.replaced, "for 30 days")];
        let note = |(folder, time): (&Option<PathBuf>, &str)| {
            let folder = folder.as_ref()?.display();
            Some(format!(
                "The versions that were replaced or deleted are kept {time}. To restore one, copy it back from {folder}"
            ))
        };
        kinds.into_iter().filter_map(note).collect()
    }

    /// Why the two sides are not yet the same.
    pub fn failure(&self) -> Option<Failure> {
        if let Some(interruption) = &self.interruption {
            return Some(
                interruption
                    .clone()
                    .advise("Nothing is lost, and the next sync goes on from here."),
            );
        }
        let (conflicts, failed) = (self.conflicts.len(), self.failed.len());
        let failure = Failure::new(
            Kind::SyncIncomplete,
            format!("Some files were not synced. Conflicts: {conflicts}. Failed: {failed}."),
        );
        match (conflicts, failed) {
            (0, 0) => None,
            (0, _) => Some(failure),
            _ => Some(failure.advise(
                "Make each conflicting file the same on both sides, or sync again with --prefer folder or --prefer world. The version that loses will be backed up.",
            )),
        }
    }

    pub(crate) fn fields(&self) -> Map<String, Value> {
        let mut fields = without_nulls(&json!({
            "world": self.world,
            "branch": self.branch,
            "folder": self.folder.display().to_string(),
            "backups": self.backups.as_ref().map(|folder| folder.display().to_string()),
            "replaced": self.replaced.as_ref().map(|folder| folder.display().to_string()),
            "note": self.backups.as_ref().or(self.replaced.as_ref()).map(|_| "To restore an earlier version, copy it back from that folder."),
        }));
        for (name, to, is_deletion) in [
            ("to_world", Side::World, false),
            ("to_folder", Side::Folder, false),
            ("deleted_in_world", Side::World, true),
            ("deleted_in_folder", Side::Folder, true),
        ] {
            let of_kind =
                self.travelled.iter().filter(|it| (it.to, it.is_deletion) == (to, is_deletion));
            fields.extend(abridged(name, &of_kind.map(|it| &it.path).collect::<Vec<_>>()));
        }
        fields.extend(abridged("conflicts", &self.conflicts));
        for (name, notes) in
            [("failed", &self.failed), ("skipped", &self.skipped), ("remarked", &self.remarked)]
        {
            fields.extend(abridged(name, notes));
        }
        fields
    }
}
