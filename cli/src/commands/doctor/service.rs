//! The service that the entries use: issuer, link and bridge.

use std::{collections::BTreeSet, sync::Arc};

use zeromind_installers::{
    Launch, Machine,
    inspect::{Finding, SERVICE_VARIABLES},
};
use zeromind_mcp::{Session, Settings};

use super::Report;
use crate::{
    account::{self, LINK_LATER, Link},
    backend::Backend,
};

pub fn check(machine: &Machine, report: &mut Report) {
    let hosted: Vec<_> = report.launches.iter().filter(|launch| !launch.is_local()).collect();
    let differing: Vec<_> = hosted.iter().map(|it| differing_variable(machine, it)).collect();
    let mut findings = Vec::new();
    if hosted.is_empty() && !report.launches.is_empty() {
        findings.push(Finding::passed("issuer", "not needed: every entry uses the local stack"));
    } else if hosted.is_empty() || differing.contains(&None) {
        let is_used = !hosted.is_empty();
        let outcome = Backend::default().run(async |session| ask(&session, is_used).await);
        findings = outcome.unwrap_or_else(|error| vec![Finding::from_error("issuer", error)]);
    }
    for name in differing.into_iter().flatten().collect::<BTreeSet<_>>() {
        let detail = format!("not checked for an entry whose {name} differs from this shell's");
        let remedy = format!("Run this again with {name} as that entry has it.");
        findings.push(Finding::note("issuer", detail).advise(&remedy));
    }
    report.add("service", "Service", findings);
}

/// A variable that leads this entry to another service than the one that we would ask.
fn differing_variable(machine: &Machine, launch: &Launch) -> Option<&'static str> {
    SERVICE_VARIABLES.into_iter().find(|name| {
        let ours = machine.env.get(*name).map(|value| value.to_string_lossy());
        ours.as_deref().unwrap_or_default() != launch.env.get(*name).map_or("", |value| value)
    })
}

async fn ask(session: &Arc<Session>, is_used: bool) -> anyhow::Result<Vec<Finding>> {
    let unlinked = match is_used {
        true => Finding::failed("link", "not linked to an account", LINK_LATER),
        false => Finding::note("link", "not linked to an account").advise(LINK_LATER),
    };
    // Any request would register an install.
    if !session.has_identity() {
        let issuer = Finding::note("issuer", "not contacted: this machine is not registered yet");
        return Ok(vec![issuer, unlinked]);
    }
    let Link { linked, account, cause, .. } = account::current(session).await?;
    let issuer = Finding::passed("issuer", Settings::from_env()?.issuer());
    Ok(match linked {
        None => vec![Finding::from_error("issuer", cause.unwrap_or_default())],
        Some(false) => vec![issuer, unlinked],
        Some(true) => {
            let account = account.name();
            let bridge = match session.check_engine().await {
                Ok(()) => Finding::passed("bridge", "connected"),
                Err(failure) => Finding::from_error("bridge", failure),
            };
            vec![issuer, Finding::passed("link", format!("linked to {account}")), bridge]
        }
    })
}
