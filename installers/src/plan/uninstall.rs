//! What an uninstall removes, and what it leaves for others.

use std::path::Path;

use super::proposal::Proposal;
use super::{Reach, remarks};
use crate::change::Intent;
use crate::harness::shape::EntryKind;
use crate::survey::{Found, Owner, Thing};
use crate::{Effect, Scope, Subject, Survey};

/// What becomes of one thing when its harness leaves.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    /// It is not there, or is no concern of this harness.
    Ignore,
    Remove,
    KeepForOthers,
    /// A project's entry that no install wrote.
    KeepTeamsOwn,
    /// It stays, and leaves the receipt.
    Forget,
    /// It is in a project that this uninstall does not cover.
    OutOfReach,
}

pub(super) fn proposals<'h>(
    survey: &Survey,
    leaving: &[&'h str],
    reach: Reach,
) -> Vec<(&'h str, Vec<Proposal>)> {
    let judge = |found| (found, verdict(survey, found, leaving, reach));
    let mut verdicts: Vec<_> =
        leaving.iter().flat_map(|harness| survey.of(harness)).map(judge).collect();
    verdicts.retain(|(_, verdict)| *verdict != Verdict::Ignore);
    // A thing that several of them share is removed once, with the last that uses it.
    let is_remover = |found: &Found| {
        let sharers = verdicts
            .iter()
            .filter(|(other, verdict)| *verdict == Verdict::Remove && other.is_same_as(found));
        let last = sharers.max_by_key(|(other, _)| other.is_used() || other.is_claimed());
        last.is_some_and(|(last, _)| std::ptr::eq(*last, found))
    };
    let propose = |&(found, verdict): &(&Found, Verdict)| match verdict {
        Verdict::Remove if is_remover(found) => Some(removal(found, reach)),
        Verdict::Remove | Verdict::Ignore => None,
        Verdict::KeepForOthers => Some(hand_over(found, leaving)),
        Verdict::KeepTeamsOwn => Some(Proposal::of_remark(remarks::on_teams_own_left(found))),
        Verdict::Forget => Some(Proposal::of(Ok(found.request(Intent::Forget(Effect::Unchanged))))),
        Verdict::OutOfReach => found
            .project
            .as_deref()
            .and_then(|project| left_in(project, found, reach))
            .map(Proposal::of_remark),
    };
    let of_harness = |&harness: &&'h str| {
        (
            harness,
            verdicts
                .iter()
                .filter(|(found, _)| found.harness == harness)
                .filter_map(propose)
                .collect(),
        )
    };
    leaving.iter().map(of_harness).collect()
}

fn verdict(survey: &Survey, found: &Found, leaving: &[&str], reach: Reach) -> Verdict {
    let is_ours = found.is_claimed()
        || (found.owner != Owner::Handwritten
            && (found.is_used() || is_left_by(survey, found, leaving)));
    let is_used_project_entry =
        found.is_used() && found.entry().is_some() && found.scope == Scope::Project;
    let is_in_reach = match reach {
        Reach::Project => survey.is_in_project(found),
        Reach::User => found.project.is_none(),
        Reach::Here => found.project.is_none() || survey.is_in_project(found),
        Reach::Everywhere => found.project.is_none() || found.owner == Owner::User,
    };
    let has_other_users = found.users.iter().any(|user| !leaving.contains(&user.as_str()));
    match (is_ours, is_in_reach) {
        (false, true) if is_used_project_entry => Verdict::KeepTeamsOwn,
        (false, _) => Verdict::Ignore,
        (true, false) => Verdict::OutOfReach,
        _ if has_other_users => Verdict::KeepForOthers,
        _ if found.subject() == Subject::Safeguard && protects_other_settings(survey, found) => {
            Verdict::Forget
        }
        _ => Verdict::Remove,
    }
}

/// Whether a thing that shows no user can only have been for the harnesses that leave.
fn is_left_by(survey: &Survey, found: &Found, leaving: &[&str]) -> bool {
    let mut readers =
        survey.found.iter().filter(|other| other.is_same_as(found) && other.is_usual_place);
    let mut of_harness = survey.of(&found.harness).filter(|other| other.project == found.project);
    found.is_present()
        && found.users.is_empty()
        && (readers.all(|reader| leaving.contains(&reader.harness.as_str()))
            || of_harness.any(Found::is_used))
}

