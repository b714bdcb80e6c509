//! The checks of the guides, and of the script that wakes the agent.

use super::examiner::Examiner;
use super::fix::install_command;
use super::{Finding, Fix, RENEW_PROJECT};
use crate::receipt::Part;
use crate::survey::{Found, Owner, State};
use crate::{Scope, Subject};

impl Examiner<'_> {
    pub fn check_guides(&self) -> Vec<Finding> {
        let guides = self.found().filter(|found| found.guide().is_some());
        let mut checked: Vec<&Found> = Vec::new();
        let mut findings = Vec::new();
        for found in guides.clone() {
            // In the home folder, the project's place may be the user's too.
            if !checked.iter().any(|earlier| earlier.is_same_as(found)) {
                checked.push(found);
                findings.extend(self.check_guide(found).map(|finding| finding.about(&found.path)));
            }
        }
        let has_guide = findings.iter().any(|finding| finding.check == "guide");
        let is_set_up = self.has_entry()
            || (self.is_on_machine && self.survey.recorded_harnesses().contains(self.harness.id));
        if is_set_up && !has_guide && guides.count() > 0 {
            let scope = self.has_entry_in(Scope::Project).then_some(Scope::Project);
            let remedy = format!("`{}` adds one.", install_command(self.harness, scope));
            findings.push(
                Finding::note("guide", "the agent has no ZeroMind guide for this folder")
                    .advise(&remedy),
            );
        }
        findings
    }

    fn check_guide(&self, found: &Found) -> Option<Finding> {
        let check = if found.subject() == Subject::Waker { "waker" } else { "guide" };
        let (fix, path) = (self.fix_for_guide(found), found.path.display());
        let is_in_use = found.is_used() || (found.is_claimed() && found.owner == Owner::User);
        let names_users_copy = found.guide()?.names_users_copy();
        Some(match &found.state {
            State::Missing if self.is_missing(found) && found.is_usual_place => {
                self.repairable(check, format!("{path} is missing ZeroMind's text"), fix)
            }
            // A file that the harness loads, but with no sign of us, matters only if the team set the harness up.
            State::Unreadable(error)
                if is_in_use || (found.project.is_some() && self.has_entry_in(Scope::Project)) =>
            {
                Finding::of_error(check, error)
            }
            State::Absent | State::Missing if self.fails_to_list_guide(found) => self.repairable(
                check,
                format!("{path} does not name the guide, so the agent never reads it"),
                fix,
            ),
            State::Absent | State::Missing | State::Unreadable(_) => return None,
            _ if !is_in_use => return None,
            _ if self.only_project && names_users_copy && found.command().is_some() => {
                Finding::failed(
                    check,
                    format!("{path} teaches a program that only one machine has"),
                    &format!("Run `{}`.", install_command(self.harness, Some(Scope::Project))),
                )
            }
            State::Current => Finding::passed(check, path.to_string()),
            State::Conflicted => {
                let remedy = format!("Resolve it, or run `{} --force`.", fix.command());
                Finding::failed(check, format!("{path} has a merge conflict"), &remedy)
            }
            State::Outdated if found.owner == Owner::Team => {
                Finding::note(check, format!("{path} is from an earlier release"))
                    .advise(RENEW_PROJECT)
            }
            State::Outdated => self.repairable(check, format!("{path} is out of date"), fix),
            State::Edited => {
                Finding::note(check, format!("{path} differs from the guide that ZeroMind writes"))
                    .advise(&format!("`{} --force` replaces it.", fix.command()))
            }
        })
    }

    /// Whether this is a list of files to load that lacks a guide which the team has.
    fn fails_to_list_guide(&self, list: &Found) -> bool {
        let is_teams_guide = |guide: &Found| {
            matches!(guide.part, Part::Block(_)) && guide.owner == Owner::Team && guide.is_used()
        };
        matches!(list.part, Part::Entry(_))
            && list.project.is_some()
            && self.found().any(is_teams_guide)
    }

    /// Naming a scope moves the entry too, so it is named only if the user did.
    fn fix_for_guide(&self, found: &Found) -> Fix {
        let is_by_default = found.owner == Owner::User
            && found.subject() == Subject::Onboarding
            && found.guide().is_some_and(|guide| guide.is_in_default_scope);
        Fix { scope: Some(found.scope).filter(|_| !is_by_default), ..self.fix_for(found) }
    }
}
