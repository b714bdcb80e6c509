//! The plan for hooks, and for the host that a sandboxed `zeromind` has to reach.

use std::path::Path;

use super::{Effect, Intent, Options, Plan, Planner, Request, Subject};
use crate::{
    Harness, Launch, Scope,
    edit::Step,
    harness::{HookFile, keys},
    launch::SERVICE_VARIABLES,
    receipt::{Entry, Hooks, Part},
};

const HOSTED: &str = "https://origozero.ai";

impl Planner<'_> {
    /// Adds hooks if they are asked for. Otherwise those that we wrote follow the entry.
    pub(super) fn hooks(&mut self, plan: &mut Plan, harness: &Harness, options: Options) {
        let Some(launch) = plan.launches.first().cloned() else { return };
        let Some(file) = harness.hook_file() else {
            if options.hooks {
                plan.remarks
                    .push(format!("We have no hooks for {}, so it gets none.", harness.name));
            }
            return;
        };
        let (scope, paths) = file.files.locate(self.machine, options.scope);
        // Beside a shared entry, the plan may hold the user's own for this project.
        let launch = match scope {
            Scope::User => launch,
            Scope::Project => Launch::shared(self.machine, harness.id, options.local),
        };
        for path in paths {
            let held = self.parts_in(harness, &path);
            if !options.hooks && !held.iter().any(|part| matches!(part, Part::Hooks(_))) {
                continue;
            }
            let groups = file.groups(self.machine.os, scope, &launch);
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
                self.allow_host(plan, harness, file, &path, options);
            }
        }
    }

    pub(super) fn allow_host(
        &mut self,
        plan: &mut Plan,
        harness: &Harness,
        file: &HookFile,
        path: &Path,
        options: Options,
    ) {
        let Some(list) = file.allowed_hosts else { return };
        let scope = options.scope.unwrap_or(Scope::User);
        let wanted = self.issuer_host().filter(|_| !options.local).map(|host| {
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
            let text = self.read(path).ok().and_then(|(_, text)| text).unwrap_or_default();
            file.format.get(&text, &host.at).is_ok_and(|found| found.value.is_some())
        };
        if let Some(host) = wanted.filter(|host| adds && !is_listed(host)) {
            let intent = Intent::Put { text: String::new(), force: false };
            plan.add(
                self.file(path, self.request(harness, scope, path, Part::Entry(host), intent)),
            );
        }
    }

    fn issuer_host(&self) -> Option<String> {
        let named = self.machine.variable(SERVICE_VARIABLES[0]).and_then(|it| it.to_str());
        Some(url::Url::parse(named.unwrap_or(HOSTED)).ok()?.host_str()?.into())
    }
}
