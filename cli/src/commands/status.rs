//! `zeromind status`: which service each agent uses, and how the link to it stands.

use std::process::ExitCode;

use console::style;
use serde_json::{Value, json};
use zeromind_installers::{Agent, Doubt, Scope, Survey};
use zeromind_mcp::{Account, Failure};

use crate::account::{self, LINK_LATER};
use crate::backend::ServiceFlags;
use crate::machine;
use crate::report::{self, printable};
use crate::services::{self, State, Usage};

#[derive(clap::Args)]
pub struct Args {
    /// Print the status as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    service: ServiceFlags,
}

/// A service, and the agents that use it.
type Block<'a> = (State, Vec<&'a Agent>);
/// An agent whose service is not asked, and the reason.
type Unasked<'a> = (&'a Agent, &'a Doubt);

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (machine, local) = (machine::current(None)?, args.service.backend_for(".")?.local);
    let machine = machine.in_nearest_project();
    let survey = Survey::here(&machine)?;
    let mut agents = survey.agents(&machine);
    if local {
        services::follow_project(&mut agents);
    }
    let mut usages = services::usages(&agents);
    usages.retain(|usage| usage.local || !local);
    let shell = Usage::of_shell(&machine, local);
    if local || usages.is_empty() || usages.iter().any(|usage| usage.has_service_of(&shell)) {
        usages.insert(0, shell);
    }
    let mut blocks: Vec<Block> = Vec::new();
    for (state, usage) in services::ask_all(&machine, &usages, false).into_iter().zip(usages) {
        match blocks.iter_mut().find(|(known, _)| *known == state) {
            Some((_, agents)) => agents.extend(usage.agents),
            None => blocks.push((state, usage.agents)),
        }
    }
    let mut harnesses = survey.recorded_harnesses().clone();
    harnesses.extend(agents.iter().map(|agent| agent.harness.id.to_owned()));
    let unasked: Vec<Unasked> =
        agents.iter().filter_map(|agent| Some((agent, agent.env.as_ref().err()?))).collect();
    if args.json {
        let mut status = json!(blocks.first().map(|(state, _)| as_json(state)));
        status["harnesses"] = json!(harnesses);
        let asked = blocks
            .iter()
            .flat_map(|(state, agents)| agents.iter().map(|it| agent_as_json(it, as_json(state))));
        status["agents"] = asked.chain(unasked.iter().map(unasked_as_json)).collect();
        report::print_data(format_args!("{status:#}"));
    } else {
        let is_shown = |id: &String| {
            let shown = blocks.iter().flat_map(|it| &it.1).chain(unasked.iter().map(|it| &it.0));
            shown.map(|agent| agent.harness.id).any(|shown| shown == id)
        };
        let others: Vec<_> = harnesses
            .iter()
            .filter(|id| !is_shown(id))
            .map(|id| report::harness_name(id))
            .collect();
        print(&blocks, &unasked, &others);
    }
    Ok(ExitCode::from(u8::from(blocks.iter().any(|(state, _)| state.link.linked.is_none()))))
}

fn as_json(State { issuer, local, credentials, link, .. }: &State) -> Value {
    let Account { user_id, username, display_name } = &link.account;
    json!({
        "issuer": issuer, "local": local, "credentials": credentials, "linked": link.linked,
        "install_id": link.install_id, "user_id": user_id, "username": username,
        "display_name": display_name, "cause": link.failure.as_ref().map(Failure::to_string),
    })
}

fn agent_as_json(agent: &Agent, mut fields: Value) -> Value {
    fields["harness"] = json!(agent.harness.id);
    fields["scope"] = json!(if agent.scope == Scope::User { "user" } else { "project" });
    fields
}

fn unasked_as_json((agent, doubt): &Unasked) -> Value {
    let mut fields = as_json(&State { local: agent.is_local, ..State::default() });
    fields["cause"] = json!(format!("Not asked: {doubt}."));
    agent_as_json(agent, fields)
}

/// `others` are set up, and have no entry here whose service can be told.
fn print(blocks: &[Block], unasked: &[Unasked], others: &[&str]) {
    for (at, (State { issuer, local, credentials, link, .. }, agents)) in blocks.iter().enumerate()
    {
        if at > 0 {
            println!();
        }
        let unnamed = if *local { "the local stack" } else { "unknown" };
        row("Service", issuer.as_deref().unwrap_or(unnamed));
        let cause = link.failure.as_ref().map(Failure::to_string);
        let account = match link.linked {
            Some(true) => format!("linked to {}", account::name(&link.account)),
            Some(false) => format!("not linked. {}", cause.as_deref().unwrap_or(LINK_LATER)),
            None => format!("unknown. {}", cause.unwrap_or_default()),
        };
        row("Account", &account);
        if let Some((id, credentials)) = link.install_id.as_ref().zip(credentials.as_ref()) {
            let source = json!(credentials);
            row("Install", &format!("{id} ({} credentials)", source.as_str().unwrap_or_default()));
        }
        if !agents.is_empty() {
            row("Set up in", &report::agent_names(agents));
        }
    }
    for (agent, doubt) in unasked {
        row("Not asked", &format!("{}: {doubt}", report::agent_names(&[agent])));
    }
    if !others.is_empty() {
        row(
            "Elsewhere",
            &format!("{} (in another project, or not loaded here)", others.join(", ")),
        );
    } else if unasked.is_empty() && blocks.iter().all(|(_, agents)| agents.is_empty()) {
        row("Set up in", "no agent yet. Run `zeromind setup`.");
    }
}

fn row(label: &str, text: &str) {
    let label = format!("{:<11}", style(label).bold());
    println!("{}", report::wrapped(&label, &printable(text)));
}
