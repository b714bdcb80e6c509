//! `zeromind uninstall`: takes out what `setup` and `install` put in.

use std::{collections::BTreeSet, path::PathBuf, process::ExitCode};

use zeromind_installers::{HARNESSES, Harness, Plan, Planner, Reach};

use crate::report::{self, View};
use crate::{harnesses, interrupt, machine};

#[derive(clap::Args)]
pub struct Args {
    /// The agents to remove ZeroMind from, in your config and in this project
    #[arg(value_name = "AGENT", value_parser = harnesses::parser(), required_unless_present_any = ["all", "project"])]
    harnesses: Vec<&'static Harness>,
    /// Remove it from every agent. The files that `--project` wrote for a team stay
    #[arg(long, conflicts_with = "harnesses")]
    all: bool,
    /// Remove it from your own config only, and leave this project's files
    #[arg(long, conflicts_with = "project")]
    global: bool,
    /// Remove it from this project's files only: for the agents that you name, or else for all
    #[arg(long)]
    project: bool,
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
    let machine = if args.project { machine.in_nearest_project() } else { machine };
    let is_for_all = args.harnesses.is_empty();
    let named = if is_for_all { HARNESSES } else { &args.harnesses };
    let reach = match args {
        Args { project: true, .. } => Reach::Project,
        Args { all: true, global: false, .. } => Reach::Everywhere,
        Args { global: true, .. } => Reach::User,
        _ => Reach::Here,
    };
    let plan = |planner: &mut Planner| {
        let mut ids: BTreeSet<_> = named.iter().map(|harness| harness.id.to_owned()).collect();
        if is_for_all {
            ids.extend(planner.recorded_harnesses());
        }
        planner.uninstall(&Vec::from_iter(ids.iter().map(String::as_str)), reach)
    };
    let mut plans = if args.dry_run {
        plan(&mut Planner::new(&machine)?)
    } else {
        interrupt::apply(&machine, plan)?
    };
    plans.iter_mut().for_each(Plan::drop_unchanged);
    if plans.iter().all(|plan| is_empty(plan) && plan.notes(&machine).is_empty()) {
        let names: Vec<_> = named.iter().map(|harness| harness.name).collect();
        match (is_for_all, args.project) {
            (true, true) => {
                println!("Nothing to remove: ZeroMind is set up in no agent in this project.")
            }
            (true, false) => println!("Nothing to remove: ZeroMind is set up in no agent."),
            (false, _) => println!(
                "Nothing to remove: ZeroMind is not set up in {} here.",
                names.join(" or ")
            ),
        }
        let nearest = machine.clone().in_nearest_project().project;
        if reach == Reach::Here && nearest != machine.project {
            println!("Add `--project` to remove it from the project in {}.", nearest.display());
        }
    }
    let view = if args.dry_run { View::Diff } else { View::Done };
    plans.iter().for_each(|plan| report::print(&machine, plan, view));
    Ok(report::exit_code(&plans))
}

fn is_empty(plan: &Plan) -> bool {
    plan.actions.is_empty() && plan.problems.is_empty()
}
