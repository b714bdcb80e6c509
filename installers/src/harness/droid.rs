//! Factory Droid.

use super::{Config, Harness, stdio_entry};
use crate::edit::Format;
use crate::locate::{Onboarding, Places};

pub static DROID: Harness = Harness {
    id: "droid",
    name: "Factory Droid",
    restart: "Start a new Droid session.",
    programs: &["droid"],
    traces: |machine| vec![machine.in_home(".factory")],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![machine.in_home(".factory/mcp.json")],
            |machine| vec![machine.in_project(".factory/mcp.json")],
        ),
        format: Format::Jsonc,
        entry: stdio_entry,
        ..Config::USUAL
    }],
    onboarding: Places::project_first(
        |machine| vec![Onboarding::skill(machine.in_project(".factory"))],
        |machine| vec![Onboarding::skill(machine.in_home(".factory"))],
    ),
    ..Harness::USUAL
};
