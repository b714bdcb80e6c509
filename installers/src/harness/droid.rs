//! Factory Droid.

use std::path::PathBuf;

use super::{Config, Harness, stdio_entry};
use crate::Machine;
use crate::edit::Format;
use crate::locate::{Onboarding, Places};

pub static DROID: Harness = Harness {
    id: "droid",
    name: "Factory Droid",
    restart: "Start a new Droid session.",
    programs: &["droid"],
    traces: |machine| vec![folder(machine)],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![folder(machine).join("mcp.json")],
            |machine| vec![machine.in_project(".factory/mcp.json")],
        ),
        format: Format::Jsonc,
        entry: stdio_entry,
        ..Config::USUAL
    }],
    onboarding: Places::project_first(
        |machine| vec![Onboarding::skill(machine.in_project(".factory"))],
        |machine| vec![Onboarding::skill(folder(machine))],
    ),
    ..Harness::USUAL
};

/// The variable stands for the home folder.
fn folder(machine: &Machine) -> PathBuf {
    machine.folder("FACTORY_HOME_OVERRIDE", "").join(".factory")
}
