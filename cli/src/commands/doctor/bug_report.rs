//! One text to attach to a bug report: it names no secret, account or folder of the user's.

use std::{
    env::consts::{ARCH, OS},
    fs,
    path::Path,
};

use anyhow::{Context, ensure};
use zeromind_common::{capped, child::is_our_secret, redact};
use zeromind_installers::{
    Machine,
    inspect::{Finding, Status},
};

use super::Report;
use crate::report::{escaped, printable};
use crate::{log, update};

const LOG_LINES: usize = 200;
const HEADING: &str = "ZeroMind report";

pub fn write(machine: &Machine, report: &Report, file: &Path) -> anyhow::Result<()> {
    let is_earlier_report = |text: Vec<u8>| text.is_empty() || text.starts_with(HEADING.as_bytes());
    let path = file.display();
    ensure!(
        !file.is_file() || capped::file(file, 8).is_ok_and(is_earlier_report),
        "{path} already exists and is not a ZeroMind report. Choose another file name."
    );
    let mut text = format!("{HEADING}\nVersion {}, on {OS} {ARCH}\n", update::CURRENT);
    for section in &report.sections {
        text += &format!("\n{}\n", section.title);
        for Finding { check, status, detail, .. } in &section.findings {
            let names_account = *check == "link" && *status == Status::Passed;
            let detail = if names_account { "linked" } else { detail };
            text += &format!("  {status:?} {check}: {}\n", printable(detail));
        }
    }
    for folder in report.config_dirs(machine) {
        let lines = log::recent(&folder, LOG_LINES);
        text += &format!("\nThe log in {}\n{}\n", folder.display(), escaped(&lines));
    }
    fs::write(file, anonymous(machine, &text)).with_context(|| format!("cannot write {path}"))?;
    eprintln!("The report is in {path}.");
    Ok(())
}

fn anonymous(machine: &Machine, text: &str) -> String {
    let mut folders = vec![(&machine.project, "<project>"), (&machine.env.home, "~")];
    // A root would match every path, and the inner of two folders has to go first.
    folders.retain(|(folder, _)| folder.parent().is_some());
    folders.sort_by_key(|(folder, _)| std::cmp::Reverse(folder.as_os_str().len()));
    let text = folders.into_iter().fold(text.to_owned(), |text, (folder, name)| {
        let plain = folder.display().to_string();
        // The log doubles a backslash.
        text.replace(&plain, name).replace(&plain.replace('\\', r"\\"), name)
    });
    let secrets = machine.env.variables.keys().filter(|name| is_our_secret(name));
    let urls = text.split_whitespace().filter(|word| redact::may_hold_credentials(word));
    redact::secrets(&text, secrets.filter_map(|name| machine.env.text(name)).chain(urls))
}
