//! Starts the entries that were written, side by side, and says which of them work.

use std::{path::Path, sync::Once};

use zeromind_installers::{Doubt, Harness, Launch, Machine, Plan, Scope, Subject, Survey};

use crate::probe::{self, Observed};
use crate::runtime::in_parallel;
use crate::{interrupt, report};

/// A harness that has been given its entry.
pub struct Check<'p> {
    harness: &'static Harness,
    plan: &'p Plan,
    /// The commands to start. A project's entry keeps what its earlier author put there, so it may not be safe to.
    launches: Result<Vec<Launch>, Doubt>,
}

impl Check<'_> {
    /// The commands that may be started, and whose service may be asked.
    pub fn launches(&self) -> &[Launch] {
        self.launches.as_deref().unwrap_or_default()
    }
}

pub fn prepare<'p>(
    machine: &Machine,
    harnesses: &[&'static Harness],
    plans: &'p [Plan],
    scope: Option<Scope>,
) -> anyhow::Result<Vec<Check<'p>>> {
    let survey = (scope == Some(Scope::Project)).then(|| Survey::here(machine)).transpose()?;
    let check = |(&harness, plan): (&&'static Harness, &'p Plan)| {
        let launches = match survey.as_ref().filter(|_| harness.has_project_config()) {
            Some(survey) => survey.project_launches(machine, harness),
            None => Ok(plan.launches.clone()),
        };
        Check { harness, plan, launches }
    };
    Ok(harnesses.iter().zip(plans).filter(|(_, plan)| has_entry(plan)).map(check).collect())
}

/// Gives the harnesses that are set up, and for which no check failed.
pub fn run(machine: &Machine, checks: &[Check]) -> Vec<&'static Harness> {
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
        in_parallel(checks, |of_harness| of_harness.launches().iter().map(check).collect())
    });
    drop(spinner);

    let mut working = Vec::new();
    for (&Check { harness, plan, ref launches }, outcome) in checks.iter().zip(outcomes) {
        match outcome {
            Ok(_) if plan.is_switched_off => {
                report::failure(format_args!(
                    "{}: the ZeroMind server is switched off in this agent's settings. Switch it on there",
                    harness.name
                ));
            }
            Ok(results) => {
                let (name, seen) = (harness.name, results.first().map(describe));
                match launches {
                    Err(doubt) => report::note(format_args!(
                        "{name}: not started, because {doubt}. Read the entry before you let the agent trust it"
                    )),
                    Ok(_) => report::success(format_args!(
                        "{name}: {}",
                        seen.as_deref().unwrap_or("no server entry to check")
                    )),
                }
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
