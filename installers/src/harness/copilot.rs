//! GitHub Copilot: its CLI, and VS Code.

use std::path::{Path, PathBuf};

use super::{Config, Harness, expansion::Expansion, stdio_entry};
use crate::Machine;
use crate::edit::Format;
use crate::legacy::leftovers;
use crate::locate::{Onboarding, Places, first_existing, hiding, under, vscode};
use crate::onboarding::{INSTRUCTIONS, RULE};

pub static COPILOT: Harness = Harness {
    id: "copilot",
    name: "GitHub Copilot",
    restart: "Start a new Copilot session. In VS Code, trust the server when asked.",
    programs: &["copilot"],
    traces: |machine| [vec![folder(machine)], vscode::user_folders(machine)].concat(),
    configs: &[
        Config {
            files: Places::user_first(
                |machine| if_cli(machine, folder(machine).join("mcp-config.json")),
                |machine| {
                    if_cli(
                        machine,
                        first_existing(&machine.project, &[".mcp.json", ".github/mcp.json"]),
                    )
                },
            ),
            format: Format::Jsonc,
            entry: stdio_entry,
            expansion: Expansion::Dollar,
            ..Config::USUAL
        },
        Config {
            files: Places::user_first(profile_configs, workspace_config),
            format: Format::Jsonc,
            at: |_| under("servers"),
            entry: stdio_entry,
            ..Config::USUAL
        },
    ],
    onboarding: Places::project_first(|machine| vec![project_onboarding(machine)], user_onboarding),
    repairs: leftovers::copilot,
    ..Harness::USUAL
};

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("COPILOT_HOME", ".copilot")
}

/// `place`, if the CLI is here or VS Code is not.
fn if_cli<T>(machine: &Machine, place: T) -> Vec<T> {
    let is_here = folder(machine).exists()
        || machine.has_program("copilot")
        || machine.env.get("COPILOT_HOME").is_some();
    Vec::from_iter((is_here || vscode::user_folders(machine).is_empty()).then_some(place))
}

fn profile_configs(machine: &Machine) -> Vec<PathBuf> {
    vscode::profiles(machine).iter().map(|profile| profile.join("mcp.json")).collect()
}

fn workspace_config(machine: &Machine) -> Vec<PathBuf> {
    let has_editor = !vscode::user_folders(machine).is_empty();
    Vec::from_iter(has_editor.then(|| machine.in_project(".vscode/mcp.json")))
}

fn instructions_in(folder: &Path) -> Onboarding {
    Onboarding::File(folder.join("zeromind.instructions.md"), &INSTRUCTIONS)
}

fn user_onboarding(machine: &Machine) -> Vec<Onboarding> {
    let mut guides =
        if_cli(machine, Onboarding::Block(folder(machine).join("copilot-instructions.md"), &RULE));
    guides.extend(
        vscode::profiles(machine).iter().map(|profile| instructions_in(&profile.join("prompts"))),
    );
    guides
}

fn project_onboarding(machine: &Machine) -> Onboarding {
    let own = ".github/copilot-instructions.md";
    hiding::block(machine, &[own], own)
        .or_else(|| hiding::block(machine, &["AGENTS.md", "CLAUDE.md"], own))
        .unwrap_or_else(|| instructions_in(&machine.in_project(".github/instructions")))
}
