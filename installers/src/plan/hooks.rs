//! The plan for hooks, and for the host that a sandboxed `zeromind` has to reach.

use std::path::Path;

use zeromind_common::HOSTED_ISSUER;

use super::{Effect, Intent, Options, Plan, Planner, Request, groups};
use crate::edit::Step;
use crate::harness::HookFile;
use crate::launch::ISSUER;
use crate::locate::keys;
use crate::receipt::{Entry, Hooks, Part};
use crate::{Harness, Launch, Scope, Subject};

impl Planner<'_> {
    /// Adds hooks if they are asked for. Otherwise those that we wrote follow the entry.
    pub(super) fn hooks(&mut self, plan: &mut Plan, harness: &Harness, options: Options) {
        let Some(launch) = plan.launches.first().cloned() else { return };
        if options.hooks && !harness.has_hooks() {
            plan.remark(format!("ZeroMind has no hooks for {}.", harness.name));
        }
        let Some(file) = harness.hooks else { return };
        let (scope, paths) = file.files.locate(self.machine, options.scope);
        for path in paths {
            let groups = file.groups(self.machine.env.os, scope, &launch);
            let is_recorded =
                self.parts_in(harness, &path).iter().any(|it| matches!(it, Part::Hooks(_)));
            if !options.hooks
                && !is_recorded
                && groups::found(&self.text(&path), &groups).is_empty()
            {
                continue;
            }
            let program = (scope == Scope::User).then(|| launch.command.as_str().into());
            let part = Part::Hooks(Hooks { groups, program });
            let intent = Intent::Put { text: String::new(), force: options.hooks };
            let action = self.file(&path, self.request(harness, scope, &path, part, intent));
            if action.as_ref().is_ok_and(|it| it.effect != Effect::Unchanged) {
                plan.remarks.extend(file.consent.map(String::from));
                if scope == Scope::Project {
                    let remark = "The project's hooks run only where `zeromind` is on PATH.";
                    plan.remarks.push(remark.into());
                }
            }
            if plan.add(action) {
                self.allow_host(plan, harness, file, &path, &launch, options);
            }
        }
    }

    /// A group for each event that we have a hook for, by which to look for ours in a file.
    pub(super) fn hook_events(&self, harness: &Harness, scope: Scope) -> Vec<Entry> {
        let launch = Launch::shared(self.machine, harness.id, false);
        harness
            .hooks
            .map(|file| file.groups(self.machine.env.os, scope, &launch))
            .unwrap_or_default()
    }

    pub(super) fn allow_host(
        &mut self,
        plan: &mut Plan,
        harness: &Harness,
        file: &HookFile,
        path: &Path,
        launch: &Launch,
        options: Options,
    ) {
        let (scope, wanted) = (options.scope.unwrap_or(Scope::User), allowed_host(file, launch));
        let mut adds = options.hooks;
        for part in self.parts_in(harness, path) {
            if let Part::Entry(held) = &part
                && part.subject() == Subject::Sandbox
                && wanted.as_ref().is_none_or(|it| it.at != held.at)
            {
                adds = true;
                plan.add(self.file(path, Request::new(harness.id, part, Intent::Withdraw)));
            }
        }
        // A host that the user listed gets no claim, so that it outlasts an uninstall.
        let is_listed = |host: &Entry| {
            file.format.get(&self.text(path), &host.at).is_ok_and(|found| found.value.is_some())
        };
        if let Some(host) = wanted.filter(|host| adds && !is_listed(host)) {
            let intent = Intent::Put { text: String::new(), force: false };
            plan.add(
                self.file(path, self.request(harness, scope, path, Part::Entry(host), intent)),
            );
        }
    }
}

/// The service's host in the list of those that the harness's sandbox allows, if it has such a list.
pub(super) fn allowed_host(file: &HookFile, launch: &Launch) -> Option<Entry> {
    let list = file.allowed_hosts.filter(|_| !launch.is_local())?;
    let issuer =
        url::Url::parse(launch.env.get(ISSUER).map_or(HOSTED_ISSUER, String::as_str)).ok()?;
    let host = issuer.host_str()?;
    Some(Entry::new(file.format, [keys(list), vec![Step::Item(host.into())]].concat(), host.into()))
}
