//! Trae, and its edition for China.

use std::path::PathBuf;

use super::{Config, Harness, expansion::Expansion};
use crate::Machine;
use crate::edit::Format;
use crate::locate::{Onboarding, Places, existing_or_first};

pub static TRAE: Harness = Harness {
    id: "trae",
    name: "Trae",
    restart: "Restart Trae. It loads a project's server once project MCP is on in its settings.",
    programs: &["trae"],
    traces: user_folders,
    configs: &[Config {
        files: Places::user_first(
            |machine| user_folders(machine).iter().map(|folder| folder.join("mcp.json")).collect(),
            |machine| vec![machine.in_project(".trae/mcp.json")],
        ),
        format: Format::Jsonc,
        expansion: Expansion::OneWord,
        ..Config::USUAL
    }],
    onboarding: Places::project_first(
        |machine| vec![Onboarding::skill(machine.in_project(".trae"))],
        |machine| {
            let folders = existing_or_first([".trae", ".trae-cn"].map(|it| machine.in_home(it)));
            folders.into_iter().map(Onboarding::skill).collect()
        },
    ),
    ..Harness::USUAL
};

fn user_folders(machine: &Machine) -> Vec<PathBuf> {
    existing_or_first(["Trae/User", "Trae CN/User"].map(|folder| machine.in_app_data(folder)))
}
