//! The report, for people and for programs.

use std::path::MAIN_SEPARATOR;

use console::style;
use serde_json::{Value, json};
use zeromind_installers::{
    Harness, Machine, Plan,
    inspect::{Finding, Status},
};

use super::{Report, Section};
use crate::report::{self, View};

const NAME_WIDTH: usize = 10;

pub fn json(machine: &Machine, report: &Report, repairs: &[Plan]) -> Value {
    let check = |section: &Section, finding: &Finding| {
        json!({
            "section": section.id,
            "check": finding.check,
            "status": finding.status,
            "detail": finding.detail,
            "path": finding.path.as_ref().map(|path| path.to_string_lossy()),
            "remedy": finding.remedy,
            "fixable": finding.repair.is_some(),
        })
    };
    let checks = report.sections.iter().flat_map(|it| it.findings.iter().map(|f| check(it, f)));
    json!({
        "ok": report.failures().next().is_none(),
        "checks": checks.collect::<Value>(),
        "repairs": repairs.iter().map(|plan| report::to_json(machine, plan, View::Done)).collect::<Value>(),
    })
}

pub fn print(machine: &Machine, report: &Report, repairs: &[Plan]) {
    for plan in repairs {
        report::print(machine, plan, View::Done);
        if let Some(harness) = Harness::find(&plan.harness).filter(|_| plan.changes_anything()) {
            println!("  {}", harness.restart);
        }
        println!();
    }
    for section in &report.sections {
        println!("{}", style(section.title).bold());
        section.findings.iter().for_each(|finding| print_finding(machine, finding));
        println!();
    }
    println!("{}", style(summary(report)).bold());
    let mut findings = report.sections.iter().flat_map(|section| &section.findings);
    if findings.any(|it| it.remedy.as_ref().is_some_and(|remedy| remedy.contains("`zeromind "))) {
        report::print_own_command(machine);
    }
}

fn print_finding(machine: &Machine, finding: &Finding) {
    let home = format!("{}{MAIN_SEPARATOR}", machine.env.home.display());
    let detail =
        style(report::printable(&finding.detail).replacen(&home, &format!("~{MAIN_SEPARATOR}"), 1));
    let (mark, detail) = match finding.status {
        Status::Passed => (style("✓").green(), detail.dim()),
        Status::Note => (style("·").yellow(), detail),
        Status::Failed => (style("✗").red(), detail.red()),
    };
    // JSON says "harness" where people read "agent".
    let check = finding.check.replace("harnesses", "agents");
    println!("  {mark} {check:NAME_WIDTH$} {detail}");
    if let Some(remedy) = &finding.remedy {
        println!("    {:NAME_WIDTH$} {} {}", "", style("→").cyan(), report::printable(remedy));
    }
}

fn summary(report: &Report) -> String {
    let fixable = report.failures().filter(|failure| failure.repair.is_some()).count();
    match (report.failures().count(), fixable) {
        (0, _) => "No problems found.".into(),
        (1, 0) => "1 problem.".into(),
        (1, _) => "1 problem, which `zeromind doctor --fix` repairs.".into(),
        (all, 0) => format!("{all} problems."),
        (all, _) => format!("{all} problems; `zeromind doctor --fix` repairs {fixable}."),
    }
}
