//! The plan for hooks, and for the host that a sandboxed `zeromind` has to reach.

use std::path::Path;

use super::{Effect, Intent, Options, Plan, Planner, Request, groups};
use crate::edit::Step;
use crate::harness::HookFile;
use crate::launch::ISSUER;
use crate::locate::keys;
use crate::receipt::{Entry, Hooks, Part};
use crate::{Harness, Launch, Scope, Subject};

const HOSTED: &str = "https://origozero.ai";

impl Planner<'_> {
    /// Adds hooks if they are asked for. Otherwise those that we wrote follow the entry.
    pub(super) fn hooks(&mut self, plan: &mut Plan, harness: &Harness, options: Options) {
        let Some(launch) = plan.launches.first().cloned() else { return };
        if options.hooks && !harness.has_hooks() {
            plan.remark(format!("We have no hooks for {}, so it gets none.", harness.name));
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
        let Some(list) = file.allowed_hosts else { return };
        let scope = options.scope.unwrap_or(Scope::User);
        let wanted = issuer_host(launch).filter(|_| !launch.is_local()).map(|host| {
            let at = [keys(list), vec![Step::Item(host.as_str().into())]].concat();
            Entry::new(file.format, at, host.into())
        });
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

fn issuer_host(launch: &Launch) -> Option<String> {
    let issuer = launch.env.get(ISSUER).map_or(HOSTED, String::as_str);
    Some(url::Url::parse(issuer).ok()?.host_str()?.into())
}
