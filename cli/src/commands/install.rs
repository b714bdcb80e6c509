//! `zeromind install`: registers the server in the named harnesses.

use std::{path::PathBuf, process::ExitCode};

use console::style;
use serde_json::{Value, json};
use zeromind_installers::{HARNESSES, Harness, Machine, Options, Planner, Scope, Survey};

use crate::choices::{self, Choices};
use crate::report::{self, View};
use crate::{harnesses, interrupt, machine};

#[derive(clap::Args)]
pub struct Args {
    /// The agents to set up
    #[arg(value_name = "AGENT", value_parser = harnesses::parser(), required_unless_present = "list")]
    harnesses: Vec<&'static Harness>,
    /// List the agents that ZeroMind knows, and mark those found on this machine
    #[arg(long, conflicts_with = "harnesses")]
    list: bool,
    /// Put everything in your own config, for all projects
    #[arg(long, conflicts_with = "project")]
    global: bool,
    /// Replace a guide that you edited, or an entry named zeromind that runs something else
    #[arg(long)]
    force: bool,
    /// The project's folder [default: the current one]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    #[command(flatten)]
    choices: Choices,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let machine = machine::current(args.cwd.as_deref())?;
    if args.list {
        list(&machine, &Survey::here(&machine)?, args.json);
        return Ok(ExitCode::SUCCESS);
    }
    interrupt::handle(interrupt::UNFINISHED)?;
    let (asked, dry_run) = (args.choices.options(), args.choices.dry_run);
    let scope = args.global.then_some(Scope::User).or(asked.scope);
    let options = Options { scope, force: args.force, ..asked };
    choices::check(options)?;
    let view = if dry_run { View::Diff } else { View::Done };
    let plan = |planner: &mut Planner| {
        args.harnesses.iter().map(|harness| planner.install(harness, options)).collect()
    };
    let plans: Vec<_> = if dry_run {
        plan(&mut Planner::new(&machine)?)
    } else {
        interrupt::apply(&machine, plan)?
    };

    if args.json {
        let plans: Value = plans.iter().map(|plan| report::to_json(&machine, plan, view)).collect();
        report::print_data(format_args!("{:#}", json!({"dry_run": dry_run, "harnesses": plans})));
    } else {
        for (harness, plan) in args.harnesses.iter().zip(&plans) {
            report::print(&machine, plan, view);
            if !dry_run && plan.changes_anything() && !plan.launches.is_empty() {
                println!("  {}", harness.restart);
            }
            report::print_generic_entry(plan, view)?;
        }
    }
    Ok(report::exit_code(&plans))
}

fn list(machine: &Machine, survey: &Survey, as_json: bool) {
    let mut installed = survey.recorded_harnesses().clone();
    installed.extend(survey.agents(machine).iter().map(|agent| agent.harness.id.to_owned()));
    let rows = HARNESSES.iter().map(|h| (h, h.is_detected(machine), installed.contains(h.id)));
    if as_json {
        let rows = rows.map(|(harness, detected, installed)| {
            json!({"id": harness.id, "name": harness.name, "detected": detected, "installed": installed})
        });
        return println!("{:#}", rows.collect::<Value>());
    }
    for (harness, detected, installed) in rows {
        let state = match (installed, detected) {
            (true, _) => style("set up").green(),
            (_, true) => style("found").yellow(),
            _ => style(""),
        };
        println!("{}", format!("{:<16}{:<20}{state}", harness.id, harness.name).trim_end());
    }
}
