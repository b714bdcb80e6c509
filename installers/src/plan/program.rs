//! The user's copy of the program, and the link that puts it on `PATH`.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
};

use zeromind_common::Os;

use super::{Action, Plan, Planner, Work};
use crate::error::At;
use crate::machine::real_or_given;
use crate::program::{self, CopyState};
use crate::survey::file_naming_copy;
use crate::version::VERSION;
use crate::{Effect, Error, Machine, Program, Subject};

fn link_path(machine: &Machine) -> PathBuf {
    machine.in_home(".local/bin/zeromind")
}

fn link_action(machine: &Machine, effect: Effect) -> Action {
    Action { path: link_path(machine), subject: Subject::Link, effect, work: Work::Link }
}

impl Planner<'_> {
    pub(super) fn copy_program(&mut self, plan: &mut Plan, copy: &Path) -> Result<Action, Error> {
        let state = match self.has_planned_copy {
            true => CopyState::Same,
            false => program::state_of_copy(&self.snapshot.machine.executable, copy).at(copy)?,
        };
        self.has_planned_copy = true;
        let effect = match state {
            CopyState::Missing => Effect::Create,
            CopyState::Outdated => Effect::Update,
            CopyState::Same => Effect::Unchanged,
            CopyState::Newer(version) => {
                plan.remark(format!(
                    "Your agents start ZeroMind {version}, which is kept since this is {VERSION}."
                ));
                Effect::Unchanged
            }
        };
        Ok(Action::program(copy, effect, Work::CopyProgram))
    }

    /// Adds to the plans of an uninstall the release of each copy that their harnesses start.
    pub(super) fn release_copies(&mut self, plans: &mut [Plan]) {
        let machine = self.snapshot.machine;
        // An entry that could not be removed still needs its program.
        let succeeded = plans.iter().filter(|plan| plan.problems.is_empty());
        let leaving: BTreeSet<_> = succeeded.map(|plan| plan.harness.clone()).collect();
        let changes_anything = plans.iter().any(Plan::changes_anything);
        let mut copies = self.snapshot.receipt.programs.clone();
        // The receipt that had them may be lost.
        for copy in Program::existing_copies(machine).into_iter().filter(|_| changes_anything) {
            copies.entry(real_or_given(&copy)).or_default();
        }
        for (path, users) in copies {
            let loses_user = !users.is_disjoint(&leaving);
            // An unused copy was kept because a config named it. Check again.
            if !loses_user && !users.is_empty() {
                continue;
            }
            let has_users = !users.is_subset(&leaving);
            let named_in = (!has_users).then(|| file_naming_copy(&self.snapshot)).flatten();
            let is_kept = has_users || named_in.is_some();
            // It comes after every other action, since those take away what names the copy.
            let is_involved =
                |plan: &Plan| !plan.actions.is_empty() || users.contains(&plan.harness);
            let last = plans.iter().rposition(is_involved).or((!is_kept).then_some(0));
            let Some(plan) = last.and_then(|position| plans.get_mut(position)) else { continue };
            let effect = if is_kept { Effect::Shared } else { Effect::Delete };
            let work = Work::ReleaseProgram { leaving: leaving.clone(), named_in };
            plan.actions.push(Action::program(&path, effect, work));
            let has_link = fs::read_link(link_path(machine))
                .is_ok_and(|target| target == Program::copy(machine));
            plan.actions
                .extend((has_link && !is_kept).then(|| link_action(machine, Effect::Delete)));
        }
    }

    /// Whether `zeromind` is no command, and a link in a folder that `PATH` has would make it one.
    pub fn can_link_program(&self) -> bool {
        let machine = self.snapshot.machine;
        let (link, folders) = (link_path(machine), machine.env.get("PATH").unwrap_or_default());
        machine.env.os != Os::Windows
            && env::split_paths(folders)
                .any(|folder| folder.is_dir() && Some(&*folder) == link.parent())
            && link.symlink_metadata().is_err()
            && !program::is_on_path(machine)
    }

    /// The link lasts as long as the copy, which the harness of `plan` then has a claim on.
    pub fn link_program(&mut self, plan: &mut Plan) {
        let machine = self.snapshot.machine;
        if plan.actions.iter().all(|action| action.subject != Subject::Program) {
            let copying = self.copy_program(plan, &Program::copy(machine));
            if !plan.add(copying) {
                return;
            }
        }
        plan.actions.push(link_action(machine, Effect::Create));
    }
}
