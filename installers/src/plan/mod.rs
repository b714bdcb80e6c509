//! Plans: all the work as data, which the preview and `apply` share.
//!
//! The modules here turn a [`Survey`](crate::Survey) into proposals, and read no harness's file. The
//! [`Planner`] takes the survey, and works out what each proposal does to the files.

mod guides;
mod hooks;
mod install;
mod planner;
pub(crate) mod plugin;
mod program;
mod proposal;
mod remarks;
mod server_entry;
mod uninstall;
mod update;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use crate::change::{Change, Request, diff};
use crate::receipt::Receipt;
use crate::{Additions, Effect, Error, Launch, Launcher, Machine, Scope, Service, Subject};

pub use planner::Planner;

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// With none, each thing goes where the harness usually has it.
    pub scope: Option<Scope>,
    /// With none, an entry keeps its service, and a new one gets the hosted one.
    pub service: Option<Service>,
    pub force: bool,
    /// Adds hooks. Without it, those that are there stay.
    pub hooks: bool,
    /// With none, a project's entry keeps its launcher, and a new one gets npx.
    pub launcher: Option<Launcher>,
    pub additions: Additions<'a>,
}

impl Options<'_> {
    fn is_local(&self, was_local: Option<bool>) -> bool {
        self.service.map(|service| service == Service::Local).or(was_local).unwrap_or(false)
    }

    fn changes_command(&self) -> bool {
        self.service.is_some() || self.launcher.is_some() || self.additions.are_asked_for()
    }

    fn is_for_team(&self) -> bool {
        self.scope == Some(Scope::Project)
    }
}

/// What an uninstall covers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// This project's files.
    Project,
    /// The user's own config, and no project's files.
    User,
    /// Both of those.
    Here,
    /// The user's own files, in every project, and none of a team's.
    Everywhere,
}

/// The work for one harness or, after `apply`, what was done.
#[derive(Default)]
pub struct Plan {
    pub harness: String,
    pub actions: Vec<Action>,
    /// What cannot be done. The actions do not depend on it.
    pub problems: Vec<Error>,
    /// The commands that the harness will run.
    pub launches: Vec<Launch>,
    /// Whether a setting of the user's keeps the harness from running them.
    pub is_switched_off: bool,
    remarks: Vec<String>,
    /// Each entry by itself, as its config would hold it.
    snippets: Vec<(PathBuf, String)>,
}

pub struct Action {
    pub path: PathBuf,
    pub subject: Subject,
    pub effect: Effect,
    pub(crate) work: Work,
}

pub(crate) enum Work {
    File(Box<(Request, Change)>),
    CopyProgram,
    /// Creates or deletes the link to the copy.
    Link,
    /// Deletes a copy, unless a harness that stays or a file still needs it.
    ReleaseProgram {
        leaving: BTreeSet<String>,
        /// A file that is not ours to change, and for whose sake the copy stays.
        named_in: Option<PathBuf>,
    },
}

impl Plan {
    fn new(harness: &str) -> Self {
        Self { harness: harness.into(), ..Self::default() }
    }

    /// Adds an action, or the problem that prevents it. Returns whether it was an action.
    pub(crate) fn add(&mut self, action: Result<Action, Error>) -> bool {
        action.map(|action| self.actions.push(action)).map_err(|e| self.problems.push(e)).is_ok()
    }

    /// What the user should know, though nothing failed.
    pub fn notes(&self, machine: &Machine) -> Vec<String> {
        let note = |action: &Action| match &action.work {
            Work::File(work) => {
                let name = work.1.backup.as_ref().filter(|_| work.1.discards_text)?;
                Some(format!(
                    "Your edits to ZeroMind's text in {} are not kept. The backup is {}",
                    action.path.display(),
                    Receipt::backups(&machine.config_dir).join(name).display()
                ))
            }
            Work::ReleaseProgram { named_in: Some(file), .. } => Some(format!(
                "The copy of `zeromind` that setup made is kept, because {} still refers to it.",
                file.display()
            )),
            _ => None,
        };
        self.actions.iter().filter_map(note).chain(self.remarks.iter().cloned()).collect()
    }

    /// For each config that cannot be written, the entry that the user has to add to it.
    pub fn entries_to_paste(&self) -> impl Iterator<Item = &(PathBuf, String)> {
        self.snippets.iter().filter(|(path, _)| {
            self.problems.iter().any(|problem| problem.path == *path && problem.is_unwritable())
        })
    }

    fn remark(&mut self, remark: impl Into<String>) {
        let remark = remark.into();
        if !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }

    pub fn drop_unchanged(&mut self) {
        self.actions.retain(|action| action.effect != Effect::Unchanged);
    }

    pub fn changes_anything(&self) -> bool {
        let writes = [Effect::Create, Effect::Update, Effect::Delete];
        self.actions.iter().any(|action| writes.contains(&action.effect))
    }
}

impl Action {
    /// Lines that begin with `+`, `-` or a space. They cover our part alone, and hold no secret.
    pub fn diff(&self) -> String {
        match &self.work {
            Work::File(work) => diff::render(&work.0.part, &work.1),
            Work::CopyProgram | Work::Link | Work::ReleaseProgram { .. } => String::new(),
        }
    }

    fn program(path: &Path, effect: Effect, work: Work) -> Self {
        Self { path: path.into(), subject: Subject::Program, effect, work }
    }
}
