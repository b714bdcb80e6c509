//! Kiro: its IDE and its CLI.

use super::{Config, Harness};
use crate::edit::Format;
use crate::locate::{Onboarding, Places};
use crate::onboarding::STEERING;

pub static KIRO: Harness = Harness {
    id: "kiro",
    name: "Kiro",
    restart: "Start a new Kiro chat.",
    programs: &["kiro", "kiro-cli"],
    traces: |machine| vec![machine.in_home(".kiro")],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![machine.in_home(".kiro/settings/mcp.json")],
            |machine| vec![machine.in_project(".kiro/settings/mcp.json")],
        ),
        format: Format::Jsonc,
        ..Config::USUAL
    }],
    onboarding: Places::project_first(
        |machine| vec![Onboarding::rule(machine.in_project(".kiro/steering"), &STEERING)],
        |machine| vec![Onboarding::rule(machine.in_home(".kiro/steering"), &STEERING)],
    ),
    ..Harness::USUAL
};
