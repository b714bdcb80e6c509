//! Plans: all the work as data, which the preview and [`crate::apply`] share.

mod change;
mod diff;
mod entry;

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

pub(crate) use change::{Change, Intent, Request, State};
use serde::Serialize;

use crate::{
    Error, Harness, Launch, Machine, Scope,
    error::{At, Cause},
    files,
    harness::{Config, Onboarding},
    onboarding::{self, Template},
    program::{self, Program},
    receipt::{Entry, Part, Prose, Receipt},
};

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// With none, each thing goes where the harness usually has it.
    pub scope: Option<Scope>,
    pub local: bool,
    pub force: bool,
}

/// The work for one harness or, after [`crate::apply`], what was done.
pub struct Plan {
    pub harness: String,
    pub actions: Vec<Action>,
    /// What cannot be done. The actions do not depend on it.
    pub problems: Vec<Error>,
    /// The commands that the harness will run.
    pub launches: Vec<Launch>,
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
    texts: HashMap<PathBuf, Option<Arc<str>>>,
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

    pub fn install(&mut self, harness: &Harness, options: Options) -> Plan {
        let mut plan = Plan::new(harness.id);
        if let Err(problem) = self.register(&mut plan, harness, options) {
            plan.problems.push(problem);
        }
        // Onboarding with no server would teach tools that the agent does not have.
        if plan.actions.is_empty() && !plan.problems.is_empty() {
            return plan;
        }
        for onboarding in harness.onboarding.locate(self.machine, options.scope).1 {
            let (path, part, template) = match onboarding {
                Onboarding::Block(path, text) => (path, Part::Block(prose(text)), text),
                Onboarding::File(path, text) => (path, Part::File(prose(text)), text),
            };
            let intent = Intent::Put { text: template.text, force: options.force };
            plan.add(self.file(&path, Request::new(harness.id, part, intent)));
        }
        plan
    }

    pub fn uninstall(&mut self, harness: &str) -> Plan {
        let mut plan = Plan::new(harness);
        for (path, part) in self.parts_of(harness) {
            plan.add(self.file(&path, Request::new(harness, part, Intent::Withdraw)));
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
                *written = prose(template);
                let intent = Intent::Refresh { text: template.text };
                plan.add(self.file(&path, Request::new(harness, part, intent)));
            }
        }
        plan
    }

    /// Plans the server entries, and the copy of the binary that they name.
    fn register(
        &mut self,
        plan: &mut Plan,
        harness: &Harness,
        options: Options,
    ) -> Result<(), Error> {
        let program = Program::locate(self.machine);
        let personal = Launch::personal(self.machine, program.path(), harness.id, options.local)?;
        let shared = Launch::shared(self.machine, harness.id, options.local);
        if harness.configs.is_empty() {
            plan.launches.push(personal.clone());
        }
        for config in harness.configs {
            let (scope, paths) = config.files.locate(self.machine, options.scope);
            let launch = if scope == Scope::User { &personal } else { &shared };
            for path in paths {
                let intent = Intent::Put { text: "", force: options.force };
                let mut request = Request::new(harness.id, entry(config, launch), intent);
                if scope == Scope::User {
                    request.private = true;
                    request.lock = config.lock_suffix.map(|suffix| with_suffix(&path, suffix));
                }
                if plan.add(self.file(&path, request)) && !plan.launches.contains(launch) {
                    plan.launches.push(launch.clone());
                }
            }
        }
        if let (Program::Copied(copy), true) = (&program, plan.launches.contains(&personal)) {
            let copying = self.copy_program(copy).inspect_err(|_| plan.actions.clear())?;
            plan.actions.insert(0, copying);
        }
        Ok(())
    }

    fn copy_program(&mut self, copy: &Path) -> Result<Action, Error> {
        let is_current =
            self.copies_program || program::is_current(&self.machine.executable, copy).at(copy)?;
        self.copies_program = true;
        let effect = match (is_current, copy.exists()) {
            (true, _) => Effect::Unchanged,
            (false, true) => Effect::Update,
            (false, false) => Effect::Create,
        };
        Ok(Action::program(copy, effect, Work::CopyProgram))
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

    fn file(&mut self, path: &Path, request: Request) -> Result<Action, Error> {
        let real = files::real_path(path).at(path)?;
        let text = match self.texts.get(&real) {
            Some(planned) => planned.clone(),
            None => files::read(&real).at(path)?.map(Arc::from),
        };
        let before = State::new(text, &self.receipt, &real);
        let change = request.resolve(before, &real, &self.machine.config_dir).at(path)?;
        let is_read_only = fs::metadata(&real).is_ok_and(|file| file.permissions().readonly());
        if is_read_only && change.before.text != change.after.text {
            return Err(Cause::ReadOnly.at(path));
        }
        self.receipt.record(&real, change.after.record.clone());
        self.texts.insert(real, change.after.text.clone());
        let is_entry = matches!(request.part, Part::Entry(_));
        Ok(Action {
            path: path.into(),
            subject: if is_entry { Subject::Server } else { Subject::Onboarding },
            effect: change.effect,
            work: Work::File(Box::new((request, change))),
        })
    }
}

impl Plan {
    fn new(harness: &str) -> Self {
        Self { harness: harness.into(), actions: vec![], problems: vec![], launches: vec![] }
    }

    /// Files an action or the problem in its way, and tells whether it was an action.
    pub(crate) fn add(&mut self, action: Result<Action, Error>) -> bool {
        action.map(|action| self.actions.push(action)).map_err(|e| self.problems.push(e)).is_ok()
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

fn entry(config: &Config, launch: &Launch) -> Part {
    let (at, value) = ((config.at)(), (config.entry)(launch));
    Part::Entry(Entry { format: config.format, at, value, found: 0 })
}

fn prose(template: &Template) -> Prose {
    Prose { template: template.name.into(), digest: files::digest(template.text) }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
