//! Which harnesses use each thing, and whether a project's guide is the team's or this user's.
//! These are functions of the list alone.

use std::collections::BTreeSet;

use super::{Found, Owner, State, Thing};
use crate::{Launch, Scope, Subject};

pub(super) fn attribute(all: &mut [Found]) {
    // Who uses a guide depends on who has an entry, so the entries go first.
    for of_entries in [true, false] {
        for position in 0..all.len() {
            let found = &all[position];
            if found.entry().is_some() == of_entries
                && (found.is_present() || found.claim.is_some())
            {
                let users = users_of(found, all);
                let is_personal =
                    found.owner == Owner::Team && is_personal_guide(found, &users, all);
                all[position].users = users;
                if is_personal {
                    all[position].owner = Owner::User;
                }
            }
        }
    }
}

fn users_of(found: &Found, all: &[Found]) -> BTreeSet<String> {
    let mut readers = all.iter().filter(|other| other.is_same_as(found));
    let needs_it = |reader: &&Found| match reader.thing {
        Thing::Entry(_) => needs_entry(reader, all),
        Thing::Guide(_) if reader.subject() == Subject::Onboarding => needs_guide(reader, all),
        _ => true,
    };
    let mut users: BTreeSet<_> =
        readers.clone().filter(needs_it).map(|reader| reader.harness.clone()).collect();
    // An entry that says nothing of whom it is for belongs to the first harness that reads its file.
    if users.is_empty() && found.entry().is_some() {
        users.extend(readers.next().map(|first| first.harness.clone()));
    }
    users
}

fn needs_entry(found: &Found, all: &[Found]) -> bool {
    let Some(entry) = found.entry() else { return false };
    let labels = |launch: &Option<Launch>| {
        Vec::from_iter(launch.iter().flat_map(Launch::labels).map(String::from))
    };
    // A teammate who adds or removes a harness changes the labels, and leaves our receipt behind.
    let is_receipt_current = found.project.is_none()
        || entry.launch.is_none()
        || labels(&entry.launch) == labels(&entry.recorded);
    labels(&entry.launch).contains(&found.harness)
        || (found.is_claimed() && is_receipt_current)
        || (found.project.is_some() && has_project_files_of_its_own(found, all))
}

/// An entry may have only the label of the last harness that was installed. The others show by
/// their files that no other harness reads.
fn has_project_files_of_its_own(entry: &Found, all: &[Found]) -> bool {
    let is_installed_for_team = |found: &&Found| {
        let is_personal =
            found.guide().is_some() && found.claim.is_some() && !found.is_recorded_as_shared;
        found.owner == Owner::Team
            && matches!(found.state, State::Current | State::Outdated)
            && !is_personal
    };
    let is_shared = |found: &Found| {
        all.iter().any(|other| other.harness != found.harness && other.is_same_as(found))
    };
    let mut own = of_harness(all, &entry.harness)
        .filter(|found| found.project == entry.project)
        .filter(is_installed_for_team);
    own.any(|found| !found.is_same_as(entry) && !is_shared(found))
}

fn needs_guide(guide: &Found, all: &[Found]) -> bool {
    let own = || of_harness(all, &guide.harness);
    let has_entries_in = |scope| own().any(|found| found.entry().is_some() && found.scope == scope);
    let is_superseded = !guide.is_usual_place
        && own().any(|other| {
            other.subject() == Subject::Onboarding
                && other.scope == guide.scope
                && other.is_usual_place
                && other.is_present()
        });
    // A claim that came with a project's entry is out of date once a teammate has removed that entry.
    let is_claimed_for_user = guide.is_claimed()
        && !own()
            .any(|found| found.entry().is_some() && found.project.is_some() && found.is_claimed());
    let is_set_up = match guide.project {
        // For a harness that reads no server from a project, the guide is all that a project can hold.
        Some(_) => {
            !has_entries_in(Scope::Project)
                || has_project_entry(all, &guide.harness)
                || (is_claimed_for_user && personal_entries(all, &guide.harness).next().is_some())
                || serves_unrecorded_entry(guide, all)
        }
        None => {
            let mut personal = personal_entries(all, &guide.harness);
            guide.is_claimed()
                || !has_entries_in(Scope::User)
                || personal.any(|entry| entry.claim.is_none())
        }
    };
    is_set_up && !is_superseded
}

/// Without a receipt to say otherwise, a project's guide came with the clone.
fn is_personal_guide(found: &Found, users: &BTreeSet<String>, all: &[Found]) -> bool {
    let Some(guide) = found.guide().filter(|_| found.subject() == Subject::Onboarding) else {
        return false;
    };
    let mut readers = all.iter().filter(|other| other.is_same_as(found));
    !found.is_recorded_as_shared
        && !users.iter().any(|harness| has_project_entry(all, harness))
        && (found.claim.is_some()
            || guide.names_users_copy()
            || readers.any(|reader| serves_unrecorded_entry(reader, all)))
}

