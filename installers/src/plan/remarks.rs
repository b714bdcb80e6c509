//! What a plan says about an entry, where the outcome may differ from what the user expects.

use std::path::Path;

use crate::harness::OffSwitch;
use crate::launch::SERVICE_VARIABLES;
use crate::survey::{Found, State};
use crate::{Harness, Launch, Machine, Scope};

/// Says that a removed entry comes back bare, that one stays switched off, or that its file is a link.
pub fn on_state(found: &Found) -> Vec<String> {
    let mut remarks = Vec::from_iter(on_text_link(found));
    if let State::Missing = found.state {
        remarks.push("The entry had been removed. The new one lacks any flags and variables that you had added, such as `--read-only`.".into());
    }
    if let Some(OffSwitch { file, setting }) =
        found.entry().and_then(|entry| entry.off_switch.as_ref())
    {
        remarks
            .push(format!("The server stays switched off, by `{setting}` in {}.", file.display()));
    }
    remarks
}

pub fn on_text_link(found: &Found) -> Option<String> {
    Some(format!(
        "{} leads through a symbolic link that git checked out as text, so ZeroMind writes to {}. Your agent cannot follow that link until you clone with `git clone -c core.symlinks=true`.",
        found.text_link.as_ref()?.display(),
        found.path.display()
    ))
}

pub fn on_other_user(harness: &Harness, config: &Path) -> String {
    format!(
        "{} uses the entry in {} too, so your choices apply to it as well.",
        harness.name,
        config.display()
    )
}

pub fn on_enclosing_project(folder: &Path) -> String {
    format!(
        "ZeroMind is already set up for your team in {}, and this folder now has a setup of its own. To change the existing one instead, run the install there.",
        folder.display()
    )
}

pub fn on_teams_own(found: &Found) -> String {
    format!(
        "The entry in {} is the team's own, so it stays as it is. `zeromind install {} --project --force` replaces it.",
        found.path.display(),
        found.harness
    )
}

pub fn on_teams_own_left(found: &Found) -> String {
    format!(
        "The entry in {} was not written by ZeroMind, so it stays. Remove it by hand.",
        found.path.display()
    )
}

/// Says that the harness's entry in the other scope uses another service than the new one.
pub fn on_new_service(scope: Scope, other: Option<&Launch>, new: &Launch) -> Vec<String> {
    let whose = if scope == Scope::User { "This project's" } else { "Your own" };
    let service = new.service_name();
    let others = other.map(Launch::service_name).filter(|others| *others != service);
    Vec::from_iter(
        others
            .map(|others| format!("{whose} entry uses {others}, and the new one uses {service}.")),
    )
}

/// Says that the service changes, or that it stays although the shell names another.
pub fn on_kept_service(machine: &Machine, before: &Launch, after: &Launch) -> Vec<String> {
    let (mut remarks, service) = (Vec::new(), after.service_name());
    if before.service_name() != service {
        remarks.push(service_change(&before.service_name(), &service));
    }
    let differs = |name: &&str| {
        let in_shell = machine.env.text(name);
        in_shell.is_some() && in_shell != after.env.get(*name).map(|value| value.trim())
    };
    if let Some(name) = SERVICE_VARIABLES.into_iter().find(differs).filter(|_| !after.is_local()) {
        remarks.push(format!(
            "The entry stays on {service}. To use this shell's {name}, add `--hosted`."
        ));
    }
    remarks
}

pub fn service_change(before: &str, after: &str) -> String {
    format!(
        "The service changes from {before} to {after}. Your existing worlds are not moved to the new service."
    )
}

/// An address from one person's shell may be of no use to the others, as one on loopback is not.
pub fn on_shared_variables(existing: Option<&Launch>, launch: &Launch, path: &Path) -> Vec<String> {
    let remark = |name| {
        let is_new = |value: &&String| existing.and_then(|old| old.env.get(name)) != Some(value);
        Some(format!(
            "{} is shared with your team, and gets {name}={} from your shell. If only you can use that address, unset the variable and run this again with `--hosted`.",
            path.display(),
            launch.env.get(name).filter(is_new)?,
        ))
    };
    SERVICE_VARIABLES.into_iter().filter_map(remark).collect()
}
