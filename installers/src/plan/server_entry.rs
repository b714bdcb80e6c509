//! The entry for one config: its command, and what it keeps of the entry that is there.

use std::path::PathBuf;

use serde_json::Value;

use super::install::Install;
use super::proposal::Proposal;
use super::remarks;
use crate::change::{Intent, Request};
use crate::edit::Step;
use crate::error::{At, Cause};
use crate::harness::shape::EntryKind;
use crate::launch::{FOLDER_VARIABLES, IDE_NAME, SERVICE_VARIABLES, shared_words};
use crate::receipt::{Entry, Part};
use crate::survey::{Found, ServerEntry, Thing};
use crate::{Error, Launch, Scope};

pub(super) struct EntryProposal {
    pub proposal: Proposal,
    pub scope: Scope,
    /// What the harness will start.
    pub launch: Option<Launch>,
    /// False for an entry of the team's own, which stays as it is.
    pub is_written: bool,
    pub is_switched_off: bool,
    /// The entry by itself, for the user to paste if its file cannot be written.
    pub snippet: Option<(PathBuf, String)>,
}

impl EntryProposal {
    fn new(scope: Scope, proposal: Proposal, launch: Option<Launch>) -> Self {
        Self { proposal, scope, launch, is_written: true, is_switched_off: false, snippet: None }
    }
}

