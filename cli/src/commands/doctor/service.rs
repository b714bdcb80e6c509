//! The services that the entries use: issuer, link and bridge, or the local stack's data.

use zeromind_installers::{
    Machine, Scope,
    inspect::{Finding, Status},
};

use super::Report;
use crate::{
    account::LINK_LATER,
    report::agent_names,
    services::{self, State, Usage},
};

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

fn judge(State { issuer, local, link, engine, .. }: &State, is_used: bool) -> Vec<Finding> {
    let cause = link.cause.clone().unwrap_or_default();
    let reached = Finding::passed("issuer", issuer.clone().unwrap_or_default());
    let unlinked = match is_used {
        true => Finding::failed("link", "not linked to an account", LINK_LATER),
        false => Finding::note("link", "not linked to an account").advise(LINK_LATER),
    };
    match (local, link.linked) {
        (true, Some(_)) => vec![Finding::passed("data", "the local stack's data is sound")],
        (true, None) => {
            let remedy = "Correct that, or restore the database from a copy. Moving it away starts an empty one.";
            vec![Finding::failed("data", cause, remedy)]
        }
        (_, None) => vec![Finding::from_error("issuer", cause)],
        (_, Some(false)) if link.install_id.is_some() => vec![reached, unlinked],
        (_, Some(false)) if link.cause.is_some() => vec![Finding::from_error("link", cause)],
        // Any request would register an install.
        (_, Some(false)) => {
            vec![
                Finding::note("issuer", "not contacted: this machine is not registered yet"),
                unlinked,
            ]
        }
        (_, Some(true)) => {
            let bridge = match engine {
                Some(Err(cause)) => Finding::from_error("bridge", cause),
                _ => Finding::passed("bridge", "connected"),
            };
            vec![
                reached,
                Finding::passed("link", format!("linked to {}", link.account.name())),
                bridge,
            ]
        }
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
    let has_entrys = |(name, value)| machine.env.variables.get(name) == Some(value);
    if !usage.env.variables.iter().all(has_entrys)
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
