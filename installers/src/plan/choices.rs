//! An install changes only what was asked for, so an entry's earlier choices carry over.

use super::{Options, Plan, Planner};
use crate::harness::{OffSwitch, Site, shape::Slot};
use crate::launch::{FOLDER_VARIABLES, IDE_NAME, SERVICE_VARIABLES};
use crate::receipt::Part;
use crate::{Harness, Launch, Scope, Service};

impl Planner<'_> {
    /// For a config that has no entry, the command whose choices a new one starts from: that of
    /// the harness's other configs, or else the one that was removed from this file.
    pub(super) fn precedent(&self, harness: &Harness, site: &Site) -> Option<Launch> {
        let recorded = || {
            self.parts_in(harness, &site.path).into_iter().find_map(|part| match part {
                Part::Entry(entry) => harness.launch_in(&entry.value),
                _ => None,
            })
        };
        let mut launch = self.installed_launch(harness, site.scope).or_else(recorded)?;
        // The other config may be one that it shares, with another harness's label.
        launch.env.insert(IDE_NAME.into(), harness.id.into());
        Some(launch)
    }

    fn installed_launch(&self, harness: &Harness, scope: Scope) -> Option<Launch> {
        let slots = self.slots(harness, scope).flatten();
        // An entry under a name of the user's may be a second server, on another service.
        let mut usual = slots.filter(|(site, slot)| slot.at == (site.config.at)(self.machine));
        usual.find_map(|(_, slot)| slot.launch.filter(Launch::is_installed_by_us))
    }

    /// Says that an entry which the user removed comes back bare, or that one stays switched off.
    pub(super) fn remark_on_state(
        &self,
        plan: &mut Plan,
        harness: &Harness,
        site: &Site,
        slot: &Slot,
    ) {
        let is_recorded = |part: &Part| matches!(part, Part::Entry(entry) if entry.at == slot.at);
        if slot.value.is_none() && self.parts_in(harness, &site.path).iter().any(is_recorded) {
            plan.remark("The entry had been removed. The new one lacks any flags and variables that you had added, such as `--read-only`.");
        }
        if let Some(OffSwitch { file, setting }) = harness.switched_off(self.machine, site, slot) {
            plan.is_switched_off = true;
            plan.remark(format!(
                "The server stays switched off, by `{setting}` in {}.",
                file.display()
            ));
        }
    }

    /// Says in words where the agent's service changes, or differs from what one might expect.
    pub(super) fn remark_on_service(
        &self,
        plan: &mut Plan,
        harness: &Harness,
        site: &Site,
        before: Option<&Launch>,
        after: &Launch,
    ) {
        let service = after.service_name();
        let Some(before) = before else {
            let (other, owner) = match site.scope {
                Scope::User => (Scope::Project, "This project's"),
                Scope::Project => (Scope::User, "Your own"),
            };
            let others = self.installed_launch(harness, other).map(|it| it.service_name());
            if let Some(others) = others.filter(|it| *it != service) {
                plan.remark(format!(
                    "{owner} entry uses {others}, and the new one uses {service}."
                ));
            }
            return;
        };
        if before.service_name() != service {
            plan.remark(service_change(&before.service_name(), &service));
        }
        let differs = |name: &&str| {
            let ours = self.machine.env.text(name);
            ours.is_some() && ours != after.env.get(*name).map(|it| it.trim())
        };
        if let Some(name) =
            SERVICE_VARIABLES.into_iter().find(differs).filter(|_| !after.is_local())
        {
            plan.remark(format!(
                "The entry stays on {service}. To use this shell's {name}, add `--hosted`."
            ));
        }
    }
}

impl Options<'_> {
    pub(super) fn is_local(&self, was_local: Option<bool>) -> bool {
        self.service.map(|service| service == Service::Local).or(was_local).unwrap_or(false)
    }

    /// The variables that stay as `existing` has them, set or unset.
    pub(super) fn kept_variables(&self, site: &Site, existing: &Launch) -> Vec<&'static str> {
        let mut names = Vec::new();
        if self.service.is_none() {
            names.extend(SERVICE_VARIABLES);
        }
        if existing.is_installed_by_us() {
            names.push(IDE_NAME);
        }
        // What a project's file says of folders never becomes ours, since anyone may have written it.
        if site.scope == Scope::User {
            names.extend(FOLDER_VARIABLES);
            let harness_folders = site.config.dropped_folders.iter();
            names.extend(harness_folders.filter(|name| existing.env.contains_key(**name)));
        }
        names
    }
}

pub(super) fn service_change(before: &str, after: &str) -> String {
    format!(
        "The service changes from {before} to {after}. Your existing worlds are not moved to the new service."
    )
}
