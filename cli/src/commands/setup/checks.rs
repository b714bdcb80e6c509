//! Starts the entries that were written, side by side, and says which of them work.

use std::{path::Path, sync::Once};

use zeromind_installers::{Harness, Launch, Machine, Plan, Subject};

use crate::probe::{self, Observed};
use crate::runtime::in_parallel;
use crate::{interrupt, report};

/// Gives the harnesses whose entries all work.
pub fn run(
    machine: &Machine,
    harnesses: &[&'static Harness],
    plans: &[Plan],
) -> Vec<&'static Harness> {
    let written: Vec<_> = harnesses.iter().zip(plans).filter(|(_, plan)| has_entry(plan)).collect();
    let first_fetch = Once::new();
    let check = |launch: &Launch| {
        let start = || probe::check(machine, launch);
        let mut observed = None;
        // Several npx that fill one cache at once get in each other's way.
        if Path::new(&launch.command).is_relative() {
            first_fetch.call_once(|| observed = Some(start()));
        }
        observed.unwrap_or_else(start)
    };
    println!();
    let spinner = report::spinner("Starting the server as each agent will");
    // Ctrl-C ends the servers too, so the checks soon return and remove their scratch folders.
    let outcomes: Vec<anyhow::Result<Vec<Observed>>> = interrupt::deferred(|| {
        in_parallel(&written, |(_, plan)| plan.launches.iter().map(check).collect())
    });
    drop(spinner);

    let mut working = Vec::new();
    for ((&harness, plan), outcome) in written.into_iter().zip(outcomes) {
        match outcome {
            Ok(_) if plan.is_switched_off => {
                report::failure(format_args!(
                    "{}: the ZeroMind server is switched off in this agent's settings. Switch it on there",
                    harness.name
                ));
            }
            Ok(results) => {
                let seen = results.first().map_or("no server entry to check".into(), describe);
                report::success(format_args!("{}: {seen}", harness.name));
                working.push(harness);
            }
            Err(error) => report::failure(format_args!("{}: {error:#}", harness.name)),
        }
    }
    working
}

fn has_entry(plan: &Plan) -> bool {
    plan.problems.is_empty() || plan.actions.iter().any(|action| action.subject == Subject::Server)
}

fn describe(Observed { tools, luau, .. }: &Observed) -> String {
    let luau = luau.as_ref().map(|value| format!("; Luau `{}` gave {value}", probe::LUAU));
    format!("handshake completed, {tools} tools{}", luau.unwrap_or_default())
}
