//! The plan of an install: repairs, server entries, the copy of the binary, onboarding and hooks.

use std::path::{Path, PathBuf};

use super::{Action, Effect, Intent, Options, Plan, Planner, Request, Work};
use crate::{
    Error, Harness, Launch, Machine, Os, Scope,
    edit::{Format, Step},
    error::{At, Cause},
    files,
    harness::{Onboarding, Repair, Site, hiding, old_skills},
    launch::{NPX, SERVICE_VARIABLES},
    onboarding::{COMMANDS, Invocation, Template},
    program::{self, Program},
    receipt::{Entry, Part, Prose, Repaired},
};

impl Planner<'_> {
    pub fn install(&mut self, harness: &Harness, options: Options) -> Plan {
        let Some(plugin) = harness.plugin(self.machine) else {
            return self.install_directly(harness, options);
        };
        self.install_beside(harness, &plugin, options).unwrap_or_else(|reason| {
            let mut plan = self.install_directly(harness, options);
            plan.remarks.push(plugin.doubles(reason));
            plan
        })
    }

    pub(crate) fn install_directly(&mut self, harness: &Harness, options: Options) -> Plan {
        let mut plan = Plan::new(harness.id);
        if options.scope == Some(Scope::Project) && self.machine.is_at_home() {
            plan.problems.push(Cause::NoProject.at(&self.machine.project));
            return plan;
        }
        let (scope, guides) = harness.onboarding.locate(self.machine, options.scope);
        let teaches_commands = guides.iter().any(|guide| matches!(guide, Onboarding::Commands(_)));
        let program = if teaches_commands && !program::is_on_path(self.machine) {
            Program::Copied(Program::copy(self.machine))
        } else {
            Program::locate(self.machine)
        };
        if let Err(problem) = self.register(&mut plan, harness, &program, options) {
            plan.problems.push(problem);
        }
        // Onboarding with no server would teach tools that the agent does not have.
        if plan.launches.is_empty() {
            return plan;
        }
        let entry_scope = options.scope.unwrap_or(Scope::User);
        let waker = harness.waker(self.machine, entry_scope).map(|it| (entry_scope, it));
        for (scope, guide) in guides.into_iter().map(|it| (scope, it)).chain(waker) {
            let (path, part, text) = guide_part(self.machine, guide, options);
            let intent = Intent::Put { text, force: options.force };
            plan.remarks.extend(old_skills(&path).iter().map(|folder| {
                format!(
                    "{} is the TypeScript package's skill, with old tool names. Delete it.",
                    folder.display()
                )
            }));
            let request = self.request(harness, scope, &path, part, intent);
            if !plan.add(self.file(&path, request)) && teaches_commands {
                break;
            }
        }
        self.hooks(&mut plan, harness, options);
        plan
    }

    pub(super) fn request(
        &self,
        harness: &Harness,
        scope: Scope,
        path: &Path,
        part: Part,
        intent: Intent,
    ) -> Request {
        Request { project: self.project_of(scope, path), ..Request::new(harness.id, part, intent) }
    }

    /// Plans the server entries, and the copy of the binary that they name.
    fn register(
        &mut self,
        plan: &mut Plan,
        harness: &Harness,
        program: &Program,
        options: Options,
    ) -> Result<(), Error> {
        let personal = Launch::personal(self.machine, program.path(), harness.id, options.local)?;
        let shared = Launch::shared(self.machine, harness.id, options.local);
        let mut repairs = (harness.repairs)(self.machine);
        if harness.configs.is_empty() {
            plan.launches.push(personal.clone());
        }
        for config in harness.configs {
            let (scope, paths) = config.files.locate(self.machine, options.scope);
            let launch = if scope == Scope::User { &personal } else { &shared };
            for path in paths {
                self.repair(plan, repairs.extract_if(.., |repair| repair.path == path));
                let site = Site { config, scope, path };
                let request = self.entry_request(harness, &site, launch, options);
                let action = request.and_then(|request| self.file(&site.path, request));
                if scope == Scope::Project
                    && action.as_ref().is_ok_and(|it| it.effect != Effect::Unchanged)
                {
                    plan.remarks.extend(shared_variables(launch, &site.path));
                }
                if plan.add(action) && !plan.launches.contains(launch) {
                    plan.launches.push(launch.clone());
                }
            }
        }
        if plan.launches.contains(&personal) {
            // Only now is there something to take the place of what the user had for all projects.
            self.repair(plan, repairs);
            if let Program::Copied(copy) = program {
                let copying = self.copy_program(copy).inspect_err(|_| {
                    plan.actions.clear();
                    plan.launches.clear();
                })?;
                plan.actions.insert(0, copying);
            }
        }
        Ok(())
    }

    fn entry_request(
        &self,
        harness: &Harness,
        site: &Site,
        launch: &Launch,
        options: Options,
    ) -> Result<Request, Error> {
        let (machine, Site { config, scope, path }) = (self.machine, site);
        if let Some(hidden) = hiding::hidden_by(machine, path) {
            return Err(Cause::WouldHide(hidden).at(path));
        }
        let is_users = *scope == Scope::User;
        if !is_users && config.files.user.is_some_and(|locate| locate(machine).contains(path)) {
            return Err(Cause::NoProject.at(path));
        }
        let (real, text) = self.read(path)?;
        let text = &*text.unwrap_or_default();
        config.check_readable(text).at(path)?;
        // An entry that the user pointed at another stack or service is a second server.
        let suits =
            |other: &Launch| other.choices().is_empty() || other.choices() == launch.choices();
        let at = config.entry_path(machine, text, self.receipt.files.get(&real), suits);
        let mut value = (config.entry)(&config.expansion.protect(machine, launch).at(path)?);
        match (value.get_mut("name"), at.last()) {
            (Some(name), Some(Step::Key(key))) => *name = key.as_str().into(),
            (Some(name), Some(Step::Item(fields))) => *name = fields["name"].clone(),
            _ => {}
        }
        let part = Part::Entry(Entry::new(config.format, at, value));
        let intent = Intent::Put { text: config.skeleton.into(), force: options.force };
        Ok(Request {
            private: is_users,
            lock: config.lock_suffix.filter(|_| is_users).map(|suffix| with_suffix(path, suffix)),
            ..self.request(harness, *scope, path, part, intent)
        })
    }

    fn project_of(&self, scope: Scope, path: &Path) -> Option<PathBuf> {
        let Machine { project, home, .. } = self.machine;
        // Aider's list may lie above the project, at the root of its repository.
        let is_above = path.parent().is_some_and(|it| project.starts_with(it) && it != home);
        let is_projects = scope == Scope::Project && (path.starts_with(project) || is_above);
        (is_projects && !self.machine.is_at_home()).then(|| self.machine.real_project())
    }

    pub(super) fn repair(&mut self, plan: &mut Plan, repairs: impl IntoIterator<Item = Repair>) {
        for repair in repairs.into_iter().filter(Repair::is_needed) {
            let path = repair.path.clone();
            let part = Part::Repair(Repaired { summary: repair.summary.into() });
            let request = Request::new(&plan.harness, part, Intent::Repair(repair));
            plan.add(self.file(&path, request));
        }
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
}

