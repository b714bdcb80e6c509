//! Takes the survey for a command, and works out what its proposals do to the files.

use std::{collections::BTreeSet, fs, path::Path};

use super::install::Install;
use super::proposal::Proposal;
use super::{Action, Options, Plan, Reach, Work, plugin, remarks, uninstall, update};
use crate::change::{FileState, Request};
use crate::error::{At, Cause};
use crate::git::Repository;
use crate::machine::real_or_given;
use crate::snapshot::Snapshot;
use crate::survey::Extent;
use crate::{Effect, Error, HARNESSES, Harness, Machine, Program, Scope, Subject, Survey};

/// Plans harness after harness, each on the files as the earlier plans will leave them.
pub struct Planner<'m> {
    pub(super) snapshot: Snapshot<'m>,
    pub(super) has_planned_copy: bool,
}

impl<'m> Planner<'m> {
    pub fn new(machine: &'m Machine) -> Result<Self, Error> {
        Ok(Self { snapshot: Snapshot::load(machine)?, has_planned_copy: false })
    }

    /// The ids of the harnesses that the receipt knows, in any project.
    pub fn recorded_harnesses(&self) -> BTreeSet<String> {
        self.snapshot.receipt.harnesses()
    }

    pub fn install(&mut self, harness: &'static Harness, options: Options) -> Plan {
        let survey = self.survey_for(harness);
        let Some(enabled) = survey.plugin(harness) else {
            return self.install_from(&survey, harness, options);
        };
        match plugin::install_beside(self.snapshot.machine, &survey, harness, options) {
            Ok(proposals) => self.plan_changes(harness, proposals),
            Err(reason) => {
                let mut plan = self.install_from(&survey, harness, options);
                plan.remark(enabled.explain_double(reason));
                plan
            }
        }
    }

    /// The same, whether or not the harness has our plugin.
    pub(crate) fn install_directly(&mut self, harness: &'static Harness, options: Options) -> Plan {
        self.install_from(&self.survey_for(harness), harness, options)
    }

    fn survey_for(&self, harness: &'static Harness) -> Survey {
        Survey::take(&self.snapshot, Extent::ProjectAnd(&[harness]), &[harness])
    }

    fn install_from(
        &mut self,
        survey: &Survey,
        harness: &'static Harness,
        options: Options,
    ) -> Plan {
        let (machine, mut plan) = (self.snapshot.machine, Plan::new(harness.id));
        if options.is_for_team() && machine.is_at_home() {
            plan.problems.push(Cause::NoProject.at(&machine.project));
            return plan;
        }
        let install = Install::new(machine, survey, harness, options);
        // A config may be unreadable until it is repaired.
        self.accept_all(&mut plan, install.repairs_of_configs());
        let repaired = (!plan.actions.is_empty()).then(|| self.survey_for(harness));
        let install = Install { survey: repaired.as_ref().unwrap_or(survey), ..install };

        let (mut first_launch, mut names_program) = (None, false);
        for entry in install.entries() {
            plan.snippets.extend(entry.snippet);
            if self.accept(&mut plan, entry.proposal) {
                plan.is_switched_off |= entry.is_switched_off;
                names_program |= entry.scope == Scope::User;
                let written = entry
                    .launch
                    .clone()
                    .filter(|launch| entry.is_written && !plan.launches.contains(launch));
                plan.launches.extend(written);
                first_launch = first_launch.or(entry.launch);
            }
        }
        if names_program {
            // Only now is there something to take the place of what the user had for all projects.
            self.accept_all(&mut plan, install.other_repairs());
        }
        let is_to_be_pasted = !options.is_for_team() && plan.entries_to_paste().count() > 0;
        if let Program::Copied(copy) = &install.program
            && (names_program || is_to_be_pasted)
        {
            match self.copy_program(&mut plan, copy) {
                Ok(copying) => plan.actions.insert(0, copying),
                Err(problem) => return Plan { problems: vec![problem], ..Plan::new(harness.id) },
            }
        }
        // A guide with no server would teach tools that the agent does not have.
        if let Some(launch) = first_launch {
            self.accept_all(&mut plan, install.companions(&launch));
        }
        if options.is_for_team() {
            self.remark_on_ignored_files(&mut plan);
            let nearest = machine.clone().in_nearest_project().project;
            if nearest != machine.project && plan.changes_anything() {
                plan.remark(remarks::on_enclosing_project(&nearest));
            }
        }
        plan
    }

    fn remark_on_ignored_files(&self, plan: &mut Plan) {
        let Some(repository) = Repository::of(self.snapshot.machine) else { return };
        let paths: Vec<_> = plan.actions.iter().map(|action| real_or_given(&action.path)).collect();
        let paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
        // Without git there is nothing to say.
        for path in repository.ignored(&paths).unwrap_or_default() {
            let name = path.strip_prefix(&repository.root).unwrap_or(&path).display();
            plan.remark(format!(
                "Git ignores {name}, so your teammates will not get it. Take it out of .gitignore, or add it with `git add --force`."
            ));
        }
    }

