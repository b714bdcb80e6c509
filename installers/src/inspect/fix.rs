//! The repairs that `doctor --fix` makes.

use std::path::PathBuf;

use crate::{Action, Harness, Machine, Options, Plan, Planner, Scope, Subject};

/// An install, or a part of one, with the choices that the user made before.
#[derive(Clone)]
pub struct Fix {
    pub(super) harness: &'static Harness,
    pub(super) scope: Option<Scope>,
    pub(super) target: FixTarget,
}

#[derive(Clone)]
pub(super) enum FixTarget {
    Thing(Subject, PathBuf),
    /// What the TypeScript package left in this file. Removing that may leave the harness with no entry.
    Leftover {
        path: PathBuf,
        needs_entry: bool,
    },
    /// What the plugin provides too.
    DirectInstall,
}

impl Fix {
    pub fn changes_anything(&self, machine: &Machine) -> bool {
        Planner::new(machine).is_ok_and(|mut planner| self.plan(&mut planner).is_some())
    }

    /// `None` if it would change nothing. It is only part of an install, so the planner is of no further use.
    pub fn plan(&self, planner: &mut Planner) -> Option<Plan> {
        let (mut plan, path) = match &self.target {
            FixTarget::DirectInstall => {
                return planner.yield_to_plugin(self.harness).filter(Plan::changes_anything);
            }
            FixTarget::Leftover { path, .. } => {
                (planner.install(self.harness, self.options()), path)
            }
            FixTarget::Thing(_, path) => {
                (planner.install_directly(self.harness, self.options()), path)
            }
        };
        if plan.problems.iter().any(|problem| problem.path == *path) {
            return None;
        }
        plan.problems.clear();
        plan.actions.retain(|action| self.needs(action));
        plan.changes_anything().then_some(plan)
    }

    fn needs(&self, action: &Action) -> bool {
        use Subject::{Onboarding, Program, Repair, Safeguard, Server};
        match (&self.target, action.subject) {
            (FixTarget::Thing(Onboarding | Safeguard, _), Program) => {
                self.harness.configs.is_empty()
            }
            (_, Program | Safeguard) | (FixTarget::Leftover { .. }, Repair) => true,
            (FixTarget::Leftover { path, needs_entry }, Server) => {
                *needs_entry || action.path == *path
            }
            (FixTarget::Thing(subject, path), _) => {
                action.subject == *subject && action.path == *path
            }
            _ => false,
        }
    }

    /// The command that does the whole install.
    pub(super) fn command(&self) -> String {
        let hooks = if self.options().hooks { " --hooks" } else { "" };
        install_command(self.harness, self.scope) + hooks
    }

    fn options(&self) -> Options<'static> {
        let hooks = matches!(self.target, FixTarget::Thing(Subject::Hooks | Subject::Waker, _));
        Options { scope: self.scope, hooks, ..Options::default() }
    }
}

pub(super) fn install_command(harness: &Harness, scope: Option<Scope>) -> String {
    let flag = match scope {
        Some(Scope::User) => " --global",
        Some(Scope::Project) => " --project",
        None => "",
    };
    format!("zeromind install {}{flag}", harness.id)
}
