//! The plan of an install: repairs, server entries, the copy of the binary, onboarding and hooks.

use std::path::{Path, PathBuf};

use serde_json::Value;
use zeromind_common::files::{Access, folder_of};

use super::{Action, Effect, Intent, Options, Plan, Planner, Request, Work};
use crate::edit::Step;
use crate::error::{At, Cause};
use crate::harness::Site;
use crate::launch::{SERVICE_VARIABLES, launcher};
use crate::legacy::{Repair, remote};
use crate::locate::{Onboarding, hiding};
use crate::machine::real_or_given;
use crate::receipt::{Entry, Part, Repaired};
use crate::{Error, Harness, Launch, Machine, Program, Scope, program};

impl Planner<'_> {
    pub fn install(&mut self, harness: &Harness, options: Options) -> Plan {
        let Some(plugin) = (harness.plugin)(self.machine) else {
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
        let guides = harness.onboarding.locate(self.machine, options.scope).1;
        let teaches_commands = guides.iter().any(|guide| matches!(guide, Onboarding::Commands(_)));
        let mut own_sites = harness.sites_in(self.machine, Scope::User);
        let is_sandboxed = own_sites.any(|site| self.machine.is_in_flatpak(&site.path));
        let program = if teaches_commands && options.scope == Some(Scope::Project) {
            // The guide names npx or `PATH`, so no copy is needed.
            Program::Stable(self.machine.executable.clone())
        } else if is_sandboxed || (teaches_commands && !program::is_on_path(self.machine)) {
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
        let has_project_config = harness.configs.iter().any(|it| it.files.has(Scope::Project));
        if options.scope == Some(Scope::Project)
            && !has_project_config
            && !harness.configs.is_empty()
        {
            plan.remark(format!(
                "{} reads no server from a project, so the entry is yours alone. Each teammate runs `zeromind install {}`.",
                harness.name, harness.id
            ));
        }
        if teaches_commands && options.additions.are_asked_for() {
            plan.remark("It runs commands and has no server entry, so it gets none of the flags and variables.");
        }
        self.guides(&mut plan, harness, options);
        self.waker(&mut plan, harness, options);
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
        let Machine { project, env, .. } = self.machine;
        // Aider's list may lie above the project, at the root of its repository.
        let above = Some(folder_of(path)).filter(|it| project.starts_with(it) && *it != env.home);
        let folder = path.starts_with(project).then_some(&**project).or(above);
        let folder = folder.filter(|_| scope == Scope::Project && !self.machine.is_at_home());
        Request {
            project: folder.map(|_| self.machine.real_project()),
            bounds: folder.map(real_or_given),
            ..Request::new(harness.id, part, intent)
        }
    }

    pub(super) fn entry_request(
        &self,
        harness: &Harness,
        site: &Site,
        entry: Entry,
        intent: Intent,
    ) -> Request {
        let Site { config, scope, path } = site;
        let request = self.request(harness, *scope, path, Part::Entry(entry), intent);
        match scope {
            Scope::User => {
                Request { access: Access::Private, lock: config.lock_of(path), ..request }
            }
            Scope::Project => request,
        }
    }

    /// Plans the server entries, and the copy of the binary that they name.
    fn register(
        &mut self,
        plan: &mut Plan,
        harness: &Harness,
        program: &Program,
        options: Options,
    ) -> Result<(), Error> {
        let mut repairs = (harness.repairs)(self.machine);
        let repaired_issuer = repairs.iter().find_map(|repair| repair.issuer.clone());
        let mut names_program = harness.configs.is_empty();
        if names_program {
            let local = options.is_local(self.taught_service(harness));
            let launch = harness.personal_launch(self.machine, program.path(), local, None)?;
            plan.launches.push(options.additions.added_to(launch));
        }
        for site in harness.sites(self.machine, options.scope) {
            self.repair(plan, repairs.extract_if(.., |repair| repair.path == site.path));
            if site.scope == Scope::User && !self.add_safeguard(plan, harness) {
                continue;
            }
            match self.entry(plan, harness, &site, program, options, repaired_issuer.as_deref()) {
                Ok(()) => names_program |= site.scope == Scope::User,
                Err(problem) => plan.problems.push(problem),
            }
        }
        if names_program {
            // Only now is there something to take the place of what the user had for all projects.
            self.repair(plan, repairs);
        }
        let is_to_be_pasted =
            options.scope != Some(Scope::Project) && plan.entries_to_paste().count() > 0;
        if let Program::Copied(copy) = program
            && (names_program || is_to_be_pasted)
        {
            let copying = self.copy_program(copy).inspect_err(|_| {
                plan.actions.clear();
                plan.launches.clear();
            })?;
            plan.actions.insert(0, copying);
        }
        Ok(())
    }

    fn entry(
        &mut self,
        plan: &mut Plan,
        harness: &Harness,
        site: &Site,
        program: &Program,
        options: Options,
        repaired_issuer: Option<&str>,
    ) -> Result<(), Error> {
        let (machine, Site { config, scope, path }) = (self.machine, site);
        self.check_site(site)?;
        let from_shell = |local, existing: Option<&Launch>| match scope {
            Scope::User => harness.personal_launch(machine, program.path(), local, Some(path)),
            Scope::Project => Ok(Launch::shared_by(
                &launcher::words(options.launcher, options.renews_pin, existing),
                machine,
                harness.id,
                local,
            )),
        };
        // An entry that the user pointed at another stack or service is a second server.
        let asked = from_shell(options.is_local(None), None)?;
        let slot = self
            .slot(site, |other| other.choices().is_empty() || other.choices() == asked.choices())?;
        self.remark_on_state(plan, harness, site, &slot);
        let remote_issuer = slot.value.as_ref().and_then(remote::issuer_of);
        let remote_issuer =
            remote_issuer.as_deref().or(repaired_issuer.filter(|_| *scope == Scope::User));
        let upgraded = || Some(asked.clone().on_service(remote_issuer?));
        let existing =
            slot.launch.clone().or_else(|| self.precedent(harness, site)).or_else(upgraded);
        let with_kept = |launch: Launch| match &existing {
            Some(existing) => {
                launch.with_variables_of(existing, &options.kept_variables(site, existing))
            }
            None => launch,
        };
        let local = options.is_local(existing.as_ref().map(Launch::is_local));
        let launch = from_shell(local, existing.as_ref())?;
        let network = options.additions.network(machine, *scope, slot.launch.as_ref());
        let mut whole = options.additions.added_to(launch.clone());
        whole.env.extend(network.iter().cloned());
        let spell = |launch: &Launch| -> Result<Value, Error> {
            // What an entry has already is in the harness's own spelling, and is not escaped again.
            let launch = with_kept(config.expansion.protect(machine, launch).at(path)?);
            Ok(named_as(&slot.at, (config.entry)(&launch)))
        };
        let snippet = config.format.set("", &slot.at, &spell(&whole.redacted())?).at(path)?;
        plan.snippets.push((path.clone(), snippet));
        let entry = Entry::new(config.format, slot.at.clone(), spell(&launch)?);
        let intent = Intent::Put { text: config.skeleton.into(), force: options.force };
        let request = self.entry_request(harness, site, entry, intent);
        plan.actions
            .push(self.file(path, Request { whole_entry: Some(spell(&whole)?), ..request })?);

        let launch = with_kept(whole);
        if !network.is_empty() {
            let names: Vec<_> = network.into_iter().map(|(name, _)| name).collect();
            plan.remark(format!("The entry gets {} from your shell.", names.join(", ")));
        }
        self.remark_on_service(plan, harness, site, existing.as_ref(), &launch);
        if *scope == Scope::Project {
            plan.remarks.extend(shared_variables(existing.as_ref(), &launch, path));
        }
        if !plan.launches.contains(&launch) {
            plan.launches.push(launch);
        }
        Ok(())
    }

    fn check_site(&self, Site { config, scope, path }: &Site) -> Result<(), Error> {
        if let Some(hidden) = hiding::hidden_by(self.machine, path) {
            return Err(Cause::WouldHide(hidden).at(path));
        }
        let is_users_too =
            |locate: fn(&Machine) -> Vec<PathBuf>| locate(self.machine).contains(path);
        if *scope == Scope::Project && config.files.user.is_some_and(is_users_too) {
            return Err(Cause::NoProject.at(path));
        }
        config.check_readable(&self.read(path)?.1.unwrap_or_default()).at(path)
    }

    pub(super) fn repair(&mut self, plan: &mut Plan, repairs: impl IntoIterator<Item = Repair>) {
        for repair in repairs.into_iter().filter(Repair::is_needed) {
            let path = repair.path.clone();
            let part = Part::Repair(Repaired { summary: repair.summary.into() });
            let request = Request::new(&plan.harness, part, Intent::Repair(repair));
            plan.add(self.file(&path, request));
        }
    }

    pub(super) fn copy_program(&mut self, copy: &Path) -> Result<Action, Error> {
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

/// An entry that holds its own name has the one under which it was found.
fn named_as(at: &[Step], mut entry: Value) -> Value {
    match (entry.get_mut("name"), at.last()) {
        (Some(name), Some(Step::Key(key))) => *name = key.as_str().into(),
        (Some(name), Some(Step::Item(fields))) => *name = fields["name"].clone(),
        _ => {}
    }
    entry
}

/// An address from one person's shell may be of no use to the others, as one on loopback is not.
fn shared_variables(existing: Option<&Launch>, launch: &Launch, path: &Path) -> Vec<String> {
    let remark = |name| {
        let value = launch
            .env
            .get(name)
            .filter(|it| existing.and_then(|old| old.env.get(name)) != Some(it))?;
        Some(format!(
            "{} is shared, and gets {name}={value} from your shell. If that address is yours alone, unset it and run this again with `--hosted`.",
            path.display(),
        ))
    };
    SERVICE_VARIABLES.into_iter().filter_map(remark).collect()
}
