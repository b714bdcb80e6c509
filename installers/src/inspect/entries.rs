//! The checks of a config: that it is valid, and that our entry in it can start on this machine.

use zeromind_common::Os;

use super::examiner::Examiner;
use super::fix::install_command;
use super::{Examination, Finding, Startable, Status};
use crate::harness::OffSwitch;
use crate::harness::shape::{EntryKind, disabling_key};
use crate::launch::{NPX, SERVER};
use crate::survey::{Found, Owner, ServerEntry, State, Thing};
use crate::{Launch, Scope, Subject};

impl Examiner<'_> {
    pub fn check_entries(&self, report: &mut Examination) {
        let main = self.survey.main_entries(self.harness, |_| true);
        let mut vacant = Vec::new();
        for (found, entry) in self.found().filter_map(|found| Some((found, found.entry()?))) {
            let first = report.findings.len();
            if !main.iter().any(|main| std::ptr::eq(*main, found)) {
                // A second server is the user's affair, but in a project it has to work for teammates.
                if found.scope == Scope::Project && found.is_used() && entry.off_switch.is_none() {
                    self.check_for_teammates(found, entry, report);
                }
            } else if let State::Unreadable(error) = &found.state {
                if !self.awaits_repair(found) && self.concerns_us(found) {
                    report.findings.push(Finding::of_error("config", error));
                }
            } else if found.is_used() || self.is_missing(found) {
                self.check_entry(found, entry, report);
            } else if found.scope == Scope::User {
                vacant.push(found);
            }
            for finding in &mut report.findings[first..] {
                finding.path.get_or_insert_with(|| found.path.clone());
            }
        }
        report.findings.extend(self.note_coverage(&vacant));
    }

    /// What is wrong with such a file is told as a leftover.
    fn awaits_repair(&self, entry: &Found) -> bool {
        let is_leftover = |found: &&Found| matches!(found.thing, Thing::Leftover(_));
        self.found().filter(is_leftover).any(|found| found.is_present() && found.path == entry.path)
    }

    /// Whether a config that cannot be read may hold an entry of ours. A file that several
    /// harnesses read is reported for those that use it, or else for the first.
    fn concerns_us(&self, config: &Found) -> bool {
        if config.owner != Owner::Handwritten {
            return config.is_used();
        }
        let is_first = || {
            self.survey
                .found
                .iter()
                .find(|other| other.is_same_as(config))
                .is_some_and(|first| first.harness == config.harness)
        };
        let has_guide = || {
            let guides = self.found().filter(|found| found.subject() == Subject::Onboarding);
            let mut usual = guides.filter(|guide| guide.is_usual_place);
            usual.any(|guide| guide.project.is_some() && guide.is_present())
        };
        config.scope == Scope::Project && ((self.only_project && is_first()) || has_guide())
    }

    fn check_entry(&self, found: &Found, entry: &ServerEntry, report: &mut Examination) {
        report.findings.push(Finding::passed("config", found.path.display().to_string()));
        if !found.is_present() {
            return report.findings.push(self.repairable(
                "entry",
                "it has been removed",
                self.fix_for(found),
            ));
        }
        let counts = |switch: &&OffSwitch| {
            self.is_on_machine || switch.file.starts_with(&self.machine.project)
        };
        if let Some(OffSwitch { file, setting }) = entry.off_switch.as_ref().filter(counts) {
            let detail = format!("it is switched off by `{setting}` in {}", file.display());
            let remedy = "Switch it on in the agent, or in that file.";
            return report.findings.push(Finding::failed("entry", detail, remedy).about(file));
        }
        if entry.launch.is_none() && self.awaits_repair(found) {
            return;
        }
        let first = report.findings.len();
        report.findings.push(self.check_form(found, entry));
        if found.scope == Scope::Project {
            self.check_for_teammates(found, entry, report);
        }
        let has_bad_command = report.findings[first..]
            .iter()
            .any(|finding| finding.check == "command" && finding.status == Status::Failed);
        match &entry.launch {
            Some(launch) if self.is_on_machine && !has_bad_command => {
                self.check_command(found, entry, launch, report)
            }
            Some(launch) if entry.kind == Some(EntryKind::Managed) && !has_bad_command => {
                report.findings.push(Finding::passed("command", &launch.command));
            }
            _ => {}
        }
    }

    fn check_form(&self, found: &Found, entry: &ServerEntry) -> Finding {
        let is_remote = matches!(entry.kind, Some(EntryKind::Remote | EntryKind::OldRemote(_)));
        let Some(launch) = &entry.launch else {
            if found.claim.is_none() && (is_remote || found.scope == Scope::User) {
                let detail = "not checked: it is a remote server, or in a format that ZeroMind does not recognise";
                return Finding::note("entry", detail);
            }
            let fix = self.fix_for(found);
            let remedy = format!("`{} --force` replaces it.", fix.command());
            return self.offer(
                Finding::failed("entry", "it has no command that can be started", &remedy),
                fix,
            );
        };
        if let Some((key, needed)) =
            entry.value.as_ref().and_then(|value| entry.site.config.wrong_transport(value))
        {
            let detail = format!("it has a command, but its `{key}` is not \"{needed}\"");
            return self.offer(
                Finding::failed("entry", detail, "Correct the entry."),
                self.fix_for(found),
            );
        }
        match self.count_listings(found, entry, launch) {
            ..=1 => Finding::passed("entry", "listed once"),
            times => Finding::failed(
                "entry",
                format!("listed {times} times, so the agent gets each tool more than once"),
                "Keep the entry named `zeromind` in this file, and remove the others.",
            ),
        }
    }

    /// How many entries of the same list start ZeroMind on the same service, this one included.
    fn count_listings(&self, found: &Found, entry: &ServerEntry, launch: &Launch) -> usize {
        let is_twin = |other: &&Found| {
            other.entry().is_some_and(|twin| {
                other.path == found.path
                    && twin.at != entry.at
                    && twin.at.split_last().map(|at| at.1) == entry.at.split_last().map(|at| at.1)
                    && twin.value.as_ref().and_then(disabling_key).is_none()
                    && twin.launch.as_ref().is_some_and(|other| other.choices() == launch.choices())
            })
        };
        1 + self.found().filter(is_twin).count()
    }

    fn check_command(
        &self,
        found: &Found,
        entry: &ServerEntry,
        launch: &Launch,
        report: &mut Examination,
    ) {
        // A command of the user's own is neither replaced nor quoted.
        let repair = (entry.kind == Some(EntryKind::Managed)).then(|| self.fix_for(found));
        let force = if repair.is_some() { "" } else { " --force" };
        let reinstall = format!(
            "`{}{force}` replaces the command with ZeroMind's.",
            self.fix_for(found).command()
        );
        if launch.has_placeholder() {
            let detail = "not checked: it has a placeholder that only the agent can expand";
            return report.findings.push(Finding::note("command", detail));
        }
        if let Some(failure) = self.find_fault_in_command(entry, &reinstall) {
            return report.findings.push(match repair {
                Some(repair) => self.offer(failure, repair),
                None => failure,
            });
        }
        match (&repair, found.scope) {
            (Some(_), _) => report.findings.push(Finding::passed("command", &launch.command)),
            (None, Scope::User) => {
                report.findings.push(Finding::passed("command", "a command of your own"))
            }
            (None, Scope::Project) => {}
        }
        match self.survey.check_trust(self.machine, found) {
            Ok(()) if entry.has_only_projects_program => report.findings.push(Finding::note(
                "handshake",
                format!("not started: the only `{}` on PATH is the project's own", launch.command),
            )),
            Ok(()) => {
                let (path, position) = (found.path.clone(), report.findings.len());
                report.servers.push(Startable {
                    launch: launch.clone(),
                    scope: found.scope,
                    path,
                    repair,
                    position,
                });
            }
            Err(doubt) => {
                let finding = Finding::note("handshake", format!("not started: {doubt}"));
                report
                    .findings
                    .push(finding.advise("Read the entry before you let the agent trust it."));
            }
        }
    }

    fn find_fault_in_command(&self, entry: &ServerEntry, reinstall: &str) -> Option<Finding> {
        let (config, os) = (entry.site.config, self.machine.env.os);
        let failed =
            |detail: String, remedy: &str| Some(Finding::failed("command", detail, remedy));
        let spelled = config.spelled_launch(entry.value.as_ref()?)?;
        let is_managed = entry.kind == Some(EntryKind::Managed);
        if is_managed && !config.expansion.can_start(os, &spelled.command) {
            return failed(
                "this agent cannot start a path that is spelled this way".into(),
                reinstall,
            );
        }
        let program = entry.missing_program.as_deref()?;
        let named = if is_managed { program } else { "the entry's command" };
        if program == NPX[0] {
            let remedy = format!(
                "Install Node.js, or run `{}` for an entry that needs none.",
                install_command(self.harness, None)
            );
            failed("npx is not on PATH".into(), &remedy)
        } else if program == SERVER {
            failed(
                "zeromind is not on PATH".into(),
                "Install ZeroMind so that it is on PATH, as the entry expects.",
            )
        } else if is_for_another_system(program, os) {
            failed(format!("{named} is for another operating system"), reinstall)
        } else {
            failed(format!("{named} is missing, or is not a program"), reinstall)
        }
    }

    /// Notes an entry in both scopes, and a config of the user's that has appeared since the install.
    fn note_coverage(&self, vacant: &[&Found]) -> Vec<Finding> {
        if !self.has_entry_in(Scope::User) {
            return Vec::new();
        }
        let both = "both your config and the project's have a ZeroMind entry. That is fine: the agent uses only one, usually the project's";
        let both = self.has_entry_in(Scope::Project).then(|| Finding::note("entry", both));
        let remedy = format!("`{}` adds it.", install_command(self.harness, None));
        let none_in = |found: &&Found| {
            Finding::note("entry", format!("none in {}", found.path.display()))
                .advise(&remedy)
                .about(&found.path)
        };
        both.into_iter().chain(vacant.iter().map(none_in)).collect()
    }
}

fn is_for_another_system(program: &str, os: Os) -> bool {
    match os {
        Os::Windows => program.starts_with('/'),
        _ => program == "cmd" || matches!(program.as_bytes(), [_, b':', b'\\' | b'/', ..]),
    }
}
