//! Starts the entries that were written, side by side, and says which of them work.

use std::{panic, path::Path, sync::Once, thread};

use zeromind_installers::{Harness, Launch, Machine, Plan, Subject};

use crate::{
    interrupt,
    probe::{self, Proof},
    report,
};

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
        let mut proof = None;
        // Several npx that fill one cache at once get in each other's way.
        if Path::new(&launch.command).is_relative() {
            first_fetch.call_once(|| proof = Some(start()));
        }
        proof.unwrap_or_else(start)
    };
    println!();
    let spinner = report::spinner("Starting the server as each agent will");
    // Ctrl-C ends the servers too, so the checks soon return and remove their scratch folders.
    let outcomes: Vec<anyhow::Result<Vec<Proof>>> = interrupt::deferred(|| {
        thread::scope(|scope| {
            let checks = written
                .iter()
                .map(|(_, plan)| scope.spawn(|| plan.launches.iter().map(check).collect()));
            let checks: Vec<_> = checks.collect();
            checks
                .into_iter()
                .map(|it| it.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
                .collect()
        })
    });
    drop(spinner);

    let mut working = Vec::new();
    for ((&harness, plan), outcome) in written.into_iter().zip(outcomes) {
        match outcome {
            Ok(_) if plan.is_switched_off => {
                report::failure(format_args!("{}: the server is switched off there", harness.name));
            }
            Ok(proofs) => {
                let seen = proofs.first().map_or("no server entry to check".into(), describe);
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

fn describe(Proof { tools, luau, .. }: &Proof) -> String {
    let luau = luau.as_ref().map(|value| format!("; Luau `{}` gave {value}", probe::LUAU));
    format!("handshake completed, {tools} tools{}", luau.unwrap_or_default())
}
