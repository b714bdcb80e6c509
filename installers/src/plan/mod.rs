//! Plans: all the work as data, which the preview and `apply` share.

mod agents;
mod change;
mod choices;
mod diff;
mod draft;
mod entry;
pub(crate) mod groups;
mod guides;
mod hooks;
mod install;
mod link;
mod plugin;
mod resolve;
mod safeguard;
mod server_entry;
mod team;
mod uninstall;

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::Serialize;

use crate::error::{At, Cause};
use crate::receipt::{Part, Receipt};
use crate::{
    Additions, Error, Harness, Launch, Launcher, Machine, Scope, Service, Subject, files,
    onboarding,
};

pub use agents::Agent;
pub(crate) use change::{Change, Intent, Request, State, Text};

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
    /// Moves a project's pin up to this release, and leaves edited guides as they are.
    pub renews_pin: bool,
    pub additions: Additions<'a>,
}

/// What an uninstall covers.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// This project's files.
    Project,
    /// Those, and the user's own.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Create,
    Update,
    Delete,
    Unchanged,
    /// Left in place for another harness.
    Shared,
    /// Left in place because the user has edited it.
    Edited,
}

pub(crate) enum Work {
    File(Box<(Request, Change)>),
    CopyProgram,
    /// Creates or deletes the link to the copy.
    Link,
    ReleaseProgram {
        /// A file that is not ours to change, and for whose sake the copy stays.
        named_in: Option<PathBuf>,
    },
}

/// Plans harness after harness, each on the files as the earlier plans will leave them.
pub struct Planner<'m> {
    machine: &'m Machine,
    receipt: Receipt,
    texts: HashMap<PathBuf, Option<Text>>,
    copies_program: bool,
}

impl<'m> Planner<'m> {
    pub fn new(machine: &'m Machine) -> Result<Self, Error> {
        Ok(Self::over(machine, Receipt::load(machine)?))
    }

    pub(crate) fn over(machine: &'m Machine, receipt: Receipt) -> Self {
        Self { machine, receipt, texts: HashMap::new(), copies_program: false }
    }

    /// The ids of the harnesses that the receipt knows.
    pub fn installed(&self) -> BTreeSet<String> {
        let claims = self.receipt.files.values().flat_map(|record| &record.claims);
        let users = claims.map(|claim| &claim.harnesses).chain(self.receipt.programs.values());
        users.flatten().cloned().collect()
    }

    /// Brings a harness's onboarding up to this release, wherever it is still as we wrote it and is not a team's.
    pub fn refresh(&mut self, harness: &str) -> Plan {
        let mut plan = Plan::new(harness);
        for (path, mut part) in self.parts_of(harness) {
            let (Part::Block(written) | Part::File(written)) = &mut part else { continue };
            if let Some(template) = onboarding::named(&written.template)
                && !self.is_teams(harness, &path)
            {
                let text = template.render(written.invocation.as_ref());
                written.digest = files::digest(&text);
                let intent = Intent::Refresh { text };
                plan.add(self.file(&path, Request::new(harness, part, intent)));
            }
        }
        plan
    }

    fn parts_of(&self, harness: &str) -> Vec<(PathBuf, Part)> {
        let claims = self
            .receipt
            .files
            .iter()
            .flat_map(|(path, record)| record.claims.iter().map(move |claim| (path, claim)));
        let held = claims.filter(|(_, claim)| claim.harnesses.contains(harness));
        held.map(|(path, claim)| (path.clone(), claim.part.clone())).collect()
    }

    pub(crate) fn parts_in(&self, harness: &Harness, path: &Path) -> Vec<Part> {
        let real = files::real_path(path).ok();
        let parts = self.parts_of(harness.id).into_iter();
        parts.filter(|(path, _)| Some(path) == real.as_ref()).map(|(_, part)| part).collect()
    }

    /// A file's real path, and its text as the plans so far leave it.
    fn read(&self, path: &Path) -> Result<(PathBuf, Option<Text>), Error> {
        if path.is_relative() {
            return Err(Cause::Relative(self.machine.variables_behind(path)).at(path));
        }
        let real = files::real_path(path).at(path)?;
        let text = match self.texts.get(&real) {
            Some(planned) => planned.clone(),
            None => files::read(&real).at(path)?.map(Arc::from),
        };
        Ok((real, text))
    }

    /// Empty for a file that cannot be read, which is reported when it comes to be edited.
    fn text(&self, path: &Path) -> Text {
        self.read(path).ok().and_then(|(_, text)| text).unwrap_or_default()
    }

    fn file(&mut self, path: &Path, request: Request) -> Result<Action, Error> {
        let (real, text) = self.read(path)?;
        let before = State::new(text, &self.receipt, &real);
        let change = request.resolve(before, &real, &self.machine.config_dir).at(path)?;
        request.check_bounds(&real, &change).at(path)?;
        let is_read_only = fs::metadata(&real).is_ok_and(|file| file.permissions().readonly());
        if is_read_only && change.before.text != change.after.text {
            return Err(Cause::ReadOnly.at(path));
        }
        self.receipt.record(&real, change.after.record.clone());
        self.texts.insert(real, change.after.text.clone());
        let subject = request.part.subject();
        Ok(Action {
            path: path.into(),
            subject,
            effect: change.effect,
            work: Work::File(Box::new((request, change))),
        })
    }
}

impl Plan {
    fn new(harness: &str) -> Self {
        Self { harness: harness.into(), ..Self::default() }
    }

    /// Files an action or the problem in its way, and tells whether it was an action.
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
            Work::ReleaseProgram { named_in: Some(file) } => Some(format!(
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
