//! GitHub Copilot: its CLI, VS Code and the JetBrains IDEs.

use std::path::{Path, PathBuf};

use zeromind_common::Os;

use super::{Config, Harness, OffSwitch, Site, expansion::Expansion, stdio_entry};
use crate::Machine;
use crate::edit::Format;
use crate::legacy::leftovers;
use crate::locate::{Onboarding, Places, first_existing, hiding, under, vscode};
use crate::onboarding::{INSTRUCTIONS, RULE};

pub static COPILOT: Harness = Harness {
    id: "copilot",
    name: "GitHub Copilot",
    restart: "Start a new Copilot session, in a folder that it trusts. In VS Code, trust the server when asked.",
    programs: &["copilot"],
    traces: |machine| {
        [vec![folder(machine), jetbrains(machine)], vscode::user_folders(machine)].concat()
    },
    configs: &[
        Config {
            files: Places::user_first(
                |machine| if_cli(machine, folder(machine).join("mcp-config.json")),
                |machine| {
                    vec![first_existing(&machine.project, &[".mcp.json", ".github/mcp.json"])]
                },
            ),
            format: Format::Jsonc,
            entry: stdio_entry,
            expansion: Expansion::Dollar,
            ..Config::USUAL
        },
        Config {
            files: Places::user_first(editor_configs, |machine| {
                vec![machine.in_project(".vscode/mcp.json")]
            }),
            format: Format::Jsonc,
            at: |_| under("servers"),
            entry: stdio_entry,
            ..Config::USUAL
        },
    ],
    onboarding: Places::project_first(|machine| vec![project_onboarding(machine)], user_onboarding),
    repairs: leftovers::copilot,
    off_switch,
    other_guides: project_guides,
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

fn jetbrains(machine: &Machine) -> PathBuf {
    match machine.env.os {
        Os::Windows => machine.in_local_data("github-copilot/intellij"),
        _ => machine.in_xdg_config("github-copilot/intellij"),
    }
}

fn editor_configs(machine: &Machine) -> Vec<PathBuf> {
    let jetbrains = Some(jetbrains(machine)).filter(|folder| folder.exists());
    vscode::profiles(machine).iter().chain(&jetbrains).map(|it| it.join("mcp.json")).collect()
}

fn off_switch(machine: &Machine, site: &Site, server: &str) -> Option<OffSwitch> {
    if (site.config.at)(machine) == under("servers") {
        let settings = [site.path.with_file_name("settings.json")];
        return OffSwitch::nearest(settings, Format::Jsonc, "chat.mcp.access", |it| it == "none");
    }
    let files = [
        machine.in_project(".github/copilot/settings.json"),
        folder(machine).join("settings.json"),
    ];
    OffSwitch::listing(files, Format::Jsonc, "disabledMcpServers", server)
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

const OWN_INSTRUCTIONS: &str = ".github/copilot-instructions.md";
const SHARED_INSTRUCTIONS: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const INSTRUCTIONS_FOLDER: &str = ".github/instructions";

fn project_onboarding(machine: &Machine) -> Onboarding {
    hiding::block(machine, &[OWN_INSTRUCTIONS], OWN_INSTRUCTIONS)
        .or_else(|| hiding::block(machine, &SHARED_INSTRUCTIONS, OWN_INSTRUCTIONS))
        .unwrap_or_else(|| instructions_in(&machine.in_project(INSTRUCTIONS_FOLDER)))
}

fn project_guides(machine: &Machine) -> Vec<Onboarding> {
    let names = [&[OWN_INSTRUCTIONS][..], &SHARED_INSTRUCTIONS].concat();
    let mut guides = Onboarding::blocks(machine, &names);
    guides.push(instructions_in(&machine.in_project(INSTRUCTIONS_FOLDER)));
    guides
}
