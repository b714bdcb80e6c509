//! `zeromind uninstall`: undoes what the receipt records, in every project.

use std::process::ExitCode;

use zeromind_installers::{Harness, Planner};

use crate::{
    harnesses, interrupt, machine,
    report::{self, View},
};

#[derive(clap::Args)]
pub struct Args {
    /// The harnesses to remove ZeroMind from
    #[arg(value_name = "HARNESS", value_parser = harnesses::parser(), required_unless_present = "all")]
    harnesses: Vec<&'static Harness>,
    /// Remove it from every harness
    #[arg(long, conflicts_with = "harnesses")]
    all: bool,
    /// Show the changes, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    interrupt::handle(interrupt::UNFINISHED)?;
    let machine = machine::current(None)?;
    let mut planner = Planner::new(&machine)?;
    let ids: Vec<String> = match args.all {
        true => planner.installed().into_iter().collect(),
        false => args.harnesses.iter().map(|harness| harness.id.into()).collect(),
    };
    if ids.is_empty() {
        println!("Nothing to remove: no install is on record.");
    }
    let mut plans = Vec::new();
    for id in ids {
        let plan = planner.uninstall(&id);
        if plan.actions.is_empty() && plan.problems.is_empty() {
            println!("Nothing to remove: no install for {id} is on record.");
        }
        let (plan, view) = match args.dry_run {
            true => (plan, View::Diff),
            false => (interrupt::apply(&machine, plan), View::Done),
        };
        report::print(&machine, &plan, view);
        plans.push(plan);
    }
    Ok(report::exit_code(&plans))
}
