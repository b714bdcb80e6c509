//! `zeromind setup`: detect, choose, plan, apply, check.

use std::{
    io::{self, IsTerminal},
    process::{self, ExitCode},
    thread,
    time::Duration,
};

use console::{Term, style};
use dialoguer::{MultiSelect, Select, theme::ColorfulTheme};
use indicatif::ProgressBar;
use zeromind_installers::{
    GENERIC, HARNESSES, Harness, Machine, Options, Plan, Planner, Scope, Subject, apply,
};

use crate::{
    harnesses, machine, probe,
    report::{self, View},
};

const BAD_USAGE: u8 = 2;
const INTERRUPTED: i32 = 130;

#[derive(Default, clap::Args)]
pub struct Args {
    /// Ask nothing: set up every harness that is found
    #[arg(long, short)]
    yes: bool,
    /// Use the local stack, which needs no account and no network
    #[arg(long)]
    local: bool,
    /// Set up these harnesses, and not those that are found
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = harnesses::parser())]
    harness: Vec<&'static Harness>,
    /// Put everything in the project's files, for everyone who works on it
    #[arg(long)]
    project: bool,
    /// Show the changes, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let asks = !args.yes && io::stdin().is_terminal() && io::stderr().is_terminal();
    if !asks && !args.yes && !args.dry_run {
        eprintln!("error: there is no terminal to ask in. Add --yes to accept the defaults");
        return Ok(ExitCode::from(BAD_USAGE));
    }
    if asks {
        show_cursor_on_interrupt()?;
    }
    let machine = machine::current(None)?;
    let Some(chosen) = choose(&machine, &args.harness, asks)? else { return Ok(cancelled()) };

    let scope = Some(if args.project { Scope::Project } else { Scope::User });
    let options = Options { scope, local: args.local, force: false };
    let mut planner = Planner::new(&machine)?;
    let plans: Vec<_> = chosen.iter().map(|harness| planner.install(harness, options)).collect();
    if args.dry_run {
        show(&machine, &plans, View::Diff);
        plans.iter().try_for_each(|plan| report::print_generic_entry(plan, View::Diff))?;
        return Ok(report::exit_code(&plans));
    }
    if asks && plans.iter().any(Plan::changes_anything) && !confirm(&machine, &plans)? {
        return Ok(cancelled());
    }
    let plans: Vec<_> = plans.into_iter().map(|plan| apply(&machine, plan)).collect();
    show(&machine, &plans, View::Done);

    let written: Vec<_> =
        chosen.into_iter().zip(&plans).filter(|(_, plan)| has_entry(plan)).collect();
    let working = check(&machine, &written, args.local);
    plans.iter().try_for_each(|plan| report::print_generic_entry(plan, View::Done))?;
    print_next_steps(&working, args.local);
    Ok(if working.len() == plans.len() { report::exit_code(&plans) } else { ExitCode::FAILURE })
}

/// A prompt hides the cursor, and Ctrl-C would otherwise leave it hidden.
fn show_cursor_on_interrupt() -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    thread::spawn(move || {
        if runtime.block_on(tokio::signal::ctrl_c()).is_ok() {
            interrupted();
        }
    });
    Ok(())
}

fn interrupted() -> ! {
    let _ = Term::stderr().show_cursor();
    process::exit(INTERRUPTED)
}

/// A prompt sees Ctrl-C as a key, and may report it before the signal arrives.
fn prompt_error(error: dialoguer::Error) -> io::Error {
    match io::Error::from(error) {
        error if error.kind() == io::ErrorKind::Interrupted => interrupted(),
        error => error,
    }
}

/// The harnesses to set up, or `None` if the user backs out.
fn choose(
    machine: &Machine,
    named: &[&'static Harness],
    asks: bool,
) -> anyhow::Result<Option<Vec<&'static Harness>>> {
    if !named.is_empty() {
        return Ok(Some(named.into()));
    }
    let mut chosen: Vec<_> = HARNESSES.iter().copied().filter(|h| h.is_detected(machine)).collect();
    let names: Vec<_> = chosen.iter().map(|harness| harness.name).collect();
    match names[..] {
        [] => {
            eprintln!("Found no coding agent here. `zeromind install --list` names those we know.")
        }
        _ => eprintln!("Found {}.", names.join(", ")),
    }
    if asks {
        let is_found = |harness: &Harness| names.contains(&harness.name);
        let picked = MultiSelect::with_theme(&ColorfulTheme::default())
            .with_prompt("Set up ZeroMind in (space selects, enter goes on)")
            .items_checked(HARNESSES.iter().map(|harness| (harness.name, is_found(harness))))
            .interact_opt()
            .map_err(prompt_error)?;
        let Some(picked) = picked else { return Ok(None) };
        chosen = picked.into_iter().map(|index| HARNESSES[index]).collect();
    }
    Ok(Some(if chosen.is_empty() { vec![&GENERIC] } else { chosen }))
}

fn confirm(machine: &Machine, plans: &[Plan]) -> anyhow::Result<bool> {
    show(machine, plans, View::Plan);
    loop {
        println!();
        let answer = Select::with_theme(&ColorfulTheme::default())
            .with_prompt("Make these changes?")
            .items(["Yes", "Show the diff", "No"])
            .default(0)
            .interact_opt()
            .map_err(prompt_error)?;
        match answer {
            Some(1) => show(machine, plans, View::Diff),
            answer => return Ok(answer == Some(0)),
        }
    }
}

fn cancelled() -> ExitCode {
    eprintln!("Nothing was changed.");
    ExitCode::FAILURE
}

fn show(machine: &Machine, plans: &[Plan], view: View) {
    for plan in plans {
        if !plan.actions.is_empty() {
            println!();
        }
        report::print(machine, plan, view);
    }
}

fn has_entry(plan: &Plan) -> bool {
    plan.problems.is_empty() || plan.actions.iter().any(|action| action.subject == Subject::Server)
}

/// Starts every entry, and gives the harnesses whose entries work.
fn check(
    machine: &Machine,
    written: &[(&'static Harness, &Plan)],
    local: bool,
) -> Vec<&'static Harness> {
    println!();
    let works = |harness: &Harness, launch| {
        let spinner = ProgressBar::new_spinner().with_message(format!("Checking {}", harness.name));
        spinner.enable_steady_tick(Duration::from_millis(80));
        let proof = probe::check(launch, &machine.project, local);
        spinner.finish_and_clear();
        match &proof {
            Ok(probe::Proof { tools, luau }) => {
                let luau =
                    luau.as_ref().map(|value| format!("; Luau `{}` gave {value}", probe::LUAU));
                let (mark, luau) = (style("✓").green(), luau.unwrap_or_default());
                println!("{mark} {}: handshake completed, {tools} tools{luau}", harness.name);
            }
            Err(error) => {
                eprintln!("{} {}: {error:#}", style("✗").for_stderr().red(), harness.name)
            }
        }
        proof.is_ok()
    };
    let working = written.iter().filter(|(h, plan)| plan.launches.iter().all(|l| works(h, l)));
    working.map(|(harness, _)| *harness).collect()
}

fn print_next_steps(working: &[&Harness], local: bool) {
    if working.is_empty() {
        return;
    }
    println!("\n{}", style("Next").bold());
    for harness in working {
        println!("  {}", harness.restart);
    }
    let request = match local {
        true => "Create a ZeroMind world, find a module for it in the library, and try it in Luau.",
        false => "Search ZeroMind for a small world to start from, and open it.",
    };
    println!("  Then ask your agent: {}", style(format!("\"{request}\"")).cyan());
}