    /// One plan for each of `harnesses`, to be applied in order. An id may be one that only the receipt knows.
    pub fn uninstall(&mut self, harnesses: &[&str], reach: Reach) -> Vec<Plan> {
        let extent = match reach {
            // The user's own entries show which of a project's guides are still in use.
            Reach::Project | Reach::User | Reach::Here => Extent::ProjectAnd(HARNESSES),
            Reach::Everywhere => Extent::Everywhere,
        };
        let mut survey = Survey::take(&self.snapshot, extent, &[]);
        if reach == Reach::Everywhere {
            survey.give_committed_guides_to_team(self.snapshot.machine);
        }
        let mut plans = self.plan_each(uninstall::proposals(&survey, harnesses, reach));
        if reach != Reach::Project {
            self.release_copies(&mut plans);
        }
        plans
    }

    /// Brings the user's own guides up to this release, wherever they are unedited.
    pub fn update_guides(&mut self) -> Vec<Plan> {
        let survey = Survey::take(&self.snapshot, Extent::Everywhere, &[]);
        self.plan_each(update::users_guides(&survey))
    }

    /// Moves this project's pins, hooks and unedited guides up to this release. It adds nothing.
    pub fn update_project(&mut self) -> Vec<Plan> {
        let survey = Survey::take(&self.snapshot, Extent::Project, &[]);
        self.plan_each(update::project(self.snapshot.machine, &survey))
    }

    /// Removes what the harness's plugin provides too. A start hook calls this, so no config is
    /// read unless the receipt has something to remove.
    pub(crate) fn yield_to_plugin(&mut self, harness: &'static Harness) -> Option<Plan> {
        let claims = self.snapshot.receipt.files.values().flat_map(|record| &record.claims);
        let mut subjects = claims
            .filter(|claim| claim.harnesses.contains(harness.id))
            .map(|claim| claim.part.subject());
        subjects.find(|subject| !matches!(subject, Subject::Sandbox | Subject::Repair))?;
        let survey = Survey::take(&self.snapshot, Extent::ProjectAnd(&[harness]), &[]);
        let proposals = plugin::make_way(self.snapshot.machine, &survey, harness, false).ok()?;
        Some(self.plan_changes(harness, proposals))
    }

    /// A plan that lists only what it changes.
    fn plan_changes(&mut self, harness: &Harness, proposals: Vec<Proposal>) -> Plan {
        let mut plan = Plan::new(harness.id);
        self.accept_all(&mut plan, proposals);
        plan.actions.retain(
            |action| matches!(&action.work, Work::File(work) if work.1.before != work.1.after),
        );
        plan
    }

    fn plan_each(&mut self, proposals: Vec<(&str, Vec<Proposal>)>) -> Vec<Plan> {
        let plan_one = |(harness, proposals)| {
            let mut plan = Plan::new(harness);
            self.accept_all(&mut plan, proposals);
            plan
        };
        proposals.into_iter().map(plan_one).collect()
    }

    fn accept_all(&mut self, plan: &mut Plan, proposals: Vec<Proposal>) {
        proposals.into_iter().for_each(|proposal| _ = self.accept(plan, proposal));
    }

    /// Adds a proposal's actions up to its first problem. Returns whether there was none.
    fn accept(&mut self, plan: &mut Plan, proposal: Proposal) -> bool {
        let Proposal { requests, mut remarks, remarks_on_change } = proposal;
        let first = plan.actions.len();
        for request in requests {
            match request.and_then(|request| self.resolve(request)) {
                Ok(action) => plan.actions.push(action),
                Err(problem) => {
                    // One broken file may hold several of our things.
                    if plan.problems.iter().all(|known| known.problem() != problem.problem()) {
                        plan.problems.push(problem);
                    }
                    return false;
                }
            }
        }
        if plan.actions[first..].iter().any(|action| action.effect != Effect::Unchanged) {
            remarks.extend(remarks_on_change);
        }
        remarks.into_iter().for_each(|remark| plan.remark(remark));
        true
    }

    fn resolve(&mut self, request: Request) -> Result<Action, Error> {
        let (snapshot, path) = (&mut self.snapshot, request.path.clone());
        let real = snapshot.real_path(&path)?;
        let before = FileState::new(snapshot.read(&real).at(&path)?, &snapshot.receipt, &real);
        let change = request.resolve(before, &real, &snapshot.machine.config_dir).at(&path)?;
        request.check_bounds(&real, &change).at(&path)?;
        let is_read_only = fs::metadata(&real).is_ok_and(|file| file.permissions().readonly());
        if is_read_only && change.before.text != change.after.text {
            return Err(Cause::ReadOnly.at(&path));
        }
        snapshot.receipt.record(&real, change.after.record.clone());
        snapshot.assume(&real, change.after.text.clone());
        let (subject, effect) = (request.part.subject(), change.effect);
        Ok(Action { path, subject, effect, work: Work::File(Box::new((request, change))) })
    }
}
