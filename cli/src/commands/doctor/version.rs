//! Whether a newer version is out. That is never a failure.

use zeromind_installers::{Machine, inspect::Finding};

use super::Report;
use crate::update::{self, UNASKED_CHECK_TIMEOUT};

pub fn check(machine: &Machine, report: &mut Report) {
    let local = !report.agents.is_empty() && report.agents.iter().all(|agent| agent.is_local);
    let Some(status) = update::check(machine, local, UNASKED_CHECK_TIMEOUT) else { return };
    let finding = match &status.how_to_update {
        Some(advice) => Finding::note("update", status.summary()).advise(advice),
        None => Finding::passed("update", status.summary()),
    };
    report.add("version", "Version", vec![finding]);
}
