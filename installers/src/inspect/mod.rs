//! The checks of `doctor`, as functions of a survey and of what git says. Nothing here writes, or
//! starts an entry.

mod committed;
mod entries;
mod examiner;
mod finding;
mod fix;
mod git_view;
mod guides;
mod hooks;
mod paths;
mod secrets;
mod team;

use std::{collections::BTreeMap, path::PathBuf};

use self::examiner::Examiner;
use self::git_view::GitView;
use crate::snapshot::Snapshot;
use crate::survey::Extent;
use crate::{Agent, Error, HARNESSES, Harness, Launch, Machine, Scope, Survey};

pub use finding::{Finding, Status};
pub use fix::Fix;

pub const RENEW_PROJECT: &str = "`zeromind update --project` moves the project to this release.";

pub struct Inspection {
    pub harnesses: Vec<Examination>,
    /// What concerns the project's files as a whole.
    pub project: Vec<Finding>,
    pub agents: Vec<Agent>,
}

pub struct Examination {
    pub harness: &'static Harness,
    pub findings: Vec<Finding>,
    pub servers: Vec<Startable>,
    pub settings: Vec<ServerSettings>,
}

/// An entry that is safe to start.
pub struct Startable {
    pub launch: Launch,
    pub scope: Scope,
    pub path: PathBuf,
    /// `None` for a command of the user's own.
    pub repair: Option<Fix>,
    /// Where among the findings the outcome of starting it belongs.
    pub position: usize,
}

/// What a project's entry gives to ZeroMind. Only the server's own parsers can say whether it would start.
pub struct ServerSettings {
    pub arguments: Vec<String>,
    pub variables: BTreeMap<String, String>,
    pub path: PathBuf,
}

/// Examines the harnesses that are in the receipt, on the machine or in the project's files. With
/// `only_project`, it judges what a teammate would get from a clone.
pub fn examine(machine: &Machine, only_project: bool) -> Result<Inspection, Error> {
    let extent = if only_project { Extent::Project } else { Extent::ProjectAnd(HARNESSES) };
    let survey = Survey::take(&Snapshot::load(machine)?, extent, HARNESSES);
    let git = GitView::ask(machine, &survey);
    let can_repair = |fix: &Fix| fix.changes_anything(machine);
    let examine_one = |&harness: &&'static Harness| {
        let is_on_machine =
            !only_project && (survey.is_set_up_for_user(harness) || harness.is_detected(machine));
        let git = git.as_ref().ok().and_then(Option::as_ref);
        Examiner {
            machine,
            survey: &survey,
            git,
            harness,
            only_project,
            is_on_machine,
            can_repair: &can_repair,
        }
        .run()
    };
    let mut project = secrets::check(machine, &survey, only_project);
    if let (Err(error), true) = (&git, only_project) {
        project.push(git_view::unasked("git", "did not say which files are committed", error));
    }
    let harnesses: Vec<_> = HARNESSES.iter().filter_map(examine_one).collect();
    if only_project && machine.repository().is_none() && !harnesses.is_empty() {
        project.push(Finding::note(
            "git",
            "not asked which files are committed, since this is no git repository",
        ));
    }
    Ok(Inspection { harnesses, project, agents: survey.agents(machine) })
}
