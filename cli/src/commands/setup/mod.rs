//! `zeromind setup`: detect, choose, plan, check, link.

mod checks;
mod list;
mod prompt;
mod questions;

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
    time::Duration,
};

use console::style;
use zeromind_installers::{Harness, Launch, Machine, Plan, Planner, Service, Survey};

use self::checks::Check;
use crate::account::{self, LINK_LATER};
use crate::backend::{Backend, Selection};
use crate::choices::{self, Choices};
use crate::report::{self, View, bad_usage};
use crate::update::{self, UNASKED_CHECK_TIMEOUT};
use crate::{harnesses, interrupt, machine};

const UNCHANGED: &str = "Nothing was changed.";
const UNFINISHED: &str =
    "Stopped. No file was left half written. Run `zeromind setup` again to finish.";
/// How long the service gets to say whether we are linked. Setup does not need the answer.
const LINK_CHECK_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Default, clap::Args)]
pub struct Args {
    /// Ask nothing: set up every agent that is found
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    choices: Choices,
    /// Set up these agents, in place of those that are found
    #[arg(long, visible_alias = "agent", value_name = "A,B", value_delimiter = ',', value_parser = harnesses::parser())]
    harness: Vec<&'static Harness>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let asks = !args.yes && io::stdin().is_terminal() && io::stderr().is_terminal();
    if !asks && !args.yes && !args.choices.dry_run {
        return Ok(bad_usage("there is no terminal to ask in. Add --yes to accept the defaults"));
    }
    interrupt::handle(UNCHANGED)?;
    let machine = machine::current(None)?;
    let Some((chosen, options)) =
        questions::choose(&machine, &Survey::here(&machine)?, &args, asks)?
    else {
        return Ok(cancelled());
    };
    choices::check(options)?;
    let links_program = match asks && Planner::new(&machine)?.can_link_program() {
        true => questions::put_on_path()?,
        false => Some(false),
    };
    let Some(links_program) = links_program else { return Ok(cancelled()) };
    let plan = |planner: &mut Planner| {
        let mut plans: Vec<_> =
            chosen.iter().map(|harness| planner.install(harness, options)).collect();
        if let Some(first) = plans.first_mut().filter(|_| links_program) {
            planner.link_program(first);
        }
        plans
    };
    let preview =
        if asks || args.choices.dry_run { plan(&mut Planner::new(&machine)?) } else { Vec::new() };
    if args.choices.dry_run {
        report::print_all(&machine, &preview, View::Diff);
        preview.iter().try_for_each(|plan| report::print_generic_entry(plan, View::Diff))?;
        return Ok(report::exit_code(&preview));
    }
    let previewed = preview.iter().any(Plan::changes_anything);
    if previewed && !questions::confirm(&machine, &preview)? {
        return Ok(cancelled());
    }

    interrupt::set_exit_message(UNFINISHED);
    // The files may have changed while the user read the preview, so the plans are made again.
    let plans = interrupt::apply(&machine, plan)?;
    // A plan that went as its preview said is not listed again.
    let listed = plans.iter().filter(|plan| !previewed || !plan.problems.is_empty());
    report::print_all(&machine, listed, View::Done);
    let checks = checks::prepare(&machine, &chosen, &plans, options.scope)?;
    let working = checks::run(&machine, &checks);
    plans.iter().try_for_each(|plan| report::print_generic_entry(plan, View::Done))?;
    let launches = || checks.iter().flat_map(Check::launches);
    let hosted = launches().find(|launch| !launch.is_local());
    let asked_local = options.service == Some(Service::Local);
    let local = asked_local || (hosted.is_none() && launches().next().is_some());
    let mut is_ready = Ok(false);
    if !working.is_empty() {
        interrupt::set_exit_message(next_steps(&working, local, false));
        is_ready = if local { Ok(true) } else { link(&machine, hosted, asks) };
        println!("{}", next_steps(&working, local, matches!(is_ready, Ok(true))));
    }
    let update = update::check(&machine, local, UNASKED_CHECK_TIMEOUT);
    if let Some(update) = update.filter(|update| update.update_available) {
        println!("\n{}", report::wrapped("", &update.notice()));
    }
    report::print_own_command(&machine);
    // Last, so that a small terminal still shows it.
    if let Err(error) = is_ready {
        eprintln!();
        report::failure(format_args!("Not linked: {error:#}"));
    }
    if working.len() < plans.len() {
        eprintln!("\nNot every agent works. Fix the cause above, then run `zeromind setup` again.");
        return Ok(ExitCode::FAILURE);
    }
    Ok(report::exit_code(&plans))
}

fn cancelled() -> ExitCode {
    eprintln!("{UNCHANGED}");
    ExitCode::FAILURE
}

/// Says whether the service of `launch` ends up linked. The setup stands either way.
fn link(machine: &Machine, launch: Option<&Launch>, asks: bool) -> anyhow::Result<bool> {
    let env = launch.map_or_else(|| machine.env.clone(), |launch| launch.in_shell(&machine.env));
    Backend::default().run_in(&env, &Selection::default(), async |server| {
        let current = tokio::time::timeout(LINK_CHECK_TIMEOUT, account::current(server));
        let current = interrupt::while_waiting(current).await.ok();
        if let Some(current) = current.filter(|current| current.linked == Some(true)) {
            account::print_linked(&current.account);
            interrupt::while_waiting(account::learn_tools(server)).await;
            return Ok(true);
        }
        if !asks || !questions::link_now()? {
            return Ok(false);
        }
        interrupt::while_waiting(account::link(server, None, true)).await.map(|()| true)
    })
}

fn next_steps(working: &[&Harness], local: bool, ready: bool) -> String {
    let request = match local {
        true => "\"Create a ZeroMind world, find a module for it, and try it in Luau.\"",
        false => "\"Search ZeroMind for a small world to start from, and open it.\"",
    };
    let ask = format!("Then ask your agent: {}", style(request).cyan());
    let restarts = working.iter().map(|harness| harness.restart);
    let steps = (!ready).then_some(LINK_LATER).into_iter().chain(restarts).chain([ask.as_str()]);
    let steps =
        steps.enumerate().map(|(at, step)| report::wrapped(&format!("{:>3}. ", at + 1), step));
    format!("\n{}\n{}", style("Next").bold(), steps.collect::<Vec<_>>().join("\n"))
}
