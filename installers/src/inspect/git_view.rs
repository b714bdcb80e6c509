//! Which of the project's things git tracks, ignores, or has as a link.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::{Path, PathBuf},
};

use super::Finding;
use super::paths::own_program;
use crate::git::Repository;
use crate::machine::real_or_given;
use crate::receipt::Part;
use crate::survey::Found;
use crate::{Machine, Survey};

/// What git says of the project's things. Its index counts as committed, so that the check can run before a commit.
#[derive(Default)]
pub(super) struct GitView {
    /// The text of each tracked file that holds a thing of ours.
    staged: BTreeMap<PathBuf, String>,
    tracked: BTreeSet<PathBuf>,
    links: BTreeSet<PathBuf>,
    ignored: BTreeSet<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Delivery {
    Committed,
    Ignored,
    NotAdded,
    /// Git has an earlier version of the entry.
    Changed,
    ThroughLink,
    /// Git has the file as a link, and our text was added to that link's target.
    InsideLink,
}

impl GitView {
    /// `None` outside a repository, and in a project that has nothing of ours.
    pub fn ask(machine: &Machine, survey: &Survey) -> io::Result<Option<Self>> {
        let things = survey.found.iter().filter(|found| survey.is_in_project(found));
        let present = things.clone().filter(|found| found.is_present());
        let Some(repository) = Repository::of(machine).filter(|_| present.clone().count() > 0)
        else {
            return Ok(None);
        };
        let needed: Vec<_> =
            present.clone().flat_map(|found| files_behind(machine, found)).collect();
        let needed: Vec<&Path> = needed.iter().map(AsRef::as_ref).collect();
        let tracked = repository.tracked(&needed)?;
        let configs = things.filter(|found| found.entry().is_some()).map(|found| &*found.real_path);
        let ignored = repository.ignored(&configs.chain(needed).collect::<Vec<_>>())?;
        let mut staged = BTreeMap::new();
        // A file that is ours as a whole is there if it is tracked.
        for found in present.filter(|found| !matches!(found.part, Part::File(_))) {
            if let Some(file) =
                tracked.get(&found.real_path).filter(|_| !staged.contains_key(&found.real_path))
            {
                staged.insert(found.real_path.clone(), repository.text_of(file)?);
            }
        }
        let links =
            tracked.iter().filter(|(_, file)| file.is_link).map(|(path, _)| path.clone()).collect();
        Ok(Some(Self { staged, links, tracked: tracked.into_keys().collect(), ignored }))
    }

    pub fn tracks(&self, found: &Found) -> bool {
        self.tracked.contains(&found.real_path) && self.holds(found)
    }

    pub fn ignores(&self, found: &Found) -> bool {
        self.ignored.contains(&found.real_path)
    }

    /// Whether the tracked version of its file has the thing, as far as that is known.
    fn holds(&self, found: &Found) -> bool {
        self.staged.get(&found.real_path).is_none_or(|text| found.part.is_in(text))
    }

    /// Whether the tracked version of an entry differs from the one that the other checks see.
    fn has_other_entry(&self, found: &Found) -> bool {
        found.entry().zip(self.staged.get(&found.real_path)).is_some_and(|(entry, text)| {
            let staged = entry.site.config.format.get(text, &entry.at);
            staged.is_ok_and(|staged| staged.value != entry.value)
        })
    }

    pub fn delivery(&self, found: &Found, files: &[PathBuf]) -> Delivery {
        if self.links.contains(&found.real_path) {
            Delivery::InsideLink
        } else if files.iter().any(|file| self.ignored.contains(file)) {
            Delivery::Ignored
        } else if files.iter().any(|file| self.links.contains(file)) {
            Delivery::ThroughLink
        } else if !files.iter().all(|file| self.tracked.contains(file)) || !self.holds(found) {
            Delivery::NotAdded
        } else if self.has_other_entry(found) {
            Delivery::Changed
        } else {
            Delivery::Committed
        }
    }
}

/// What a clone needs in order to have the thing: its file, the links on the way there, and a program of the team's own.
pub(super) fn files_behind(machine: &Machine, found: &Found) -> Vec<PathBuf> {
    let named = found.text_link.as_ref().unwrap_or(&found.path);
    let root = machine.repository().unwrap_or(&machine.project);
    let is_link = |part: &&Path| part.is_symlink() || (found.text_link.is_some() && part.is_file());
    let links = named.ancestors().take_while(|part| *part != root).filter(is_link);
    let in_git = |link: &Path| Some(real_or_given(link.parent()?).join(link.file_name()?));
    let program =
        found.launch().and_then(|launch| own_program(machine, launch)).filter(|file| file.exists());
    links
        .filter_map(in_git)
        .chain([found.real_path.clone()])
        .chain(program.map(|program| real_or_given(&program)))
        .collect()
}

/// A gate that git refused to answer has checked too little to pass. A machine without git gets a note.
pub(super) fn unasked(check: &'static str, consequence: &str, error: &io::Error) -> Finding {
    let detail = format!("git {consequence}, since {error}");
    match error.kind() {
        io::ErrorKind::NotFound => Finding::note(check, detail).advise("Install git."),
        _ => Finding::failed(check, detail, "Run `git status` here, and do what it says."),
    }
}
