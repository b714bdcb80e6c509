//! Antigravity: its IDE and its CLI.

use std::path::PathBuf;

use super::{Config, Harness};
use crate::Machine;
use crate::edit::Format;
use crate::locate::{Onboarding, Places, first_existing};
use crate::onboarding::{RULE, TRIGGER_RULE};

pub static ANTIGRAVITY: Harness = Harness {
    id: "antigravity",
    name: "Antigravity",
    restart: "Restart Antigravity.",
    programs: &["antigravity"],
    traces: |machine| {
        vec![machine.in_home(".gemini/config"), machine.in_home(".gemini/antigravity")]
    },
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![user_config(machine)],
            |machine| vec![machine.in_project(".agents/mcp_config.json")],
        ),
        format: Format::Jsonc,
        ..Config::USUAL
    }],
    onboarding: Places::project_first(
        |machine| {
            vec![Onboarding::rule(
                first_existing(&machine.project, &[".agents/rules", ".agent/rules"]),
                &TRIGGER_RULE,
            )]
        },
        |machine| vec![Onboarding::Block(machine.in_home(".gemini/GEMINI.md"), &RULE)],
    ),
    ..Harness::USUAL
};

/// The second folder is that of releases before 2.0.
fn user_config(machine: &Machine) -> PathBuf {
    first_existing(&machine.in_home(".gemini"), &["config", "antigravity"]).join("mcp_config.json")
}
