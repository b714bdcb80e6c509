//! The checks that the team's files reach a teammate.

use super::Finding;
use super::examiner::Examiner;
use super::fix::install_command;
use super::git_view::{Delivery, files_behind};
use super::paths::own_program;
use crate::survey::{Found, Owner, State};
use crate::{Scope, Subject};

impl Examiner<'_> {
    pub fn check_committed(&self) -> Vec<Finding> {
        let teams =
            self.found().filter(|found| found.project.is_some() && found.owner != Owner::User);
        let mut findings: Vec<Finding> = Vec::new();
        for found in teams.filter(|found| found.is_used() && found.check_readable().is_ok()) {
            let is_reported =
                findings.iter().any(|finding| finding.path.as_ref() == Some(&found.path));
            let is_ours = found.owner == Owner::Team || found.entry().is_some();
            findings.extend(self.check_delivery(found).filter(|_| is_ours && !is_reported));
        }
        findings.extend(self.check_entry_came_too());
        findings
    }

    fn check_delivery(&self, found: &Found) -> Option<Finding> {
        let files = files_behind(self.machine, found);
        let delivery = self.git?.delivery(found, &files);
        let (fault, remedy) = match delivery {
            Delivery::Committed => return None,
            Delivery::Ignored => (
                "is ignored by git",
                "Take it out of .gitignore, or add it with `git add --force`.",
            ),
            Delivery::NotAdded => ("is not committed", "Add it with `git add`, and commit."),
            Delivery::Changed => (
                "has changes to the entry that are not committed",
                "Add it with `git add`, and commit.",
            ),
            Delivery::ThroughLink => (
                "is reached through a symbolic link, which a clone on Windows has as a text file",
                "Replace the link with a copy of what it leads to.",
            ),
            Delivery::InsideLink => (
                "is a symbolic link in git, and ZeroMind's text was added to the link's target",
                "Restore the link with git, and run the install again.",
            ),
        };
        let names_program =
            found.launch().is_some_and(|launch| own_program(self.machine, launch).is_some());
        let program = if names_program && delivery != Delivery::Changed {
            ", or the program that it names,"
        } else {
            ""
        };
        let detail = format!(
            "{}{program} {fault}",
            found.text_link.as_ref().unwrap_or(&found.path).display()
        );
        // Without a guide or hooks, the server still starts. A guide that teaches our command line is the entry.
        let starts_us = found.entry().is_some() || found.command().is_some();
        let finding = match starts_us || delivery == Delivery::InsideLink {
            true => self.for_teammates_only(Finding::failed("git", detail, remedy)),
            false => Finding::note("git", detail).advise(remedy),
        };
        Some(finding.about(&found.path))
    }

    /// A clone can have a harness's guide or hooks, and lack the entry that was never committed.
    fn check_entry_came_too(&self) -> Option<Finding> {
        let config =
            self.found().find(|found| found.entry().is_some() && found.project.is_some())?;
        let is_installed = |found: &&Found| {
            found.owner == Owner::Team && matches!(found.state, State::Current | State::Outdated)
        };
        let mut installed = self.found().filter(is_installed).filter(|found| found.is_usual_place);
        let has_hooks = installed
            .clone()
            .any(|found| matches!(found.subject(), Subject::Hooks | Subject::Waker));
        let is_ignored = self.git.is_some_and(|git| git.ignores(config));
        let has_unused_guide =
            installed.any(|found| found.subject() == Subject::Onboarding && found.users.is_empty());
        let is_lacking = !self.has_entry_in(Scope::Project)
            && matches!(config.state, State::Absent | State::Missing);
        if !self.only_project || !is_lacking || !(has_hooks || (has_unused_guide && is_ignored)) {
            return None;
        }
        let cause = if is_ignored { ", which git ignores" } else { "" };
        let detail = format!(
            "the project has this agent's other files, but no entry in {}{cause}",
            config.path.display()
        );
        let remedy = format!(
            "Run `{}`, and commit that file.",
            install_command(self.harness, Some(Scope::Project))
        );
        Some(Finding::failed("entry", detail, &remedy).about(&config.path))
    }
}
