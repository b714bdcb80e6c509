//! Homes are copied and moved, and their folders become links. The receipt's paths follow.

use std::path::{Path, PathBuf};

use super::{Receipt, Record};
use crate::{Machine, files, machine::real_or_given};

impl Receipt {
    pub(super) fn rebased(self, machine: &Machine) -> Self {
        let home = machine.real_home();
        let former = self.home.clone().or_else(|| self.inferred_home(machine));
        let former = former.filter(|former| real_or_given(former) != home);
        // What lies outside a home that was copied still belongs to the original.
        let keeps_outside = !former.as_ref().is_some_and(|it| has_own_receipt(machine, it));
        let moved = |path: &Path| match former.as_ref().and_then(|it| path.strip_prefix(it).ok()) {
            Some(below) => Some(home.join(below)),
            None => keeps_outside.then(|| path.to_owned()),
        };
        let file = |(path, mut record): (PathBuf, Record)| {
            let path = moved(&path)?;
            record.lock = record.lock.as_deref().and_then(moved);
            record.project = record.project.as_deref().and_then(moved).map(|it| real_or_given(&it));
            let real = real_or_given(&path);
            // A link that has appeared among a project's files must not lead us out of it.
            let escapes = record.project.as_ref().is_some_and(|it| !real.starts_with(it));
            (real == path || !escapes).then_some((real, record))
        };
        Self {
            version: self.version,
            files: self.files.into_iter().filter_map(file).collect(),
            programs: (self.programs.into_iter())
                .filter_map(|(path, users)| Some((moved(&real_or_given(&path))?, users)))
                .collect(),
            folders: self.folders.iter().filter_map(|it| moved(it)).collect(),
            empty_folders: self.empty_folders.iter().filter_map(|it| moved(it)).collect(),
            home: Some(home),
        }
    }

    /// Guesses the home that the receipt was written in, by finding a recorded file at the same place in this one.
    fn inferred_home(&self, machine: &Machine) -> Option<PathBuf> {
        let home = machine.real_home();
        self.files.keys().find_map(|path| {
            let folders: Vec<_> = path.ancestors().skip(1).collect();
            let is_former_home = |folder: &&Path| {
                let counterpart = home.join(path.strip_prefix(folder).unwrap_or(path));
                !folder.starts_with(&home)
                    && (!path.exists() || has_own_receipt(machine, folder))
                    && files::text_or_empty(&counterpart).to_lowercase().contains("zeromind")
            };
            folders.into_iter().rev().find(is_former_home).map(PathBuf::from)
        })
    }
}

/// Whether another home has a receipt of its own, where this home has ours.
fn has_own_receipt(machine: &Machine, other_home: &Path) -> bool {
    let ours = Receipt::path(&machine.config_dir);
    let theirs = ours.strip_prefix(&machine.env.home).map(|below| other_home.join(below));
    theirs.is_ok_and(|it| it.exists() && real_or_given(&it) != real_or_given(&ours))
}