impl<'a> Install<'a> {
    /// The entry to write or update in each config.
    pub fn targets(&self) -> Vec<&'a Found> {
        // An entry that the user pointed at another stack or service is a second server.
        let asked = Launch::shared(self.machine, self.harness.id, self.options.is_local(None));
        let suits =
            |other: &Launch| other.choices().is_empty() || other.choices() == asked.choices();
        let is_in_scope = |found: &&Found| {
            found.entry().is_some_and(|entry| {
                entry.site.config.files.scope_for(self.options.scope) == found.scope
            })
        };
        self.survey.main_entries(self.harness, suits).into_iter().filter(is_in_scope).collect()
    }

    pub fn entries(&self) -> Vec<EntryProposal> {
        let or_problem = |scope, entry: Result<EntryProposal, Error>| {
            entry.unwrap_or_else(|problem| {
                EntryProposal::new(scope, Proposal::of(Err(problem)), None)
            })
        };
        if self.harness.configs.is_empty() {
            return vec![or_problem(Scope::User, self.without_config())];
        }
        let propose =
            |found: &Found| Some(or_problem(found.scope, self.entry(found, found.entry()?)));
        self.targets().into_iter().filter_map(propose).collect()
    }

    /// The command for a guide to teach, or for the user to paste.
    fn without_config(&self) -> Result<EntryProposal, Error> {
        let local = self.options.is_local(self.survey.is_taught_local(self.harness));
        let launch =
            self.harness.personal_launch(self.machine, self.program.path(), local, None)?;
        Ok(EntryProposal::new(
            Scope::User,
            Proposal::default(),
            Some(self.options.additions.added_to(launch)),
        ))
    }

    fn entry(&self, found: &Found, entry: &ServerEntry) -> Result<EntryProposal, Error> {
        entry.obstacle.clone().map_or(found.check_readable(), Err)?;
        if entry.kind == Some(EntryKind::TeamsOwn) && !self.options.force {
            return self.keep_teams_own(found, entry);
        }
        let (options, config, path) = (self.options, entry.site.config, &found.path);
        let existing = self.precedent(found, entry)?;

        // The receipt gets the bare command, and the file the one with the user's additions.
        let bare = self.launch_from_shell(found, existing.as_ref())?;
        let network = options.additions.network(self.machine, found.scope, entry.launch.as_ref());
        let mut whole = options.additions.added_to(bare.clone());
        whole.env.extend(network.iter().cloned());
        let with_kept = |launch| self.with_kept_variables(found, existing.as_ref(), launch);
        // What an entry has already is in the harness's own spelling, and is not escaped again.
        let spell = |launch| config.expansion.protect(self.machine, launch).map(with_kept).at(path);
        let (recorded, written, launch) = (spell(&bare)?, spell(&whole)?, with_kept(whole));

        let at = &entry.at;
        let as_entry = |launch: &Launch| named_as(at, (config.entry)(launch));
        let snippet = config.format.set("", at, &as_entry(&written.redacted())).at(path)?;
        let part = Part::Entry(Entry::new(config.format, at.clone(), as_entry(&recorded)));
        let intent = Intent::Put { text: config.skeleton.into(), force: options.force };
        let request =
            Request { whole_entry: Some(as_entry(&written)), ..found.write(part, intent)? };

        let mut proposal =
            if found.scope == Scope::User { self.safeguard() } else { Proposal::default() };
        proposal.requests.push(Ok(request));
        proposal.remarks = remarks::on_state(found);
        if !network.is_empty() {
            let names: Vec<_> = network.into_iter().map(|(name, _)| name).collect();
            proposal.remarks.push(format!("The entry gets {} from your shell.", names.join(", ")));
        }
        proposal.remarks.extend(match &existing {
            Some(existing) => remarks::on_kept_service(self.machine, existing, &launch),
            None => remarks::on_new_service(
                found.scope,
                self.installed_launch(other_scope(found.scope)),
                &launch,
            ),
        });
        if self.options.changes_command() {
            let others = self.other_users_of(found).into_iter();
            proposal
                .remarks_on_change
                .extend(others.map(|other| remarks::on_other_user(other, path)));
        }
        if found.scope == Scope::Project {
            proposal.remarks.extend(remarks::on_shared_variables(existing.as_ref(), &launch, path));
        }
        Ok(EntryProposal {
            is_switched_off: entry.off_switch.is_some(),
            snippet: Some((path.clone(), snippet)),
            ..EntryProposal::new(found.scope, proposal, Some(launch))
        })
    }

    /// The guides and hooks still go with such an entry, unless a change to the entry was asked for.
    fn keep_teams_own(&self, found: &Found, entry: &ServerEntry) -> Result<EntryProposal, Error> {
        let asked = Launch::shared(self.machine, self.harness.id, self.options.is_local(None));
        let changes_service = self.options.service.is_some()
            && entry.launch.as_ref().is_some_and(|launch| launch.choices() != asked.choices());
        if changes_service
            || self.options.launcher.is_some()
            || self.options.additions.are_asked_for()
        {
            return Err(Cause::TeamsOwnCommand.at(&found.path));
        }
        let proposal = Proposal::of_remark(remarks::on_teams_own(found));
        Ok(EntryProposal {
            is_written: false,
            ..EntryProposal::new(found.scope, proposal, entry.launch.clone())
        })
    }

    fn launch_from_shell(&self, found: &Found, existing: Option<&Launch>) -> Result<Launch, Error> {
        let (machine, local) =
            (self.machine, self.options.is_local(existing.map(Launch::is_local)));
        if found.scope == Scope::User {
            return self.harness.personal_launch(
                machine,
                self.program.path(),
                local,
                Some(&found.path),
            );
        }
        let words =
            shared_words(self.options.launcher, false, existing.and_then(Launch::parse).as_ref());
        Ok(Launch::shared_by(&words, machine, self.harness.id, local))
    }

    /// The command whose choices carry over: that of the entry, of the harness's other configs, of
    /// the entry that was removed from this file, or of the TypeScript package's remote entry.
    fn precedent(&self, found: &Found, entry: &ServerEntry) -> Result<Option<Launch>, Error> {
        let elsewhere = self.installed_launch(found.scope).or(entry.recorded.as_ref());
        // The other config may be one that it shares, with another harness's label.
        let relabelled = elsewhere.map(|launch| launch.clone().labelled([self.harness.id]));
        if let Some(launch) = entry.launch.clone().or(relabelled) {
            return Ok(Some(launch));
        }
        let in_leftover = |leftover: &'a Found| match &leftover.thing {
            Thing::Leftover(repair) if found.scope == Scope::User => repair.issuer.as_ref(),
            _ => None,
        };
        let issuer = match &entry.kind {
            Some(EntryKind::OldRemote(issuer)) => Some(issuer),
            _ => self.found().find_map(in_leftover),
        };
        issuer.map(|issuer| Ok(self.launch_from_shell(found, None)?.on_service(issuer))).transpose()
    }

    /// An entry under a name of the user's may be a second server, on another service, so it does not count.
    fn installed_launch(&self, scope: Scope) -> Option<&'a Launch> {
        let is_managed = |found: &Found| {
            found.entry().is_some_and(|entry| entry.kind == Some(EntryKind::Managed))
        };
        let usual = self
            .found()
            .filter(|found| found.scope == scope && found.is_usual_place && is_managed(found));
        usual.filter_map(Found::launch).find(|launch| launch.has_install_marks())
    }

    /// An install changes only what was asked for, so these variables stay as `existing` has them, set or unset.
    fn with_kept_variables(
        &self,
        found: &Found,
        existing: Option<&Launch>,
        launch: Launch,
    ) -> Launch {
        let Some((existing, entry)) = existing.zip(found.entry()) else { return launch };
        let mut names = Vec::new();
        if self.options.service.is_none() {
            names.extend(SERVICE_VARIABLES);
        }
        if existing.has_install_marks() && existing.parse().is_some() {
            names.push(IDE_NAME);
        }
        // What a project's file says of folders never becomes ours, since anyone may have written it.
        if found.scope == Scope::User {
            names.extend(FOLDER_VARIABLES);
            let harness_folders = entry.site.config.dropped_folders.iter();
            names.extend(harness_folders.filter(|name| existing.env.contains_key(**name)));
        }
        let launch = launch.with_variables_of(existing, &names);
        match self.sharers_of(found) {
            others if others.is_empty() => launch,
            others => launch.labelled(others.into_iter().chain([self.harness.id])),
        }
    }

    /// The other harnesses that a project's entry is for. Its label lists them, so that a teammate,
    /// who has no receipt, can tell.
    fn sharers_of<'f>(&self, found: &'f Found) -> Vec<&'f str> {
        let Some(launch) = found.launch().filter(|_| found.scope == Scope::Project) else {
            return Vec::new();
        };
        let reads_it =
            |harness: &&str| self.survey.of(harness).any(|other| other.is_same_as(found));
        let mut sharers: Vec<_> = launch.labels().filter(reads_it).collect();
        if sharers.is_empty() {
            sharers.extend(found.users.iter().map(String::as_str));
        }
        sharers.retain(|harness| *harness != self.harness.id);
        sharers
    }
}

