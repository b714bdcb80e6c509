//! Junie.

use super::{Config, Harness};
use crate::Machine;
use crate::locate::{Onboarding, Places, hiding};
use crate::onboarding::RULE;

pub static JUNIE: Harness = Harness {
    id: "junie",
    name: "Junie",
    restart: "Start a new Junie task.",
    programs: &["junie"],
    traces: |machine| vec![machine.in_home(".junie"), machine.in_project(".junie")],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![machine.in_home(".junie/mcp/mcp.json")],
            |machine| vec![machine.in_project(".junie/mcp/mcp.json")],
        ),
        ..Config::USUAL
    }],
    onboarding: Places::project_first(
        |machine| vec![project_onboarding(machine)],
        |machine| vec![Onboarding::Block(machine.in_home(".junie/AGENTS.md"), &RULE)],
    ),
    ..Harness::USUAL
};

fn project_onboarding(machine: &Machine) -> Onboarding {
    let loaded = [".junie/AGENTS.md", "AGENTS.md", ".junie/guidelines.md"];
    hiding::block(machine, &loaded, "AGENTS.md")
        .unwrap_or_else(|| Onboarding::skill(machine.in_project(".junie")))
}
