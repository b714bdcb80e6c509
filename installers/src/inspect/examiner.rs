//! The order of one harness's checks, and what they share.

use super::fix::{FixTarget, install_command};
use super::git_view::GitView;
use super::{Examination, Finding, Fix};
use crate::legacy::old_skills;
use crate::plan::plugin::{self, ReasonToStay};
use crate::survey::{Found, Owner, State, Thing};
use crate::{Harness, Machine, Scope, Subject, Survey};

pub(super) struct Examiner<'a> {
    pub machine: &'a Machine,
    pub survey: &'a Survey,
    /// `None` outside a repository, or if git could not be asked.
    pub git: Option<&'a GitView>,
    pub harness: &'static Harness,
    pub only_project: bool,
    /// Whether the user has the harness. If not, only the project's files are checked.
    pub is_on_machine: bool,
    /// Whether a repair would change anything.
    pub can_repair: &'a dyn Fn(&Fix) -> bool,
}

impl<'a> Examiner<'a> {
    /// `None` for a harness that neither the user nor the project has.
    pub fn run(&self) -> Option<Examination> {
        let (findings, servers, settings) = Default::default();
        let mut report = Examination { harness: self.harness, findings, servers, settings };
        let plugin_replaces_entries = self.check_plugin(&mut report.findings);
        if !plugin_replaces_entries {
            self.check_entries(&mut report);
        }
        report.findings.extend(self.check_leftovers());
        if !plugin_replaces_entries {
            report.findings.extend(self.check_guides());
            report.findings.extend(self.check_hooks());
            report.findings.extend(self.check_safeguard());
            report.findings.extend(self.check_committed());
            let has_only_guides =
                report.findings.iter().all(|finding| ["guide", "waker"].contains(&finding.check));
            if self.is_on_machine && has_only_guides && !self.has_entry() {
                report.findings.insert(0, self.note_no_entry());
            }
        }
        report.findings.extend(self.note_old_skills());
        (self.is_on_machine || !report.findings.is_empty()).then_some(report)
    }

