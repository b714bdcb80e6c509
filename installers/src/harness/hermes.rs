//! Hermes Agent.

use std::path::PathBuf;

use zeromind_common::Os;

use super::{Config, Harness};
use crate::edit::Format;
use crate::legacy::leftovers;
use crate::locate::{Onboarding, Places, under};
use crate::{Machine, files};

pub static HERMES: Harness = Harness {
    id: "hermes",
    name: "Hermes Agent",
    restart: "Start a new Hermes session. Hermes must be installed with its optional `mcp` Python extra.",
    programs: &["hermes"],
    traces: |machine| vec![root(machine)],
    configs: &[Config {
        files: Places::user_only(|machine| vec![user_config(machine)]),
        format: Format::Yaml,
        at: |_| under("mcp_servers"),
        ..Config::USUAL
    }],
    onboarding: Places::user_only(|machine| vec![Onboarding::skill(folder(machine))]),
    repairs: |machine| leftovers::hermes(machine, user_config(machine)),
    ..Harness::USUAL
};

fn root(machine: &Machine) -> PathBuf {
    machine.named_path("HERMES_HOME").unwrap_or_else(|| match machine.env.os {
        Os::Windows => machine.in_local_data("hermes"),
        _ => machine.in_home(".hermes"),
    })
}

/// The home of the active profile.
fn folder(machine: &Machine) -> PathBuf {
    let root = root(machine);
    match files::text_or_empty(&root.join("active_profile")).trim() {
        "" | "default" => root,
        profile => root.join("profiles").join(profile),
    }
}

fn user_config(machine: &Machine) -> PathBuf {
    folder(machine).join("config.yaml")
}
