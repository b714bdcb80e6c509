//! Holds what the agent was told against what the engines ran.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::agent::{Report, Work};
use super::chaos::Check;
use super::*;

pub type Tally = BTreeMap<&'static str, usize>;

/// A call that reached an engine.
#[derive(Debug)]
struct Landing {
    /// Among all that reached one.
    position: usize,
    place: String,
    params: String,
}

pub fn check(seed: u64, reports: &[Report], calls: &[Value], checks: &[Check]) -> Tally {
    let mut landings = HashMap::<String, Vec<Landing>>::new();
    for (position, call) in calls.iter().enumerate().filter(|(_, call)| call["method"] != "wait") {
        let params = call["params"].to_string();
        let start = params.find("(#").unwrap();
        let mark = params[start..].split_inclusive(')').next().unwrap().to_owned();
        landings.entry(mark).or_default().push(Landing { position, place: place_of(call), params });
    }
    let mut tally = Tally::from([("calls", reports.len())]);
    for report in reports {
        let landings = landings.remove(&report.mark).unwrap_or_default();
        match judge(report, &landings, checks) {
            Ok(verdict) => *tally.entry(verdict).or_default() += 1,
            // With no other engine about, the client does not wait for the check after a call.
            Err(UNTOLD_STRAY) if !report.must_tell_of_stray => {
                *tally.entry("strayed to an engine that was never listed").or_default() += 1;
            }
            Err(fault) => panic!("seed {seed}: {fault}: {report:?} ran as {landings:?}"),
        }
    }
    tally
}

const UNTOLD_STRAY: &str = "it ran elsewhere, and did not say so";

fn judge(
    report: &Report,
    landings: &[Landing],
    checks: &[Check],
) -> Result<&'static str, &'static str> {
    let is_meant = |place: &str| report.meant == Some(place);
    if report.meant.is_none() && (!landings.is_empty() || report.told.is_ok()) {
        return Err("it ran with no world attached");
    }
    if matches!(report.work, Work::Read | Work::Watch) {
        let answered_by = report
            .told
            .as_ref()
            .ok()
            .and_then(|told| told["result"].as_str().or(told["value"].as_str()));
        return match answered_by {
            Some(place) if is_meant(place) => Ok("succeeded"),
            Some(_) => Err(UNTOLD_STRAY),
            None => Ok("failed"),
        };
    }
    if landings.iter().map(|landing| &landing.params).collect::<HashSet<_>>().len() < landings.len()
    {
        return Err("it ran twice");
    }
    let (arrived, strays): (Vec<_>, Vec<_>) =
        landings.iter().partition(|landing| is_meant(&landing.place));
    if strays.iter().any(|stray| !was_checked(report, stray, checks)) {
        return Err("it ran elsewhere, and no check had found its tab");
    }
    let told = report.told.as_ref().unwrap_or_else(|failure| failure);
    let done = match report.work {
        Work::Upload => told["uploaded"].as_u64().unwrap_or(0) as usize,
        _ => usize::from(report.told.is_ok()),
    };
    match &report.told {
        _ if !strays.is_empty() && (told["may_be_in"].is_null() || done > arrived.len()) => {
            Err(UNTOLD_STRAY)
        }
        _ if !strays.is_empty() => Ok("strayed and said so"),
        _ if done > arrived.len() => Err("it did not run, and said that it had"),
        Ok(_) if report.work != Work::Upload && !is_meant(&text(&told["result"])) => {
            Err("its result is another place's")
        }
        Ok(_) => Ok("succeeded"),
        Err(_) if told["error"] == "outcome_unknown" => Ok("unknown"),
        Err(_) if report.work != Work::Upload && !arrived.is_empty() => {
            Err("it ran, and said that it had failed")
        }
        Err(_) => Ok("failed"),
    }
}

/// Whether the tab changed only after a check that this write could go by. In a burst that may be
/// the last one before the call or, if that is still unanswered, the one before it.
fn was_checked(report: &Report, stray: &Landing, checks: &[Check]) -> bool {
    let mut usable = checks[report.checks_before.saturating_sub(2)..]
        .iter()
        .take_while(|check| check.calls_before <= stray.position);
    usable.any(|check| check.pinned.as_deref() == report.meant)
}
