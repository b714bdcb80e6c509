//! Bringing what is installed up to this release. An update adds nothing, and records nothing new.

use super::install::Install;
use super::proposal::Proposal;
use super::{Options, remarks};
use crate::harness::shape::EntryKind;
use crate::launch::{SERVE, shared_words};
use crate::onboarding::{self, Invocation};
use crate::receipt::Part;
use crate::survey::{Found, Owner, State, Thing};
use crate::{HARNESSES, Launch, Machine, Scope, Survey};

/// The guides in the receipt, in any project, that are not a team's.
pub(super) fn users_guides(survey: &Survey) -> Vec<(&str, Vec<Proposal>)> {
    let refresh = |found: &Found| {
        let claim =
            found.claim.as_ref().filter(|_| found.is_claimed() && found.owner == Owner::User)?;
        let (Part::Block(written) | Part::File(written)) = &claim.part else { return None };
        let template = onboarding::named(&written.template)?;
        Some(Proposal::of(found.refresh(template, written.invocation.clone())))
    };
    let harnesses = survey.recorded_harnesses().iter();
    harnesses.map(|id| (id.as_str(), survey.of(id).filter_map(refresh).collect())).collect()
}

/// The team's files in this project, each under the first harness that uses it.
pub(super) fn project<'s>(machine: &Machine, survey: &'s Survey) -> Vec<(&'s str, Vec<Proposal>)> {
    let (mut all, mut seen) = (Vec::new(), Vec::<&Found>::new());
    for &harness in HARNESSES {
        let mut proposals = Vec::new();
        for found in survey.of(harness.id).filter(|found| survey.is_in_project(found)) {
            let is_anothers = !found.users.is_empty() && !found.users.contains(harness.id);
            if !is_anothers && !seen.iter().any(|earlier| earlier.is_same_as(found)) {
                seen.push(found);
                proposals.extend(renew(found));
            }
        }
        if let Some(launch) = survey.used_launch(harness, Scope::Project) {
            let options = Options { scope: Some(Scope::Project), ..Options::default() };
            proposals.extend(Install::new(machine, survey, harness, options).hooks(launch));
        }
        all.extend((!proposals.is_empty()).then_some((harness.id, proposals)));
    }
    all
}

fn renew(found: &Found) -> Option<Proposal> {
    match (&found.thing, &found.state) {
        (_, State::Absent | State::Missing) => None,
        (Thing::Entry(_), State::Unreadable(problem)) => Some(Proposal::of(Err(problem.clone()))),
        (Thing::Entry(entry), _)
            if entry.kind == Some(EntryKind::Managed) && found.owner != Owner::Handwritten =>
        {
            found.amend(with_renewed_pin).map(|request| Proposal::of(Ok(request)))
        }
        (Thing::Entry(_), _) if !found.is_usual_place => None,
        (Thing::Entry(_), _) => Some(Proposal::of_remark(remarks::on_teams_own(found))),
        (Thing::Guide(_), _) if found.owner != Owner::Team => None,
        (Thing::Guide(_), State::Unreadable(problem)) => Some(Proposal::of(Err(problem.clone()))),
        (Thing::Guide(_), _) if matches!(found.part, Part::Entry(_)) => None,
        (Thing::Guide(guide), _) => {
            let command = found.command().filter(|command| command.is_managed(Scope::Project));
            let renewed = |taught: &Invocation| match &command {
                Some(command) => Invocation {
                    command: shared_words(None, true, Some(command)).join(" "),
                    ..*taught
                },
                None => taught.clone(),
            };
            Some(Proposal::of(
                found.refresh(guide.template, guide.invocation.as_ref().map(renewed)),
            ))
        }
        _ => None,
    }
}

fn with_renewed_pin(launch: Launch) -> Launch {
    let Some(command) = launch.parse() else { return launch };
    let mut words = shared_words(None, true, Some(&command));
    words.extend(if command.arguments.is_empty() { vec![SERVE.into()] } else { command.arguments });
    Launch { command: words.remove(0), args: words, ..launch }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::change::Intent;
    use crate::launch::Pin;
    use crate::survey::sample::{entry, survey};

    #[test]
    fn only_a_managed_entrys_words_change() {
        let current = Pin::this_release().package();
        let npx = |flags: &[&str]| {
            Some(
                json!({ "command": "npx", "args": ([&["-y", &current, "serve"], flags].concat()) }),
            )
        };
        for (line, fields) in [
            ("npx -y PACKAGE@0.7.0 serve --read-only", npx(&["--read-only"])),
            ("cmd /c npx -y PACKAGE@latest", npx(&[])),
            ("npx -y PACKAGE@99.0.0 serve", Some(json!({}))),
            ("zeromind serve", Some(json!({}))),
            ("bunx PACKAGE@0.7.0 serve", None),
            ("npx -y --registry=https://a.test PACKAGE@0.7.0 serve", None),
            ("npx -y PACKAGE@npm:another serve", None),
        ] {
            let line = line.replace("PACKAGE", crate::launch::PACKAGE);
            let survey = survey(vec![entry("claude", "game/.mcp.json", &line, "claude")]);
            let request = renew(&survey.found[0]).unwrap().requests.pop();
            let amended = request.map(|request| match request.unwrap().intent {
                Intent::Amend(fields) => fields,
                _ => json!("another intent"),
            });
            assert_eq!(amended, fields, "{line}");
        }
    }
}
