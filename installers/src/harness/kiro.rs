//! Kiro: its IDE and its CLI.

use std::path::PathBuf;

use super::{Config, Harness};
use crate::Machine;
use crate::edit::Format;
use crate::locate::{Onboarding, Places};
use crate::machine::below;
use crate::onboarding::STEERING;

pub static KIRO: Harness = Harness {
    id: "kiro",
    name: "Kiro",
    restart: "Start a new Kiro chat.",
    programs: &["kiro", "kiro-cli"],
    traces: folders,
    configs: &[Config {
        files: Places::user_first(
            |machine| folders(machine).iter().map(|it| below(it, "settings/mcp.json")).collect(),
            |machine| vec![machine.in_project(".kiro/settings/mcp.json")],
        ),
        format: Format::Jsonc,
        ..Config::USUAL
    }],
    onboarding: Places::project_first(
        |machine| vec![Onboarding::rule(machine.in_project(".kiro/steering"), &STEERING)],
        |machine| {
            folders(machine)
                .iter()
                .map(|it| Onboarding::rule(it.join("steering"), &STEERING))
                .collect()
        },
    ),
    ..Harness::USUAL
};

/// Only one version of its CLI heeds the variable, so the usual folder is served too.
fn folders(machine: &Machine) -> Vec<PathBuf> {
    let mut folders = vec![machine.in_home(".kiro"), machine.folder("KIRO_HOME", ".kiro")];
    folders.dedup();
    folders
}
