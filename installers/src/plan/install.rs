//! The plan of an install: repairs, server entries, the copy of the binary, onboarding and hooks.

use std::path::Path;

use zeromind_common::files::folder_of;

use super::{Action, Effect, Intent, Options, Plan, Planner, Request, Work};
use crate::error::{At, Cause};
use crate::legacy::Repair;
use crate::locate::Onboarding;
use crate::machine::real_or_given;
use crate::receipt::{Part, Repaired};
use crate::{Error, Harness, Machine, Program, Scope, program};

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
        let program = self.program_for(harness, options);
        if let Err(problem) = self.register(&mut plan, harness, &program, options) {
            plan.problems.push(problem);
        }
        // Onboarding with no server would teach tools that the agent does not have.
        if plan.launches.is_empty() {
            return plan;
        }
        self.remark_on_limits(&mut plan, harness, options);
        self.guides(&mut plan, harness, options);
        self.waker(&mut plan, harness, options);
        self.hooks(&mut plan, harness, options);
        plan
    }

    fn teaches_commands(&self, harness: &Harness, options: Options) -> bool {
        let guides = harness.onboarding.locate(self.machine, options.scope).1;
        guides.iter().any(|guide| matches!(guide, Onboarding::Commands(_)))
    }

    fn program_for(&self, harness: &Harness, options: Options) -> Program {
        let (machine, teaches_commands) = (self.machine, self.teaches_commands(harness, options));
        let is_sandboxed =
            harness.sites_in(machine, Scope::User).any(|site| machine.is_in_flatpak(&site.path));
        if teaches_commands && options.scope == Some(Scope::Project) {
            // The guide names npx or `PATH`, so no copy is needed.
            Program::Stable(machine.executable.clone())
        } else if is_sandboxed || (teaches_commands && !program::is_on_path(machine)) {
            Program::Copied(Program::copy(machine))
        } else {
            Program::locate(machine)
        }
    }

    /// Says what was asked for that this harness cannot take.
    fn remark_on_limits(&self, plan: &mut Plan, harness: &Harness, options: Options) {
        let Harness { id, name, configs, .. } = harness;
        let has_project_config = configs.iter().any(|it| it.files.has(Scope::Project));
        if options.scope == Some(Scope::Project) && !has_project_config && !configs.is_empty() {
            plan.remark(format!(
                "{name} has no project config for MCP servers, so the entry goes in your own config. Each teammate needs to run `zeromind install {id}`."
            ));
        }
        if options.additions.are_asked_for() && self.teaches_commands(harness, options) {
            plan.remark(format!(
                "{name} does not start the MCP server, so --read-only, --toolsets and --env do not apply to it."
            ));
        }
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
            match self.server_entry(
                plan,
                harness,
                &site,
                program,
                options,
                repaired_issuer.as_deref(),
            ) {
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