/// Whether the harness would be less safe without its marker, even when our entry is gone.
fn protects_other_settings(survey: &Survey, marker: &Found) -> bool {
    let is_own_entry = |found: &Found| {
        found.entry().is_some()
            && found.scope == Scope::User
            && found.is_present()
            && found.owner == Owner::Handwritten
    };
    !matches!(marker.thing, Thing::Safeguard { is_for_our_entry: true })
        || survey.of(&marker.harness).any(is_own_entry)
}

fn removal(found: &Found, reach: Reach) -> Proposal {
    let mut proposal = Proposal::of(Ok(found.remove()));
    if reach == Reach::Here && found.owner == Owner::Team && found.is_present() {
        proposal.remarks.push("ZeroMind is removed from this project's files too, which affects the whole team once you commit. `--global` removes it from your own config only.".into());
    }
    proposal
}

/// A project's entry then names only the harnesses that stay.
fn hand_over(found: &Found, leaving: &[&str]) -> Proposal {
    let reason = if found.is_used() { Effect::Shared } else { Effect::Unchanged };
    let mut proposal = Proposal::of(Ok(found.request(Intent::Forget(reason))));
    let is_managed = found.entry().is_some_and(|entry| entry.kind == Some(EntryKind::Managed));
    let is_labelled =
        found.launch().is_some_and(|launch| launch.labels().any(|label| label == found.harness));
    if found.scope == Scope::Project && is_managed && is_labelled {
        let staying = found.users.iter().map(String::as_str).filter(|user| !leaving.contains(user));
        proposal.requests.extend(found.amend(|launch| launch.labelled(staying)).map(Ok));
    }
    proposal
}

fn left_in(project: &Path, found: &Found, reach: Reach) -> Option<String> {
    let project = project.display();
    match reach {
        Reach::Project => None,
        _ if found.owner == Owner::User || reach == Reach::Here => Some(format!(
            "ZeroMind is still set up in the project {project}. To remove it, run `zeromind uninstall {}` there, or name that folder with `--cwd`.",
            found.harness
        )),
        _ => Some(format!(
            "ZeroMind's files in {project} are shared with your team, so they stay. To remove them, run `zeromind uninstall --project` there."
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;
    use crate::survey::sample::{entry, guide, survey};

    const SERVE: &str = "zeromind serve";

    #[test]
    fn each_reach_covers_its_own_files() {
        let survey = survey(vec![
            entry("cursor", ".cursor/mcp.json", SERVE, "cursor").claimed(),
            guide("cursor", "game/rule.mdc").claimed(),
            entry("cursor", "game/.cursor/mcp.json", "", ""),
            entry("codex", "game/.codex/config.toml", SERVE, "codex"),
        ]);
        for (reach, expected) in [
            (Reach::User, [Remove, OutOfReach, Ignore, OutOfReach]),
            (Reach::Project, [OutOfReach, Remove, Ignore, Remove]),
            (Reach::Here, [Remove, Remove, Ignore, Remove]),
            (Reach::Everywhere, [Remove, Remove, Ignore, OutOfReach]),
        ] {
            let verdicts = survey
                .found
                .iter()
                .map(|found| verdict(&survey, found, &["cursor", "codex"], reach));
            assert_eq!(verdicts.collect::<Vec<_>>(), expected, "{reach:?}");
        }
    }

    #[test]
    fn an_entry_goes_only_with_its_last_user_and_only_if_an_install_wrote_it() {
        for (file, line, labels, leaving, expected) in [
            ("game/.mcp.json", SERVE, "claude,copilot", &["claude"][..], KeepForOthers),
            ("game/.mcp.json", SERVE, "claude,copilot", &["claude", "copilot"], Remove),
            ("game/.mcp.json", SERVE, "copilot", &["claude"], Ignore),
            ("game/.mcp.json", SERVE, "", &["claude"], Remove),
            ("game/.mcp.json", "./tools/zeromind serve", "claude", &["claude"], KeepTeamsOwn),
            (".mcp.json", SERVE, "claude", &["claude"], Remove),
            (".mcp.json", SERVE, "", &["claude"], Ignore),
        ] {
            let survey =
                survey(["claude", "copilot"].map(|id| entry(id, file, line, labels)).into());
            let found = verdict(&survey, &survey.found[0], leaving, Reach::Here);
            assert_eq!(found, expected, "{file}: {line} for {labels}, without {leaving:?}");
        }
    }
}
