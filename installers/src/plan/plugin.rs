//! Making way for our plugin, so that the server, the guide and the hooks load once.

use std::path::PathBuf;

use serde_json::Value;

use super::{Intent, Options, Plan, Planner, Request, Work, choices::service_change};
use crate::harness::{Plugin, Site, shape::Slot};
use crate::launch::variables::is_network;
use crate::receipt::Part;
use crate::{Harness, Launch, Scope, Subject};

/// Why a direct install stays beside the plugin.
const SHARED: &str = "the project's entry is for everyone who works on it";
const CHOSEN: &str = "your entry names its own stack or service";
const ADDED: &str = "your entry has flags or variables of its own";
const EDITED: &str = "your entry has been edited";
const PARTIAL: &str = "the plugin is not enabled for all your projects";

impl Plugin {
    pub(crate) fn doubles(&self, reason: &str) -> String {
        format!(
            "The ZeroMind plugin is enabled too, so ZeroMind may load twice. The server entry is kept because {reason}. To turn the plugin off, {}.",
            self.switch
        )
    }
}

impl Planner<'_> {
    /// The install for a harness that has the plugin, or the reason to make a direct one.
    pub(super) fn install_beside(
        &mut self,
        harness: &Harness,
        plugin: &Plugin,
        options: Options,
    ) -> Result<Plan, &'static str> {
        if options.scope == Some(Scope::Project) {
            return Err(SHARED);
        }
        if options.additions.are_asked_for() {
            return Err(ADDED);
        }
        let from_shell = Launch::shared(self.machine, harness.id, options.is_local(None));
        if !from_shell.choices().is_empty() {
            return Err(CHOSEN);
        }
        let mut plan = self.make_way(harness, plugin, options.service.is_some())?;
        self.repair(&mut plan, (harness.repairs)(self.machine));
        if let Some(file) = harness.hooks.filter(|_| options.hooks) {
            for path in file.files.locate(self.machine, options.scope).1 {
                self.allow_host(&mut plan, harness, file, &path, &from_shell, options);
            }
        }
        Ok(plan)
    }

    /// Withdraws our unchanged parts, or tells why the user's entry stays with its guide and hooks.
    /// `--hosted` `overrules` an earlier choice of another.
    pub(crate) fn make_way(
        &mut self,
        harness: &Harness,
        plugin: &Plugin,
        overrules: bool,
    ) -> Result<Plan, &'static str> {
        if !plugin.is_everywhere {
            return Err(PARTIAL);
        }
        let mut doubled = Vec::new();
        let mut plan = Plan::new(harness.id);
        for slot in self.slots(harness, Scope::User) {
            let (Site { path, .. }, Slot { at, value: found, launch }) =
                slot.map_err(|_| EDITED)?;
            if let Some(launch) = launch.filter(|it| !it.choices().is_empty()) {
                plan.remark(service_change(&launch.service_name(), "the hosted service"));
            }
            let mut parts = self.parts_in(harness, &path).into_iter();
            let written = parts.find(|part| matches!(part, Part::Entry(it) if it.at == at));
            match (&found, &written) {
                (None, _) => {}
                (Some(found), _) if !overrules && is_choice(harness, found) => return Err(CHOSEN),
                (Some(found), Some(Part::Entry(written)))
                    if self.without_shells_network(found) == written.value => {}
                (Some(_), _) => return Err(EDITED),
            }
            doubled.extend(written.map(|part| (path, part, found)));
        }
        for path in self.companions(harness) {
            let parts = self.parts_in(harness, &path).into_iter();
            let parts =
                parts.filter(|it| matches!(it.subject(), Subject::Onboarding | Subject::Hooks));
            doubled.extend(parts.map(|part| (path.clone(), part, None)));
        }
        for (path, part, whole_entry) in doubled {
            plan.add(self.file(
                &path,
                Request { whole_entry, ..Request::new(harness.id, part, Intent::Yield) },
            ));
        }
        plan.actions
            .retain(|it| matches!(&it.work, Work::File(work) if work.1.before != work.1.after));
        plan.remarks.push(format!(
            "The ZeroMind plugin already provides the server, the guide and the hooks, so they are not installed again. To install them without the plugin, first {}.",
            plugin.switch
        ));
        Ok(plan)
    }

    /// An entry without the proxy and certificates that an install takes from this environment.
    fn without_shells_network(&self, entry: &Value) -> Value {
        let mut entry = entry.clone();
        if let Some(env) = entry.get_mut("env").and_then(Value::as_object_mut) {
            env.retain(|name, value| {
                !is_network(name) || self.machine.env.text(name) != value.as_str()
            });
        }
        entry
    }

    /// Why the plugin's tools are there twice in this project, though nothing can be withdrawn.
    pub(crate) fn team_entry(&self, harness: &Harness) -> Option<&'static str> {
        (!self.machine.is_at_home() && self.has_entry_in(harness, Scope::Project)).then_some(SHARED)
    }

    pub(crate) fn has_entry(&self, harness: &Harness) -> bool {
        self.scopes().any(|scope| self.has_entry_in(harness, scope))
    }

    fn has_entry_in(&self, harness: &Harness, scope: Scope) -> bool {
        self.slots(harness, scope).flatten().any(|(_, slot)| slot.value.is_some())
    }

    pub(crate) fn may_double(&self, harness: &Harness) -> bool {
        let here = self.machine.real_project();
        let records = self.receipt.files.values();
        let records = records.filter(|it| it.project.as_ref().is_none_or(|it| *it == here));
        let claims =
            records.flat_map(|it| &it.claims).filter(|it| it.harnesses.contains(harness.id));
        let parts: Vec<_> = claims.map(|it| &it.part).collect();
        parts.iter().any(|it| !matches!(it.subject(), Subject::Sandbox | Subject::Repair))
            && !parts
                .iter()
                .any(|it| matches!(it, Part::Entry(it) if is_choice(harness, &it.value)))
    }

    /// The files of the guides and hooks that come with the user's entry. The receipt may know
    /// others, from a profile of the harness that has no plugin.
    fn companions(&self, harness: &Harness) -> Vec<PathBuf> {
        let project = self.team_entry(harness).is_none().then_some(Scope::Project);
        let scopes = [Scope::User].into_iter().chain(project);
        let guides = scopes.flat_map(|it| harness.onboarding.locate(self.machine, Some(it)).1);
        let guides = guides.map(|guide| guide.path().to_owned());
        let mut paths: Vec<_> =
            guides.chain(harness.hook_files(self.machine, Scope::User)).collect();
        paths.dedup();
        paths
    }
}

fn is_choice(harness: &Harness, entry: &Value) -> bool {
    harness.launch_in(entry).as_ref().map(Launch::choices).is_some_and(|it| !it.is_empty())
}
