//! `zeromind uninstall`: takes out what `setup` and `install` put in.

use std::{path::PathBuf, process::ExitCode};

use zeromind_installers::{Effect, HARNESSES, Harness, Plan, Planner, Reach};

use crate::report::{self, View};
use crate::{harnesses, interrupt, machine};

#[derive(clap::Args)]
pub struct Args {
    /// The harnesses to remove ZeroMind from, in your config and in this project
    #[arg(value_name = "HARNESS", value_parser = harnesses::parser(), required_unless_present = "all")]
    harnesses: Vec<&'static Harness>,
    /// Remove it from every harness and every project
    #[arg(long, conflicts_with = "harnesses")]
    all: bool,
    /// The project's folder [default: the current one]
    #[arg(long, value_name = "DIR", conflicts_with = "all")]
    cwd: Option<PathBuf>,
    /// Show the changes, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    interrupt::handle(interrupt::UNFINISHED)?;
    let machine = machine::current(args.cwd.as_deref())?;
    let mut planner = Planner::new(&machine)?;
    let ids: Vec<String> = match args.all {
        true => {
            let mut ids = planner.installed();
            ids.extend(HARNESSES.iter().map(|harness| harness.id.to_owned()));
            ids.into_iter().collect()
        }
        false => args.harnesses.iter().map(|harness| harness.id.into()).collect(),
    };
    let reach = if args.all { Reach::Everywhere } else { Reach::Here };
    let mut plans = Vec::new();
    for id in ids {
        let plan = planner.uninstall(&id, reach);
        if is_empty(&plan) && !args.all {
            println!(
                "Nothing to remove: {} has nothing of ZeroMind's here.",
                report::harness_name(&id)
            );
        }
        let plan = if args.dry_run { plan } else { interrupt::apply(&machine, plan) };
        drop_overtaken(&mut plans, &plan);
        plans.push(plan);
    }
    if args.all && plans.iter().all(is_empty) {
        println!("Nothing to remove: no harness has anything of ZeroMind's.");
    }
    let view = if args.dry_run { View::Diff } else { View::Done };
    plans.iter().for_each(|plan| report::print(&machine, plan, view));
    Ok(report::exit_code(&plans))
}

fn is_empty(plan: &Plan) -> bool {
    plan.actions.is_empty() && plan.problems.is_empty()
}

/// What was left for a harness that goes in the same run is reported once, under the last of them.
fn drop_overtaken(earlier: &mut [Plan], later: &Plan) {
    for plan in earlier {
        plan.actions.retain(|kept| {
            kept.effect != Effect::Shared
                || !later
                    .actions
                    .iter()
                    .any(|it| it.path == kept.path && it.subject == kept.subject)
        });
    }
}
