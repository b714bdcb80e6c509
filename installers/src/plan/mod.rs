//! Plans: all the work as data, which the preview and [`crate::apply`] share.

mod change;
mod diff;
mod draft;
mod entry;
pub(crate) mod groups;
mod hooks;
mod install;
mod plugin;

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

pub(crate) use change::{Change, Intent, Request, State, Text};
pub use plugin::yield_to_plugin;
use serde::Serialize;

use crate::{
    Error, Harness, Launch, Machine, Scope,
    error::{At, Cause},
    files, onboarding,
    receipt::{Part, Receipt},
};

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// With none, each thing goes where the harness usually has it.
    pub scope: Option<Scope>,
    pub local: bool,
    pub force: bool,
    /// Adds hooks. Without it, those that are there stay.
    pub hooks: bool,
}

/// Which projects an uninstall covers, besides the user's own files.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Here,
    Everywhere,
}

/// The work for one harness or, after [`crate::apply`], what was done.
pub struct Plan {
    pub harness: String,
    pub actions: Vec<Action>,
    /// What cannot be done. The actions do not depend on it.
    pub problems: Vec<Error>,
    /// The commands that the harness will run.
    pub launches: Vec<Launch>,
    remarks: Vec<String>,
}

pub struct Action {
    pub path: PathBuf,
    pub subject: Subject,
    pub effect: Effect,
    pub(crate) work: Work,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Program,
    Server,
    Onboarding,
    Hooks,
    /// The service's host, among those that the harness's sandbox allows.
    Sandbox,
    /// A script that starts a turn when a watcher ends.
    Waker,
    /// Something that the TypeScript package left wrong.
    Repair,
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
    ReleaseProgram,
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
        let receipt = Receipt::load(&machine.config_dir)?;
        Ok(Self { machine, receipt, texts: HashMap::new(), copies_program: false })
    }

    /// The ids of the harnesses that the receipt knows.
    pub fn installed(&self) -> BTreeSet<String> {
        let claims = self.receipt.files.values().flat_map(|record| &record.claims);
        let users = claims.map(|claim| &claim.harnesses).chain(self.receipt.programs.values());
        users.flatten().cloned().collect()
    }

    pub fn uninstall(&mut self, harness: &str, reach: Reach) -> Plan {
        let mut plan = Plan::new(harness);
        let (here, mut others) = (self.machine.real_project(), BTreeSet::new());
        for (path, part) in self.parts_of(harness) {
            let project = self.receipt.files.get(&path).and_then(|record| record.project.clone());
            match project.filter(|it| reach == Reach::Here && *it != here && it.exists()) {
                Some(other) => others.extend([other]),
                None => {
                    plan.add(self.file(&path, Request::new(harness, part, Intent::Withdraw)));
                }
            }
        }
        plan.remarks.extend(others.iter().map(|project| {
            format!(
                "{} still has its files. Run this there, or name it with `--cwd`.",
                project.display()
            )
        }));
        // With no server entry, it is a project's guide that names the program.
        if !others.is_empty() && Harness::find(harness).is_some_and(|it| it.configs.is_empty()) {
            return plan;
        }
        for (path, users) in &mut self.receipt.programs {
            // An entry that could not be removed still needs its program.
            if plan.problems.is_empty() && users.remove(harness) {
                let effect = if users.is_empty() { Effect::Delete } else { Effect::Shared };
                plan.actions.push(Action::program(path, effect, Work::ReleaseProgram));
            }
        }
        plan
    }

    /// Brings a harness's onboarding up to this release, wherever it is still as we wrote it.
    pub fn refresh(&mut self, harness: &str) -> Plan {
        let mut plan = Plan::new(harness);
        for (path, mut part) in self.parts_of(harness) {
            let (Part::Block(written) | Part::File(written)) = &mut part else { continue };
            if let Some(template) = onboarding::named(&written.template) {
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

    fn parts_in(&self, harness: &Harness, path: &Path) -> Vec<Part> {
        let real = files::real_path(path).ok();
        let parts = self.parts_of(harness.id).into_iter();
        parts.filter(|(path, _)| Some(path) == real.as_ref()).map(|(_, part)| part).collect()
    }

    /// A file's real path, and its text as the plans so far leave it.
    fn read(&self, path: &Path) -> Result<(PathBuf, Option<Text>), Error> {
        let real = files::real_path(path).at(path)?;
        let text = match self.texts.get(&real) {
            Some(planned) => planned.clone(),
            None => files::read(&real).at(path)?.map(Arc::from),
        };
        Ok((real, text))
    }

    fn file(&mut self, path: &Path, request: Request) -> Result<Action, Error> {
        let (real, text) = self.read(path)?;
        let before = State::new(text, &self.receipt, &real);
        let change = request.resolve(before, &real, &self.machine.config_dir).at(path)?;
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
        Self {
            harness: harness.into(),
            actions: vec![],
            problems: vec![],
            launches: vec![],
            remarks: vec![],
        }
    }

    /// Files an action or the problem in its way, and tells whether it was an action.
    pub(crate) fn add(&mut self, action: Result<Action, Error>) -> bool {
        action.map(|action| self.actions.push(action)).map_err(|e| self.problems.push(e)).is_ok()
    }

    /// What the user should know, though nothing failed.
    pub fn notes(&self, machine: &Machine) -> Vec<String> {
        let discarded = self.actions.iter().filter_map(|action| {
            let Work::File(work) = &action.work else { return None };
            let name = work.1.backup.as_ref().filter(|_| work.1.discards_text)?;
            Some(format!(
                "{} loses text that we did not write, from our part of it. The backup is {}",
                action.path.display(),
                Receipt::backup(&machine.config_dir, name).display()
            ))
        });
        discarded.chain(self.remarks.iter().cloned()).collect()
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
            Work::CopyProgram | Work::ReleaseProgram => String::new(),
        }
    }

    fn program(path: &Path, effect: Effect, work: Work) -> Self {
        Self { path: path.into(), subject: Subject::Program, effect, work }
    }
}