fn other_scope(scope: Scope) -> Scope {
    if scope == Scope::User { Scope::Project } else { Scope::User }
}

/// An entry that holds its own name has the one under which it was found.
fn named_as(at: &[Step], mut entry: Value) -> Value {
    match (entry.get_mut("name"), at.last()) {
        (Some(name), Some(Step::Key(key))) => *name = key.as_str().into(),
        (Some(name), Some(Step::Item(fields))) => *name = fields["name"].clone(),
        _ => {}
    }
    entry
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::{PACKAGE, Pin};
    use crate::survey::sample::{entry, machine, survey};
    use crate::{Harness, Options, Service};

    #[test]
    fn a_projects_entry_keeps_its_choices_and_names_everyone_that_it_is_for() {
        let (local, kept, refused) = (Some(Service::Local), "kept", "refused");
        for (line, labels, service, expected) in [
            ("", "", None, "npx -y CURRENT serve for copilot"),
            (
                "npx -y PACKAGE@^1 serve --local",
                "copilot",
                None,
                "npx -y PACKAGE@^1 serve --local for copilot",
            ),
            ("zeromind serve", "claude", local, "zeromind serve --local for claude,copilot"),
            ("zeromind serve", "", None, "zeromind serve for claude,copilot"),
            ("bunx PACKAGE serve", "copilot", None, kept),
            ("bunx PACKAGE serve --local", "copilot", local, kept),
            ("bunx PACKAGE serve", "copilot", local, refused),
        ] {
            let spelled = |text: &str| {
                text.replace("CURRENT", &Pin::this_release().package()).replace("PACKAGE", PACKAGE)
            };
            let survey = survey(
                ["claude", "copilot"]
                    .map(|id| entry(id, "game/.mcp.json", &spelled(line), labels))
                    .into(),
            );
            let (machine, options) =
                (machine(), Options { scope: Some(Scope::Project), service, ..Options::default() });
            let proposed =
                Install::new(&machine, &survey, Harness::find("copilot").unwrap(), options)
                    .entries()
                    .remove(0);
            let outcome = match proposed.launch {
                Some(Launch { command, args, env }) if proposed.is_written => {
                    format!("{command} {} for {}", args.join(" "), env[IDE_NAME])
                }
                Some(_) => kept.into(),
                None => refused.into(),
            };
            assert_eq!(outcome, spelled(expected), "{line}");
        }
    }
}
