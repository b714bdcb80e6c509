//! The services that the entries use: issuer, link and bridge, or the local stack's data.

use zeromind_installers::{
    Machine, Scope,
    inspect::{Finding, Status},
};
use zeromind_mcp::Failure;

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
    for agent in report.agents.iter().filter(|agent| agent.env.is_none()) {
        let detail = format!(
            "not checked for {}, whose entry holds a variable that it fills in",
            agent.harness.name
        );
        findings.push(Finding::note("issuer", detail));
    }
    report.add("service", "Service", findings);
}

fn judge(
    State { issuer, local, link, engine_failure: engine, .. }: &State,
    is_used: bool,
) -> Vec<Finding> {
    let failed = |check, Failure { cause, remedy, .. }: &Failure| {
        let remedy = if remedy.is_empty() { "Run this again." } else { remedy };
        Finding::failed(check, cause.trim_end_matches('.'), remedy)
    };
    let reached = Finding::passed("issuer", issuer.clone().unwrap_or_default());
    let unlinked = match is_used {
        true => Finding::failed("link", "not linked to an account", LINK_LATER),
        false => Finding::note("link", "not linked to an account").advise(LINK_LATER),
    };
    match (local, link.linked, &link.failure) {
        (true, _, Some(failure)) => {
            let remedy = "Correct that, or restore the database from a copy. Moving it away starts an empty one.";
            vec![Finding::failed("data", failure.to_string(), remedy)]
        }
        (true, ..) => vec![Finding::passed("data", "the local stack's data is sound")],
        (_, Some(true), _) => {
            let bridge = engine
                .as_ref()
                .map_or(Finding::passed("bridge", "connected"), |it| failed("bridge", it));
            let account = account::name(&link.account);
            vec![reached, Finding::passed("link", format!("linked to {account}")), bridge]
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
        failure.remedy = Some(format!("{works} Start the harness from a shell that has the same."));
    } else {
        failure.remedy = Some(format!("{works} Add what is needed to the entry's `env`."));
    }
}
