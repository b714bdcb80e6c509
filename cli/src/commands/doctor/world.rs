//! The folder's `zeromind.toml`: whether it can be read, whether its world exists, and whether the agents can reach that.

use zeromind_installers::{
    Agent, Machine, Scope,
    inspect::{Finding, Status},
};
use zeromind_mcp::{Kind, ProjectFile};

use super::Report;
use crate::backend::Backend;

const CHECK: &str = "world";

pub fn check(_: &Machine, report: &mut Report) {
    let findings = match ProjectFile::nearest(".".as_ref()) {
        Ok(None) => return,
        Ok(Some(file)) => judge(&file, report),
        Err(failure) => vec![Finding::failed(CHECK, failure.cause, &failure.remedy)],
    };
    report.add(CHECK, "This folder's world", findings);
}

fn judge(file: &ProjectFile, report: &Report) -> Vec<Finding> {
    let has_project_entry = |id| {
        report.agents.iter().any(|agent| agent.harness.id == id && agent.scope == Scope::Project)
    };
    let applies_here = |agent: &&Agent| {
        agent.scope == Scope::Project
            || !(report.only_project || has_project_entry(agent.harness.id))
    };
    // A server follows `local = true` by itself, but nothing overrides its entry's `--local`.
    let astray = report.agents.iter().filter(applies_here).filter(|it| it.is_local && !file.local);
    let mut findings: Vec<_> = astray.map(cannot_reach).collect();
    let unaware = report.agents.iter().filter(applies_here).filter(|it| file.local && !it.is_local);
    findings.extend(unaware.map(stays_hosted));
    findings.extend((!report.only_project).then(|| missing_world(file)).flatten());
    if findings.iter().all(|finding| finding.status != Status::Failed) {
        findings.insert(0, Finding::passed(CHECK, format!("on {}", file.service())));
    }
    findings
}

/// A service that cannot be asked is another check's matter.
fn missing_world(file: &ProjectFile) -> Option<Finding> {
    let asked = Backend { local: file.local }.run(async |server| {
        Ok(if server.has_identity() {
            server.check_project_world(&file.folder).await.err()
        } else {
            None
        })
    });
    asked.ok()?.filter(|failure| failure.is(Kind::WorldNotFound))?;
    let detail = format!("you have no such world on {}", file.service());
    Some(match file.local {
        true => Finding::failed(CHECK, detail, ProjectFile::HOW_TO_CREATE_WORLD),
        // It may be a teammate's, which is in no list of the user's and can still be opened.
        false => Finding::note(CHECK, detail).advise(ProjectFile::HOW_TO_CREATE_WORLD),
    })
}

fn cannot_reach(Agent { harness, scope, .. }: &Agent) -> Finding {
    let flag = if *scope == Scope::Project { " --project" } else { "" };
    Finding::failed(
        CHECK,
        format!("it is on the hosted service, but {} uses the local stack", harness.name),
        &format!("Run `zeromind install {} --hosted{flag}`.", harness.id),
    )
}

fn stays_hosted(Agent { harness, .. }: &Agent) -> Finding {
    let detail = format!(
        "{} does not tell the server its folder, so it uses the hosted service",
        harness.name
    );
    Finding::note(CHECK, detail)
        .advise(&format!("`zeromind install {} --local` changes that.", harness.id))
}
