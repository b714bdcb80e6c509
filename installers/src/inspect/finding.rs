//! What a check found, and the repair that is ours to make.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::{Action, Error, Harness, Machine, Options, Plan, Planner, Scope, Subject};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Note,
    Failed,
}

/// It quotes nothing of the user's that could be a secret.
pub struct Finding {
    pub check: &'static str,
    pub status: Status,
    pub detail: String,
    /// The file that it is about.
    pub path: Option<PathBuf>,
    pub remedy: Option<String>,
    pub repair: Option<Fix>,
}

impl Finding {
    pub fn passed(check: &'static str, detail: impl Into<String>) -> Self {
        let detail = detail.into();
        Self { check, status: Status::Passed, detail, path: None, remedy: None, repair: None }
    }

    pub fn note(check: &'static str, detail: impl Into<String>) -> Self {
        Self { status: Status::Note, ..Self::passed(check, detail) }
    }

    pub fn failed(check: &'static str, detail: impl Into<String>, remedy: &str) -> Self {
        Self { status: Status::Failed, ..Self::passed(check, detail).advise(remedy) }
    }

    pub fn of_error(check: &'static str, error: &Error) -> Self {
        Self::failed(check, error.problem(), &format!("{}.", error.remedy)).about(&error.path)
    }

    pub fn advise(self, remedy: &str) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    pub fn about(self, path: &Path) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    /// Offers `repair` in place of the remedy, if it would change something.
    pub fn repairable(self, machine: &Machine, repair: Option<&Fix>) -> Self {
        match repair.filter(|repair| repair.plan(machine).is_some()) {
            Some(repair) => {
                Self { repair: Some(repair.clone()), ..self.advise("Run `zeromind doctor --fix`.") }
            }
            None => self,
        }
    }
}

/// An install, or one file's share of it, with the choices that the user made before.
#[derive(Clone)]
pub struct Fix {
    pub(super) harness: &'static Harness,
    pub(super) scope: Option<Scope>,
    pub(super) has_entry: bool,
    pub(super) share: FixScope,
}

#[derive(Clone)]
pub(super) enum FixScope {
    Whole,
    File(Subject, PathBuf),
    /// Only the withdrawal of what the plugin provides too.
    Double,
}

impl Fix {
    /// The plan for the files as they are now, unless it would change nothing.
    pub fn plan(&self, machine: &Machine) -> Option<Plan> {
        let mut planner = Planner::new(machine).ok()?;
        let mut plan = match self.share {
            FixScope::Double => {
                planner.make_way(self.harness, &(self.harness.plugin)(machine)?, false).ok()?
            }
            FixScope::File(Subject::Repair, _) => planner.install(self.harness, self.options()),
            _ => planner.install_directly(self.harness, self.options()),
        };
        if let FixScope::File(subject, path) = &self.share {
            if plan.problems.iter().any(|problem| problem.path == *path) {
                return None;
            }
            plan.problems.clear();
            let is_wanted = |action: &Action| match (subject, action.subject) {
                (Subject::Onboarding | Subject::Safeguard, Subject::Program) => {
                    self.harness.configs.is_empty()
                }
                (_, Subject::Program | Subject::Safeguard) | (Subject::Repair, Subject::Repair) => {
                    true
                }
                // What is taken away leaves the harness with no entry, unless it has another.
                (Subject::Repair, Subject::Server) => !self.has_entry || action.path == *path,
                _ => action.subject == *subject && action.path == *path,
            };
            plan.actions.retain(is_wanted);
        }
        plan.changes_anything().then_some(plan)
    }

    /// A failure that this mends. If it would change nothing, the remedy is the whole install.
    pub(super) fn offer(
        &self,
        machine: &Machine,
        check: &'static str,
        detail: impl Into<String>,
    ) -> Finding {
        let remedy = format!("Run `{}`.", self.command());
        Finding::failed(check, detail, &remedy).repairable(machine, Some(self))
    }

    /// The command that does the whole install.
    pub(super) fn command(&self) -> String {
        let scope = match self.scope {
            Some(Scope::User) => " --global",
            Some(Scope::Project) => " --project",
            None => "",
        };
        let hooks = if self.options().hooks { " --hooks" } else { "" };
        format!("zeromind install {}{scope}{hooks}", self.harness.id)
    }

    fn options(&self) -> Options<'static> {
        let hooks = matches!(self.share, FixScope::File(Subject::Hooks | Subject::Waker, _));
        Options { scope: self.scope, hooks, ..Options::default() }
    }
}
