//! `zeromind doctor`: runs the checks, and with `--fix` repairs and runs them again.

mod bug_report;
mod harnesses;
mod own_tools;
mod render;
mod service;
mod settings;
mod version;
mod world;

use std::{collections::BTreeSet, path::PathBuf, process::ExitCode};

use zeromind_installers::{
    Agent, Machine, Plan,
    inspect::{Finding, Status},
};

use crate::report::{print_data, spinner};
use crate::{interrupt, machine};

/// Each adds its sections to the report, and may read what the earlier ones found.
const CHECKS: &[fn(&Machine, &mut Report)] =
    &[harnesses::check, world::check, own_tools::check, service::check, version::check];

#[derive(clap::Args)]
pub struct Args {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// Check only the project's committed files, as CI would: nothing is started or contacted
    #[arg(long)]
    project: bool,
    /// Repair the entries, guides and hooks that ZeroMind wrote, and check again
    #[arg(long)]
    fix: bool,
    /// Also write the checks, the versions and the recent log to this file, for a bug report
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

struct Report {
    only_project: bool,
    sections: Vec<Section>,
    agents: Vec<Agent>,
}

struct Section {
    id: &'static str,
    title: &'static str,
    findings: Vec<Finding>,
}

impl Report {
    fn of(machine: &Machine, only_project: bool) -> Self {
        let _spinner = spinner("Checking");
        let mut report = Self { only_project, sections: Vec::new(), agents: Vec::new() };
        let checks =
            if only_project { &[harnesses::check as _, world::check as _] } else { CHECKS };
        checks.iter().for_each(|check| check(machine, &mut report));
        report
    }

    fn add(&mut self, id: &'static str, title: &'static str, findings: Vec<Finding>) {
        self.sections.push(Section { id, title, findings });
    }

    /// The shell's, and those that entries name.
    fn config_dirs(&self, machine: &Machine) -> BTreeSet<PathBuf> {
        let named =
            self.agents.iter().filter_map(|agent| agent.env.as_ref().ok()?.config_dir().ok());
        named.chain([machine.config_dir.clone()]).collect()
    }

    fn failures(&self) -> impl Iterator<Item = &Finding> {
        let findings = self.sections.iter().flat_map(|section| &section.findings);
        findings.filter(|finding| finding.status == Status::Failed)
    }

    /// Each repair is planned on what the earlier ones left, so none is made twice.
    fn repair(&self, machine: &Machine) -> anyhow::Result<Vec<Plan>> {
        let mut done = Vec::new();
        for fix in self.failures().filter_map(|failure| failure.repair.as_ref()) {
            done.extend(interrupt::apply(machine, |planner| Vec::from_iter(fix.plan(planner)))?);
        }
        Ok(done)
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    interrupt::handle("Stopped.")?;
    let machine = machine::current(None)?.in_nearest_project();
    let mut report = Report::of(&machine, args.project);
    let repairs = if args.fix { report.repair(&machine)? } else { Vec::new() };
    if !repairs.is_empty() {
        report = Report::of(&machine, args.project);
    }
    if args.json {
        print_data(format_args!("{:#}", render::json(&machine, &report, &repairs)));
    } else {
        render::print(&machine, &report, &repairs);
    }
    if let Some(file) = args.report {
        bug_report::write(&machine, &report, &file)?;
    }
    Ok(ExitCode::from(u8::from(report.failures().next().is_some())))
}
