//! The services that the entries use: issuer, link and route, or the local stack's data.

use zeromind_installers::{
    Machine, Scope,
    inspect::{Finding, Status},
};
use zeromind_mcp::{Failure, Route};

use super::Report;
use crate::account::{self, LINK_LATER};
use crate::report::agent_names;
use crate::services::{self, State, Usage};

pub fn check(machine: &Machine, report: &mut Report) {
    let mut usages = services::usages(&report.agents);
    if report.agents.is_empty() {
        usages.push(Usage::of_shell(machine, false));
    }
    let mut findings = Vec::new();
    for (usage, state) in usages.iter().zip(services::ask_all(machine, &usages, true)) {
        let mut own = judge(&state, !usage.agents.is_empty());
        if let Some(failure) = own.iter_mut().find(|it| it.status == Status::Failed) {
            compare_with_shell(machine, usage, failure);
        }
        if usages.len() > 1 {
            own.iter_mut()
                .for_each(|it| it.detail += &format!(" ({})", agent_names(&usage.agents)));
        }
        findings.extend(own);
    }
    if !report.agents.is_empty() && report.agents.iter().all(|agent| agent.is_local) {
        findings.push(Finding::passed("issuer", "not needed: every entry uses the local stack"));
    }
    for agent in &report.agents {
        if let Err(doubt) = &agent.env {
            let detail = format!("not asked for {}: {doubt}", agent_names(&[agent]));
            findings.push(Finding::note("issuer", detail));
        }
    }
    report.add("service", "Service", findings);
}

fn judge(
    State { issuer, local, link, route, shortfalls, engine_failure: engine, .. }: &State,
    is_used: bool,
) -> Vec<Finding> {
    let failed = |check, Failure { cause, remedy, .. }: &Failure| {
        let remedy = if remedy.is_empty() { "Run this again." } else { remedy };
        Finding::failed(check, cause.trim_end_matches('.'), remedy)
    };
    let reached = Finding::passed("issuer", issuer.clone().unwrap_or_default());
    let unlinked = match is_used {
        true => Finding::failed("link", "not linked to an account", LINK_LATER),
        false => {
            Finding::note("link", "not linked to an account, which only the hosted service needs")
                .advise(LINK_LATER)
        }
    };
    match (local, link.linked, &link.failure) {
        (true, _, Some(failure)) => {
            let remedy = "Correct that, or restore the database from a copy. Moving it away starts an empty one.";
            vec![Finding::failed("data", failure.to_string(), remedy)]
        }
        (true, ..) => vec![Finding::passed("data", "the local stack's data is sound")],
        (_, Some(true), _) => {
            let linked =
                Finding::passed("link", format!("linked to {}", account::name(&link.account)));
            let with_engine =
                |check, passed| engine.as_ref().map_or(passed, |it| failed(check, it));
            let of_route = match route {
                Some(Route::Bridge) => vec![
                    Finding::passed("route", "bridge: REST, and a websocket to the engines"),
                    with_engine("bridge", Finding::passed("bridge", "connected")),
                ],
                _ => vec![with_engine(
                    "route",
                    Finding::passed("route", "hosted: the service's MCP endpoint"),
                )],
            };
            let catalogue = (*route == Some(Route::Mcp)).then(|| judge_catalogue(shortfalls));
            [reached, linked].into_iter().chain(of_route).chain(catalogue).collect()
        }
        (_, None, Some(failure)) => vec![failed("issuer", failure)],
        _ if link.install_id.is_some() => vec![reached, unlinked],
        (.., Some(failure)) => vec![failed("link", failure)],
        // Any request would register an install.
        _ => vec![
            Finding::note("issuer", "not contacted: this machine is not registered yet"),
            unlinked,
        ],
    }
}

/// The rest of the tools still work, and nothing on this machine can mend it, so it is a note.
fn judge_catalogue(shortfalls: &[String]) -> Finding {
    if shortfalls.is_empty() {
        return Finding::passed("catalogue", "has every tool and argument that ZeroMind relies on");
    }
    Finding::note("catalogue", format!("lacks what ZeroMind relies on: {}", shortfalls.join(", ")))
        .advise(
            "Run `zeromind update`. If this stays, report it with `zeromind doctor --report FILE`.",
        )
}

/// Where all is well with this shell's variables, the remedy is to give the entry those.
fn compare_with_shell(machine: &Machine, usage: &Usage, failure: &mut Finding) {
    let names =
        machine.env.variables.keys().filter(|name| !usage.env.variables.contains_key(*name));
    let names: Vec<_> = names.map(String::as_str).collect();
    if usage.local || names.is_empty() {
        return;
    }
    let shell = Usage::of_shell(machine, false);
    let is_in_shell = |(name, value)| machine.env.variables.get(name) == Some(value);
    if !usage.env.variables.iter().all(is_in_shell)
        || judge(&shell.ask(machine, true), true).iter().any(|it| it.status == Status::Failed)
    {
        return;
    }
    let works =
        format!("It works with this shell's {}, which the entry does not set.", names.join(", "));
    // A project's entry cannot hold what is one person's, so there the harness has to pass it on.
    if usage.agents.iter().all(|agent| agent.scope == Scope::Project) {
        failure.status = Status::Note;
        failure.remedy = Some(format!("{works} Start the agent from a shell that sets them too."));
    } else {
        failure.remedy = Some(format!("{works} Add what is needed to the entry's `env`."));
    }
}
