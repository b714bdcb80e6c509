//! `zeromind update`: replaces a copy that is ours, and brings along what `setup` wrote.

use std::process::ExitCode;

use anyhow::{Context, anyhow, ensure};
use zeromind_common::{child, files::real_path};
use zeromind_installers::{Machine, Plan, Survey, inspect::RENEW_PROJECT};

use crate::report::{self, View};
use crate::update::{
    self, CURRENT, NETWORK_TIMEOUT, Owner, Publisher, Status,
    release::{self, Release},
    swap,
};
use crate::{interrupt, machine};

const UNCHANGED: &str = "Nothing was changed.";

#[derive(clap::Args)]
pub struct Args {
    /// Say whether there is a newer version, and change nothing
    #[arg(long)]
    check: bool,
    /// Update this project's pinned ZeroMind version and guides to match this program. The program itself is not updated
    #[arg(long, conflicts_with = "check")]
    project: bool,
    /// The last step of an update. Older releases pass this to newer ones, so it has to stay.
    #[arg(long, hide = true, conflicts_with = "check")]
    finish: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    interrupt::handle(UNCHANGED)?;
    let machine = machine::current(None)?;
    if args.finish {
        return refresh(&machine);
    }
    if args.project {
        return renew_project(&machine.in_nearest_project());
    }
    let ask = || Publisher::of(&machine).ask(&machine, NETWORK_TIMEOUT).map_err(cannot_check);
    if args.check {
        println!("{}", ask()?.notice());
        return Ok(ExitCode::SUCCESS);
    }
    let owner = Owner::of(&machine);
    if owner == Owner::Us {
        return replace(&machine);
    }
    let status = ask();
    match &status {
        Ok(status) if !status.update_available => return up_to_date(&machine, status),
        Ok(status) => println!("{}", status.summary()),
        Err(_) => {}
    }
    println!(
        "This copy of ZeroMind was installed by another tool, so it cannot update itself. {}",
        owner.advice(&machine)
    );
    // That tool may have updated this copy already, whatever the latest version is.
    let refreshed = refresh(&machine);
    status.and(refreshed)
}

fn replace(machine: &Machine) -> anyhow::Result<ExitCode> {
    let with_version = |release: Release| Ok((release.version()?, release));
    let latest =
        release::latest(machine, NETWORK_TIMEOUT).and_then(|it| it.map(with_version).transpose());
    let (version, release) = match latest {
        Ok(Some(latest)) => latest,
        Ok(None) => return up_to_date(machine, &Status::new(machine, &update::current())),
        Err(error) => return refresh(machine).and(Err(cannot_check(error))),
    };
    let status = Status::new(machine, &version);
    if !status.update_available {
        return up_to_date(machine, &status);
    }
    let failed = |error: anyhow::Error| {
        let cause = report::printable(&format!("{error:#}"));
        anyhow!("cannot update to {version}: {cause}. {UNCHANGED} Run `zeromind update` to retry.")
    };
    let program = real_path(&machine.executable)?;
    let archive = release.download().map_err(failed)?;
    interrupt::set_exit_message(interrupt::UNFINISHED);
    interrupt::deferred(|| swap::replace(&program, &version, &archive)).map_err(failed)?;
    report::success(format_args!("Updated ZeroMind from {CURRENT} to {version}"));

    // Only the new program has the new guides.
    let finished = child::command(&program).args(["update", "--finish"]).status();
    let finished = finished.context("cannot refresh the guides; run `zeromind update` again")?;
    println!("Restart your agents to use it.");
    Ok(ExitCode::from(u8::from(!finished.success())))
}

/// Whoever brought this copy up to date may have left the rest behind.
fn up_to_date(machine: &Machine, status: &Status) -> anyhow::Result<ExitCode> {
    report::success(status.summary());
    refresh(machine)
}

fn refresh(machine: &Machine) -> anyhow::Result<ExitCode> {
    interrupt::set_exit_message(interrupt::UNFINISHED);
    for copy in interrupt::deferred(|| swap::renew_user_copies(machine))? {
        report::success(format_args!(
            "Updated the copy that your agents start, {}",
            copy.display()
        ));
    }
    let mut plans = interrupt::apply(machine, |planner| planner.update_guides())?;
    plans.iter_mut().for_each(Plan::drop_unchanged);
    report::print_all(machine, &plans, View::Done);
    if let Some(pin) = Survey::here(&machine.clone().in_nearest_project())?.older_pin() {
        println!("This project stays pinned to {pin}. {RENEW_PROJECT}");
    }
    Ok(report::exit_code(&plans))
}

fn renew_project(machine: &Machine) -> anyhow::Result<ExitCode> {
    interrupt::set_exit_message(interrupt::UNFINISHED);
    let plans = interrupt::apply(machine, |planner| planner.update_project())?;
    ensure!(
        !plans.is_empty(),
        "ZeroMind is not set up in this project. Run `zeromind install AGENT --project`"
    );
    report::print_all(machine, &plans, View::Done);
    if plans.iter().any(Plan::changes_anything) {
        println!("\nCommit these changes, so that your team gets them.");
    }
    Ok(report::exit_code(&plans))
}

fn cannot_check(error: anyhow::Error) -> anyhow::Error {
    let advice = "Check the network and HTTPS_PROXY, then try again.";
    anyhow!("cannot find the latest version: {error:#}. {advice}")
}