/// An address from one person's shell may be of no use to the others, as one on loopback is not.
fn shared_variables(launch: &Launch, path: &Path) -> Vec<String> {
    let remark = |name| {
        Some(format!(
            "{} is shared, and gets {name}={} from your shell. If that address is yours alone, unset it and run this again.",
            path.display(),
            launch.env.get(name)?
        ))
    };
    SERVICE_VARIABLES.into_iter().filter_map(remark).collect()
}

/// The file of a guide, our part of it, and that part's text.
fn guide_part(machine: &Machine, guide: Onboarding, options: Options) -> (PathBuf, Part, String) {
    let prose =
        |path, kind: fn(Prose) -> Part, template: &Template, invocation: Option<Invocation>| {
            let text = template.render(invocation.as_ref());
            let digest = files::digest(&text);
            (path, kind(Prose { template: template.name.into(), digest, invocation }), text)
        };
    match guide {
        Onboarding::Block(path, template) => prose(path, Part::Block, template, None),
        Onboarding::File(path, template) => prose(path, Part::File, template, None),
        Onboarding::Commands(path) => {
            let command = shell_command(machine, options.scope);
            prose(path, Part::Block, &COMMANDS, Some(Invocation { command, local: options.local }))
        }
        Onboarding::Listed { config, key, name } => {
            let at = vec![key.into(), Step::Item(name.into())];
            let entry = Entry::new(Format::Yaml, at, name.into());
            (config, Part::Entry(entry), String::new())
        }
    }
}

/// Words that start us in this user's shell. They may be committed, so they name nobody's home.
fn shell_command(machine: &Machine, scope: Option<Scope>) -> String {
    if program::is_on_path(machine) {
        return "zeromind".into();
    }
    let copy = Program::copy(machine);
    let in_home = copy.strip_prefix(&machine.home).ok().and_then(Path::to_str);
    let is_plain = |path: &&str| path.chars().all(|c| c.is_alphanumeric() || "/\\._-".contains(c));
    match (in_home.filter(is_plain), machine.os) {
        _ if scope == Some(Scope::Project) => NPX.join(" "),
        (Some(path), Os::Windows) => format!("\"%USERPROFILE%\\{}\"", path.replace('/', "\\")),
        (Some(path), _) => format!("~/{path}"),
        (None, Os::Windows) => r#""%LOCALAPPDATA%\zeromind\bin\zeromind.exe""#.into(),
        (None, _) => r#""$XDG_DATA_HOME/zeromind/bin/zeromind""#.into(),
    }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
