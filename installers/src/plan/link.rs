//! The link that puts the user's copy of the program on `PATH`.

use std::{env, fs, path::PathBuf};

use zeromind_common::Os;

use super::{Action, Effect, Plan, Planner, Work};
use crate::{Machine, Program, Subject, program};

fn place(machine: &Machine) -> PathBuf {
    machine.in_home(".local/bin/zeromind")
}

fn action(machine: &Machine, effect: Effect) -> Action {
    Action { path: place(machine), subject: Subject::Link, effect, work: Work::Link }
}

impl Planner<'_> {
    /// Whether `zeromind` is no command, and a link in a folder that `PATH` has would make it one.
    pub fn can_link_program(&self) -> bool {
        let (machine, link) = (self.machine, place(self.machine));
        let folders = env::split_paths(machine.env.get("PATH").unwrap_or_default());
        let mut folders = folders.filter(|folder| folder.is_dir());
        machine.env.os != Os::Windows
            && folders.any(|folder| Some(&*folder) == link.parent())
            && link.symlink_metadata().is_err()
            && !program::is_on_path(machine)
    }

    /// The link lasts as long as the copy, which the harness of `plan` then has a claim on.
    pub fn link_program(&mut self, plan: &mut Plan) {
        if plan.actions.iter().all(|action| action.subject != Subject::Program)
            && !plan.add(self.copy_program(&Program::copy(self.machine)))
        {
            return;
        }
        plan.actions.push(action(self.machine, Effect::Create));
    }

    pub(super) fn unlink_program(&self) -> Option<Action> {
        let is_ours = fs::read_link(place(self.machine)).ok()? == Program::copy(self.machine);
        is_ours.then(|| action(self.machine, Effect::Delete))
    }
}
