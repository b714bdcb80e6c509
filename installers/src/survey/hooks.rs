//! A harness's hooks, and the host that its sandbox allows for them.

use super::surveyor::{Place, Surveyor};
use super::{Found, FoundHooks, Owner, State, Thing};
use crate::change::groups;
use crate::error::At;
use crate::harness::{HookCommand, HookFile};
use crate::receipt::{Entry, Hooks, Part, Receipt};
use crate::{Launch, Scope, files};

impl Surveyor<'_> {
    pub(super) fn hooks(&self, scope: Scope) -> Vec<Found> {
        let Some(file) = self.harness.hooks else { return Vec::new() };
        let mut found = Vec::new();
        for path in file.files.in_scope(self.machine, scope) {
            let place = self.open(&path, scope);
            // Only the events of these count.
            let events = file.groups(
                self.machine.env.os,
                scope,
                &Launch::shared(self.machine, self.harness.id, false),
            );
            let hooks = self.hooks_in(&place, file, &events);
            let hosts = self.hosts_in(&place, file, &hooks, &events);
            found.push(hooks);
            found.extend(hosts);
        }
        found
    }

    fn hooks_in(&self, place: &Place, file: &HookFile, events: &[Entry]) -> Found {
        let part = Part::Hooks(Hooks { groups: events.into(), program: None });
        let mut found = self.at(place, part, Thing::Hooks(FoundHooks::default()));
        let Some(text) = place.text() else { return found };
        if let Err(error) = file.format.get(text, &[]).at(&place.path) {
            found.mark_unreadable(place, error);
            if found.claim.is_none() && !text.lines().any(HookCommand::is_run_by) {
                found.owner = Owner::Handwritten;
            }
            return found;
        }
        let recorded = match found.claim.as_ref().map(|claim| &claim.part) {
            Some(Part::Hooks(hooks)) => hooks.groups.clone(),
            _ => Vec::new(),
        };
        let (mut hooks, mut is_present, mut is_edited) = (FoundHooks::default(), false, false);
        for event in events.iter().filter(|_| place.mentions_us() || !recorded.is_empty()) {
            let commands = groups::commands_beside(text, event);
            let ours: Vec<_> =
                commands.iter().filter_map(|line| HookCommand::parse(line)).collect();
            let written = recorded.iter().find(|group| groups::list(group) == groups::list(event));
            // Only the receipt knows a hook whose program the user has renamed.
            let has_ours = !ours.is_empty()
                || written.is_some_and(|group| {
                    commands.iter().any(|line| line == groups::command(group))
                });
            if written.is_some() && !has_ours {
                let has_users_version = commands.iter().any(|line| HookCommand::is_run_by(line));
                is_edited |= has_users_version;
                hooks.lacks_event |= !has_users_version;
            }
            is_present |= has_ours;
            hooks.commands.extend(ours);
        }
        if is_present || is_edited {
            found.state = if is_edited { State::Edited } else { State::Current };
        }
        let is_missing = |hook: &HookCommand| !self.has_program(found.scope, &hook.program, None);
        hooks.lacks_program = self.is_thorough && hooks.commands.iter().any(is_missing);
        Found { thing: Thing::Hooks(hooks), ..found }
    }

    /// Every host that the sandbox allows. Ours are those that the receipt has, and the one that came
    /// with a project's hooks.
    fn hosts_in(
        &self,
        place: &Place,
        file: &HookFile,
        hooks: &Found,
        events: &[Entry],
    ) -> Vec<Found> {
        let Thing::Hooks(FoundHooks { commands, .. }) = &hooks.thing else { return Vec::new() };
        let hosted = commands.iter().filter(|hook| !hook.is_local && hooks.project.is_some());
        let for_hooks: Vec<_> =
            hosted.filter_map(|hook| file.allowed_host(hook.issuer.as_deref())).collect();
        let host = |entry: Entry| {
            let came_with_hooks =
                for_hooks.contains(&entry) && !self.was_listed_before_hooks(place, &entry, events);
            let found = self.at(place, Part::Entry(entry), Thing::SandboxHost);
            let owner = if found.claim.is_some() || came_with_hooks {
                found.owner
            } else {
                Owner::Handwritten
            };
            Found { state: State::Current, owner, ..found }
        };
        let listed = file.listed_hosts(place.text().unwrap_or_default()).into_iter();
        listed.map(host).collect()
    }

    /// Whether the file had the host, and no hooks of ours, before this user's install.
    fn was_listed_before_hooks(&self, place: &Place, host: &Entry, events: &[Entry]) -> bool {
        let record = self.snapshot.receipt.files.get(&place.real_path);
        let Some(backup) = record.and_then(|record| record.original.as_ref()) else { return false };
        let original =
            files::text_or_empty(&Receipt::backups(&self.machine.config_dir).join(backup));
        host.format.get(&original, &host.at).is_ok_and(|found| found.value.is_some())
            && groups::found(&original, events).is_empty()
    }
}
