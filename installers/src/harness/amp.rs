//! Amp.

use std::path::PathBuf;

use super::{Config, Harness};
use crate::Machine;
use crate::edit::Format;
use crate::locate::{Onboarding, Places, first_existing, hiding, under};
use crate::onboarding::RULE;

pub static AMP: Harness = Harness {
    id: "amp",
    name: "Amp",
    restart: "Start a new Amp thread. For a project's setup, also run `amp mcp approve zeromind`.",
    programs: &["amp"],
    traces: |machine| vec![folder(machine)],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![user_config(machine)],
            |machine| vec![first_existing(&machine.in_project(".amp"), &NAMES)],
        ),
        format: Format::Jsonc,
        at: |_| under("amp.mcpServers"),
        ..Config::USUAL
    }],
    onboarding: Places::project_first(
        |machine| vec![project_onboarding(machine)],
        |machine| vec![Onboarding::Block(folder(machine).join("AGENTS.md"), &RULE)],
    ),
    other_guides: |machine| Onboarding::blocks_and_skill(machine, &hiding::AMP_GUIDES, ".agents"),
    ..Harness::USUAL
};

/// The first hides the second.
const NAMES: [&str; 2] = ["settings.json", "settings.jsonc"];

fn folder(machine: &Machine) -> PathBuf {
    machine.in_xdg_config("amp")
}

fn user_config(machine: &Machine) -> PathBuf {
    machine
        .named_path("AMP_SETTINGS_FILE")
        .unwrap_or_else(|| first_existing(&folder(machine), &NAMES))
}

fn project_onboarding(machine: &Machine) -> Onboarding {
    hiding::block(machine, &hiding::AMP_GUIDES, "AGENT.md")
        .unwrap_or_else(|| Onboarding::skill(machine.in_project(".agents")))
}