/// Whether the install that wrote the user's own entry would have put this guide here, and its receipt is lost.
fn serves_unrecorded_entry(guide: &Found, all: &[Found]) -> bool {
    let is_default_for_unrecorded = |guide: &Found| {
        guide.guide().is_some_and(|guide| guide.is_in_default_scope)
            && personal_entries(all, &guide.harness).any(|entry| entry.claim.is_none())
    };
    // A guide in the home that no default install explains shows that `--global` was given.
    let shows_global_install = |other: &Found| {
        other.subject() == Subject::Onboarding
            && other.project.is_none()
            && other.is_present()
            && !all.iter().filter(|reader| reader.is_same_as(other)).any(is_default_for_unrecorded)
    };
    is_default_for_unrecorded(guide) && !of_harness(all, &guide.harness).any(shows_global_install)
}

fn has_project_entry(all: &[Found], harness: &str) -> bool {
    of_harness(all, harness)
        .any(|found| found.entry().is_some() && found.project.is_some() && found.is_used())
}

/// One that has gone missing counts, since `doctor --fix` brings it back.
fn personal_entries<'a>(all: &'a [Found], harness: &'a str) -> impl Iterator<Item = &'a Found> {
    of_harness(all, harness).filter(|found| {
        found.entry().is_some()
            && found.owner == Owner::User
            && (found.is_present() || found.is_claimed())
    })
}

fn of_harness<'a>(all: &'a [Found], harness: &'a str) -> impl Iterator<Item = &'a Found> {
    all.iter().filter(move |found| found.harness == harness)
}

#[cfg(test)]
mod tests {
    use super::super::sample::{entry, guide, hooks, survey};
    use super::*;

    const MCP: &str = "game/.mcp.json";
    const AGENTS: &str = "game/AGENTS.md";
    const SKILL: &str = "game/.claude/SKILL.md";
    const SERVE: &str = "zeromind serve";

    /// The owner and the users of the first thing.
    fn attribution(found: Vec<Found>) -> (Owner, String) {
        let first = survey(found).found.remove(0);
        (first.owner, Vec::from_iter(first.users).join(","))
    }

    #[test]
    fn an_entry_that_two_harnesses_read_is_used_by_those_that_were_installed() {
        let shared = |labels| {
            vec![entry("claude", MCP, SERVE, labels), entry("copilot", MCP, SERVE, labels)]
        };
        let with = |labels, other: Found| shared(labels).into_iter().chain([other]).collect();
        for (case, found, users) in [
            ("one label", shared("copilot"), "copilot"),
            ("both labels", shared("claude,copilot"), "claude,copilot"),
            ("no label", shared(""), "claude"),
            (
                "its own entry",
                with("claude", entry("copilot", "game/.vscode/mcp.json", SERVE, "copilot")),
                "claude,copilot",
            ),
            ("its own guide", with("copilot", guide("claude", SKILL)), "claude,copilot"),
            (
                "its own hooks",
                with("copilot", hooks("claude", "game/.claude/settings.json")),
                "claude,copilot",
            ),
            ("a personal guide", with("copilot", guide("claude", SKILL).claimed()), "copilot"),
            (
                "a guide that an uninstall left",
                with("copilot", guide("claude", SKILL).in_state(State::Edited)),
                "copilot",
            ),
        ] {
            assert_eq!(attribution(found), (Owner::Team, users.into()), "{case}");
        }
    }

    #[test]
    fn a_projects_guide_is_the_teams_unless_this_users_install_wrote_it_for_them() {
        let junie = || [guide("junie", AGENTS), entry("junie", "game/.junie/mcp.json", "", "")];
        let claimed =
            || [guide("junie", AGENTS).claimed(), entry("junie", "game/.junie/mcp.json", "", "")];
        let own_entry = || entry("junie", ".junie/mcp.json", SERVE, "junie");
        let codex = |line| {
            [guide("codex", AGENTS), entry("codex", "game/.codex/config.toml", line, "codex")]
        };
        let all = |first: [Found; 2], rest: Vec<Found>| first.into_iter().chain(rest).collect();
        for (case, found, owner, users) in [
            ("from a clone", all(junie(), codex(SERVE).into()), Owner::Team, "codex"),
            ("left without an entry", all(junie(), codex("").into()), Owner::Team, ""),
            (
                "the team's own entry",
                all(junie(), codex("bunx theirs").into()),
                Owner::Team,
                "codex",
            ),
            ("personal", all(claimed(), vec![own_entry().claimed()]), Owner::User, "junie"),
            (
                "personal, with the receipt lost",
                all(junie(), vec![own_entry()]),
                Owner::User,
                "junie",
            ),
            (
                "beside an install with --global",
                all(junie(), vec![own_entry().claimed()]),
                Owner::Team,
                "",
            ),
            (
                "beside an install with --global, with the receipt lost",
                all(junie(), vec![own_entry(), guide("junie", ".junie/AGENTS.md")]),
                Owner::Team,
                "",
            ),
            (
                "personal, and then the team's too",
                all(claimed(), all(codex(SERVE), vec![own_entry().claimed()])),
                Owner::Team,
                "codex,junie",
            ),
            (
                "claimed, and uninstalled by a teammate",
                all(claimed(), codex(SERVE).into()),
                Owner::Team,
                "codex",
            ),
        ] {
            assert_eq!(attribution(found), (owner, users.into()), "{case}");
        }
    }
}
