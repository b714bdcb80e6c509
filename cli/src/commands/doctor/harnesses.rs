//! Each harness: what its files hold, and whether its entries answer.

use std::cmp::Ordering;

use zeromind_common::redact;
use zeromind_installers::{
    Launch, Machine, Program, Scope,
    inspect::{self, Examination, Finding, Inspection, Startable},
};

use super::{Report, settings};
use crate::probe::{self, Observed, ProbeError};
use crate::runtime::in_parallel;
use crate::{services, update};

/// A value that is shorter is no secret, and hiding it would garble the message.
const SHORTEST_SECRET: usize = 4;

type Outcome = Result<Observed, ProbeError>;

pub fn check(machine: &Machine, report: &mut Report) {
    let Inspection { harnesses: examinations, project, agents } =
        match inspect::examine(machine, report.only_project) {
            Ok(inspection) => inspection,
            Err(error) => {
                let finding = Finding::of_error("receipt", &error);
                return report.add("setup", "Setup", vec![finding]);
            }
        };
    report.agents = agents;
    services::follow_project(&mut report.agents);
    if examinations.is_empty() && report.only_project {
        let remedy = "Run `zeromind install AGENT --project`, and commit its files.";
        report.add(
            "setup",
            "Setup",
            vec![Finding::failed("harnesses", "none in this project", remedy)],
        );
    } else if examinations.is_empty() {
        let finding = Finding::note("harnesses", "none found").advise("Run `zeromind setup`.");
        report.add("setup", "Setup", vec![finding]);
    }
    let outcomes = start_all(machine, &examinations);
    for mut examination in examinations {
        for server in examination.servers.iter().rev() {
            let launch = server.launch.unlabelled();
            let started = outcomes.iter().find(|(started, _)| *started == launch);
            if let Some((_, outcome)) = started {
                let finding = judge(machine, server, outcome).about(&server.path);
                examination.findings.insert(server.position, finding);
            }
        }
        examination
            .findings
            .extend(examination.settings.iter().filter_map(|it| settings::check(machine, it)));
        report.add(examination.harness.id, examination.harness.name, examination.findings);
    }
    if !project.is_empty() {
        report.add("project", "This project's files", project);
    }
}

/// Starts equal commands once, and all side by side.
fn start_all(machine: &Machine, examinations: &[Examination]) -> Vec<(Launch, Outcome)> {
    let mut distinct: Vec<&Launch> = Vec::new();
    for Startable { launch, .. } in examinations.iter().flat_map(|it| &it.servers) {
        if distinct.iter().all(|known| known.unlabelled() != launch.unlabelled()) {
            distinct.push(launch);
        }
    }
    in_parallel(distinct, |launch| (launch.unlabelled(), probe::handshake(machine, launch)))
}

fn judge(machine: &Machine, server: &Startable, outcome: &Outcome) -> Finding {
    let ProbeError { stage, stderr_tail } = match outcome {
        Ok(observed) => return judge_version(machine, server, observed),
        Err(error) => error,
    };
    // What a command of the user's own says may hold any secret.
    let said = stderr_tail.as_ref().filter(|_| server.repair.is_some());
    let said = said.map(|words| format!(", and said \"{}\"", masked(words, &server.launch)));
    let detail = format!("the server {stage}{}", said.unwrap_or_default());
    let remedy = "Run the entry's command in a terminal to see why, and correct the entry.";
    with_repair(machine, server, Finding::failed("handshake", detail, remedy))
}

fn judge_version(machine: &Machine, server: &Startable, observed: &Observed) -> Finding {
    let Observed { tools, version, .. } = observed;
    let completed = format!("completed, {tools} tools");
    let Some(version) = version else { return Finding::passed("handshake", completed) };
    let detail = match version.cmp_precedence(&update::current()) {
        Ordering::Less => {
            format!("the agent starts ZeroMind {version}, but you are running {}", update::CURRENT)
        }
        Ordering::Equal if Program::is_outdated_copy(machine, server.launch.command.as_ref()) => {
            format!(
                "the agent starts a different build of ZeroMind {version} from the one that you are running"
            )
        }
        Ordering::Equal => return Finding::passed("handshake", completed),
        Ordering::Greater => {
            return Finding::passed("handshake", format!("{completed}, version {version}"));
        }
    };
    match server.scope {
        // The team decides which version its entry starts, and its pin has been checked.
        Scope::Project => Finding::passed("handshake", format!("{completed}, version {version}")),
        Scope::User => {
            let remedy = "Update the program that the entry names.";
            with_repair(machine, server, Finding::failed("version", detail, remedy))
        }
    }
}

fn with_repair(machine: &Machine, server: &Startable, failure: Finding) -> Finding {
    match server.repair.clone().filter(|repair| repair.changes_anything(machine)) {
        Some(repair) => failure.fixed_by(repair),
        None => failure,
    }
}

/// `words` without the values that the entry holds.
fn masked(words: &str, launch: &Launch) -> String {
    let values = launch.args.iter().filter_map(|word| match word.starts_with('-') {
        true => Some(word.split_once('=')?.1),
        false => Some(word.as_str()),
    });
    let values = values.chain(launch.env.values().map(String::as_str));
    redact::secrets(words, values.filter(|value| value.len() >= SHORTEST_SECRET))
}
