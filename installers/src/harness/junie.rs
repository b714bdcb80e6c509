//! Junie.

use std::path::PathBuf;

use super::{Config, Harness};
use crate::Machine;
use crate::locate::{Onboarding, Places, hiding};
use crate::machine::below;
use crate::onboarding::RULE;

pub static JUNIE: Harness = Harness {
    id: "junie",
    name: "Junie",
    restart: "Start a new Junie task.",
    programs: &["junie"],
    traces: |machine| vec![folder(machine), machine.in_project(".junie")],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![below(&folder(machine), "mcp/mcp.json")],
            |machine| vec![machine.in_project(".junie/mcp/mcp.json")],
        ),
        ..Config::USUAL
    }],
    onboarding: Places::project_first(
        |machine| vec![project_onboarding(machine)],
        |machine| vec![Onboarding::Block(folder(machine).join("AGENTS.md"), &RULE)],
    ),
    other_guides: |machine| Onboarding::blocks_and_skill(machine, &LOADED, ".junie"),
    ..Harness::USUAL
};

const LOADED: [&str; 3] = [".junie/AGENTS.md", "AGENTS.md", ".junie/guidelines.md"];

fn project_onboarding(machine: &Machine) -> Onboarding {
    hiding::block(machine, &LOADED, "AGENTS.md")
        .unwrap_or_else(|| Onboarding::skill(machine.in_project(".junie")))
}

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("JUNIE_HOME", ".junie")
}
