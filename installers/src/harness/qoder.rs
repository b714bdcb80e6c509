//! Qoder: its CLI and its IDE, which read different files.

use std::path::PathBuf;

use super::{Config, Harness, OffSwitch, Site, expansion::Expansion, gemini, nothing};
use crate::edit::Format;
use crate::locate::{Places, SHARED_SKILL};
use crate::{Machine, Scope};

pub static QODER: Harness = Harness {
    id: "qoder",
    name: "Qoder",
    restart: "Start a new Qoder session in a folder that it trusts, and approve a project's server.",
    programs: &["qodercli", "qoder"],
    traces: |machine| vec![folder(machine), ide_folder(machine)],
    configs: &[
        Config {
            files: Places::user_first(
                |machine| vec![folder(machine).join("settings.json")],
                |machine| vec![machine.in_project(".qoder/settings.json")],
            ),
            format: Format::Jsonc,
            expansion: Expansion::Dollar,
            ..Config::USUAL
        },
        Config {
            files: Places::user_first(ide_config, nothing),
            format: Format::Jsonc,
            ..Config::USUAL
        },
    ],
    onboarding: SHARED_SKILL,
    off_switch,
    ..Harness::USUAL
};

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("QODER_CONFIG_DIR", ".qoder")
}

fn ide_folder(machine: &Machine) -> PathBuf {
    machine.in_app_data("Qoder")
}

/// Only where the IDE has run.
fn ide_config(machine: &Machine) -> Vec<PathBuf> {
    let folder = Some(ide_folder(machine)).filter(|folder| folder.exists());
    Vec::from_iter(folder.map(|folder| folder.join("SharedClientCache").join("mcp.json")))
}

fn off_switch(machine: &Machine, site: &Site, server: &str) -> Option<OffSwitch> {
    let (own, team) =
        (folder(machine).join("settings.json"), machine.in_project(".qoder/settings.json"));
    let files = [machine.in_project(".qoder/settings.local.json"), team.clone(), own.clone()];
    let declined =
        OffSwitch::listing(files, Format::Jsonc, "mcp.disabledProjectMcpServers", server);
    gemini::excluding_list([team, own], server)
        .or(declined.filter(|_| site.scope == Scope::Project))
}