    /// The harness's things in the files that are being checked.
    pub fn found(&self) -> impl Iterator<Item = &'a Found> + Clone {
        self.survey.of(self.harness.id).filter(|found| {
            let is_for_clone =
                found.owner != Owner::User || self.git.is_some_and(|git| git.tracks(found));
            !matches!(found.thing, Thing::Recorded)
                && (self.is_on_machine || (found.project.is_some() && is_for_clone))
        })
    }

    /// Whether the receipt has the thing, and it ought to be there still.
    pub fn is_missing(&self, found: &Found) -> bool {
        // A teammate's uninstall removes all of a harness's files, and leaves our receipt as it was.
        let was_removed_by_team = || {
            let is_left = |other: &Found| {
                other.project.is_some()
                    && other.is_present()
                    && other.users.iter().all(|user| *user == other.harness)
            };
            found.owner == Owner::Team
                && self.harness.has_project_config()
                && !self.found().any(is_left)
        };
        matches!(found.state, State::Missing) && !self.only_project && !was_removed_by_team()
    }

    /// Whether it has an entry, or a guide that stands in for one.
    pub fn has_entry(&self) -> bool {
        let counts = |found: &Found| {
            found.entry().is_some() || found.guide().is_some_and(|guide| guide.invocation.is_some())
        };
        self.found().any(|found| counts(found) && (found.is_used() || self.is_missing(found)))
    }

    pub fn has_entry_in(&self, scope: Scope) -> bool {
        self.found().any(|found| found.entry().is_some() && found.scope == scope && found.is_used())
    }

    pub fn fix_for(&self, found: &Found) -> Fix {
        let target = FixTarget::Thing(found.subject(), found.path.clone());
        Fix { harness: self.harness, scope: Some(found.scope), target }
    }

    /// Offers `fix` in place of the finding's remedy, if it would change something.
    pub fn offer(&self, finding: Finding, fix: Fix) -> Finding {
        if (self.can_repair)(&fix) { finding.fixed_by(fix) } else { finding }
    }

    /// A failure that `fix` repairs. If that would change nothing, the remedy is the whole install.
    pub fn repairable(&self, check: &'static str, detail: impl Into<String>, fix: Fix) -> Finding {
        self.offer(Finding::failed(check, detail, &format!("Run `{}`.", fix.command())), fix)
    }

    /// Returns whether the plugin stands in for every entry, so that none is left to check.
    fn check_plugin(&self, findings: &mut Vec<Finding>) -> bool {
        let Some(enabled) = self.survey.plugin(self.harness).filter(|_| self.is_on_machine) else {
            return false;
        };
        let reason_to_stay = plugin::make_way(self.machine, self.survey, self.harness, false).err();
        let fix = Fix { harness: self.harness, scope: None, target: FixTarget::DirectInstall };
        let is_double = reason_to_stay.is_none() && (self.can_repair)(&fix);
        let reason_to_stay =
            reason_to_stay.or(self.has_entry_in(Scope::Project).then_some(ReasonToStay::Shared));
        findings.push(match reason_to_stay {
            _ if is_double => {
                let detail =
                    "enabled, but the agent is also set up without it, so ZeroMind loads twice";
                Finding::failed("plugin", detail, "").fixed_by(fix)
            }
            Some(_) if !self.has_entry() => Finding::passed("plugin", "enabled here"),
            Some(reason) => {
                Finding::note("plugin", "enabled").advise(&enabled.explain_double(reason))
            }
            None => Finding::passed("plugin", "provides the server, the guide and the hooks"),
        });
        reason_to_stay.is_none()
    }

    /// What the TypeScript package left wrong, once for each kind.
    fn check_leftovers(&self) -> Vec<Finding> {
        let (mut findings, mut seen) = (Vec::new(), Vec::new());
        for found in self.found().filter(|found| found.is_present()) {
            if let Thing::Leftover(repair) = &found.thing
                && !seen.contains(&repair.summary)
            {
                seen.push(repair.summary);
                let target = FixTarget::Leftover {
                    path: found.path.clone(),
                    needs_entry: !self.has_entry(),
                };
                let detail = format!("{}: {}", found.path.display(), repair.summary);
                let fix = Fix { target, ..self.fix_for(found) };
                findings.push(self.repairable("leftover", detail, fix).about(&found.path));
            }
        }
        findings
    }

    fn note_old_skills(&self) -> Vec<Finding> {
        let is_in_use =
            |found: &&Found| found.is_usual_place && (self.is_on_machine || found.is_used());
        let mut folders: Vec<_> =
            self.found().filter(is_in_use).flat_map(|found| old_skills(&found.path)).collect();
        folders.sort();
        folders.dedup();
        let note = |folder: &std::path::PathBuf| {
            let detail = format!(
                "{}: a skill from the earlier TypeScript version of ZeroMind, with outdated tool names",
                folder.display()
            );
            let remedy = "Delete this folder, after saving anything that you added to it.";
            Finding::note("leftover", detail).advise(remedy).about(folder)
        };
        folders.iter().map(note).collect()
    }

    fn check_safeguard(&self) -> Option<Finding> {
        let marker = self.found().find(|found| found.subject() == Subject::Safeguard)?;
        let is_needed = matches!(marker.thing, Thing::Safeguard { is_for_our_entry: true })
            && self.has_entry_in(Scope::User);
        let detail = format!(
            "without {}, the agent will stop asking before shell commands",
            marker.path.display()
        );
        (is_needed && !marker.is_present())
            .then(|| self.repairable("safety", detail, self.fix_for(marker)).about(&marker.path))
    }

    fn note_no_entry(&self) -> Finding {
        let remedy = format!("`{}` sets it up.", install_command(self.harness, None));
        let is_recorded = self.survey.recorded_harnesses().contains(self.harness.id);
        match (is_recorded, self.harness.configs.is_empty()) {
            (true, true) => Finding::note(
                "entry",
                "not found in the config files that ZeroMind checks for this folder",
            ),
            (true, false) => Finding::note("entry", "set up elsewhere, not here").advise(&remedy),
            (false, _) => Finding::note("entry", "not set up").advise(&remedy),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inspect::Status;
    use crate::launch::PACKAGE;
    use crate::survey::sample::{entry, guide, hooks, machine, survey};

    /// The checks that fail, and the number of entries that may be started.
    fn outcome(found: Vec<Found>, only_project: bool) -> (Vec<&'static str>, usize) {
        let (machine, survey, harness) =
            (&machine(), &survey(found), Harness::find("claude").unwrap());
        let examiner = Examiner {
            machine,
            survey,
            git: None,
            harness,
            only_project,
            is_on_machine: !only_project,
            can_repair: &|_| true,
        };
        let Examination { findings, servers, .. } = examiner.run().unwrap();
        let failures = findings.iter().filter(|finding| finding.status == Status::Failed);
        (failures.map(|finding| finding.check).collect(), servers.len())
    }

    #[test]
    fn a_projects_entry_fails_if_a_teammate_cannot_start_it_and_starts_only_if_it_is_ours() {
        for (line, failures, starts) in [
            ("npx -y PACKAGE@1 serve", &[][..], true),
            ("zeromind serve --local", &[], true),
            ("bunx PACKAGE serve", &[], false),
            ("npx -y PACKAGE@npm:another serve", &[], false),
            ("cmd /c npx -y PACKAGE serve", &["command"], false),
            ("~/bin/zeromind serve", &["command"], false),
            ("${HOME}/bin/zeromind serve", &["command"], false),
            ("npx -y PACKAGE@stable serve", &["command"], false),
            ("npx -y", &["command"], false),
            ("node /home/ann/start.js", &["variable"], false),
        ] {
            let found = || {
                vec![entry("claude", "game/.mcp.json", &line.replace("PACKAGE", PACKAGE), "claude")]
            };
            assert_eq!(outcome(found(), true), (failures.into(), 0), "{line}");
            assert_eq!(outcome(found(), false), (failures.into(), starts.into()), "{line}");
        }
    }

    #[test]
    fn what_is_gone_fails_unless_a_teammate_removed_all_of_it() {
        let gone = || entry("claude", "game/.mcp.json", "", "").claimed().in_state(State::Missing);
        let skill = |state| Found {
            is_recorded_as_shared: true,
            ..guide("claude", "game/SKILL.md").claimed().in_state(state)
        };
        for (case, found, only_project, failures) in [
            ("the entry", vec![gone(), skill(State::Current)], false, &["entry"][..]),
            ("everything", vec![gone(), skill(State::Missing)], false, &[]),
            (
                "the entry, in a clone",
                vec![gone(), hooks("claude", "game/settings.json")],
                true,
                &["entry"],
            ),
        ] {
            assert_eq!(outcome(found, only_project).0, failures, "{case}");
        }
    }
}
