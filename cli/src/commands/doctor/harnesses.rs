//! Each harness: what its files hold, and whether its entries answer.

use std::{cmp::Ordering, thread};

use zeromind_installers::{
    Launch, Machine, Program, Scope,
    inspect::{self, Finding, Server},
};

use super::Report;
use crate::{
    probe::{self, Proof, Stumble},
    update,
};

/// A value that is shorter is no secret, and hiding it would garble the message.
const SHORTEST_SECRET: usize = 4;

type Outcome = Result<Proof, Stumble>;

pub fn check(machine: &Machine, report: &mut Report) {
    let examinations = match inspect::examine(machine) {
        Ok(examinations) => examinations,
        Err(error) => {
            let finding = Finding::from_error("receipt", &error).about(&error.path);
            return report.add("setup", "Setup", vec![finding]);
        }
    };
    if examinations.is_empty() {
        let finding = Finding::note("harnesses", "none found").advise("Run `zeromind setup`.");
        report.add("setup", "Setup", vec![finding]);
    }
    let outcomes = start_all(machine, examinations.iter().flat_map(|it| &it.servers));
    for mut examination in examinations {
        for server in examination.servers.iter().rev() {
            let launch = server.launch.unlabelled();
            let started = outcomes.iter().find(|(started, _)| *started == launch);
            if let Some((_, outcome)) = started {
                let finding = judge(machine, server, outcome).about(&server.path);
                examination.findings.insert(server.position, finding);
            }
        }
        report.add(examination.harness.id, examination.harness.name, examination.findings);
    }
}

/// Starts equal commands once, and all side by side.
fn start_all<'a>(
    machine: &Machine,
    servers: impl Iterator<Item = &'a Server>,
) -> Vec<(Launch, Outcome)> {
    thread::scope(|scope| {
        let mut running = Vec::new();
        for server in servers {
            let launch = server.launch.unlabelled();
            if running.iter().all(|(started, _)| *started != launch) {
                let probe = scope.spawn(|| probe::handshake(machine, &server.launch));
                running.push((launch, probe));
            }
        }
        let lost = |_| Err(Stumble { stage: "could not be checked".into(), last_words: None });
        running.into_iter().map(|(it, probe)| (it, probe.join().unwrap_or_else(lost))).collect()
    })
}

fn judge(machine: &Machine, server: &Server, outcome: &Outcome) -> Finding {
    let Stumble { stage, last_words } = match outcome {
        Ok(proof) => return judge_version(machine, server, proof),
        Err(stumble) => stumble,
    };
    // What a command of the user's own says may hold any secret.
    let said = last_words.as_ref().filter(|_| server.repair.is_some());
    let said = said.map(|words| format!(", and said \"{}\"", masked(words, &server.launch)));
    let detail = format!("the server {stage}{}", said.unwrap_or_default());
    let remedy = "Run the entry's command in a terminal to see why, and correct the entry.";
    Finding::failed("handshake", detail, remedy).repairable(machine, server.repair.as_ref())
}

fn judge_version(
    machine: &Machine,
    server: &Server,
    Proof { tools, version, .. }: &Proof,
) -> Finding {
    let completed = format!("completed, {tools} tools");
    let Some(version) = version else { return Finding::passed("handshake", completed) };
    let detail = match version.cmp_precedence(&update::current()) {
        Ordering::Less => {
            format!("the entry starts version {version}, and this is {}", update::CURRENT)
        }
        Ordering::Equal if Program::is_outdated_copy(machine, server.launch.command.as_ref()) => {
            format!("the entry starts a copy of another build of {version} than this one")
        }
        Ordering::Equal => return Finding::passed("handshake", completed),
        Ordering::Greater => {
            return Finding::passed("handshake", format!("{completed}, version {version}"));
        }
    };
    match server.scope {
        // The team decides which version its entry starts.
        Scope::Project => Finding::note("version", detail),
        Scope::User => {
            Finding::failed("version", detail, "Update the program that the entry names.")
                .repairable(machine, server.repair.as_ref())
        }
    }
}

/// `words` without the values that the entry holds.
fn masked(words: &str, launch: &Launch) -> String {
    let values = launch.args.iter().filter_map(|word| match word.starts_with('-') {
        true => Some(word.split_once('=')?.1),
        false => Some(word.as_str()),
    });
    let mut values: Vec<_> = values.chain(launch.env.values().map(String::as_str)).collect();
    values.retain(|value| value.len() >= SHORTEST_SECRET);
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    values.iter().fold(words.to_owned(), |text, value| text.replace(value, "(hidden)"))
}
