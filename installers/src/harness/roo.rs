//! Roo Code.

use std::path::PathBuf;

use super::{Config, Harness};
use crate::locate::{Onboarding, Places, first_existing, vscode};
use crate::onboarding::RULE;
use crate::{Machine, files};

pub static ROO: Harness = Harness {
    id: "roo",
    name: "Roo Code",
    restart: "Start a new Roo Code task.",
    programs: &[],
    traces: |machine| vscode::storages(machine, EXTENSION),
    configs: &[Config {
        files: Places::user_first(user_configs, |machine| {
            vec![machine.in_project(".roo/mcp.json")]
        }),
        ..Config::USUAL
    }],
    onboarding: Places::project_first(
        |machine| vec![project_onboarding(machine)],
        |machine| vec![Onboarding::skill(machine.in_home(".roo"))],
    ),
    ..Harness::USUAL
};

const EXTENSION: &str = "rooveterinaryinc.roo-cline";
const FILE: &str = "mcp_settings.json";

fn user_configs(machine: &Machine) -> Vec<PathBuf> {
    let found = vscode::settings_files(machine, EXTENSION, FILE);
    let usual = vscode::storage(machine, "Code", EXTENSION).join("settings").join(FILE);
    if found.is_empty() { vec![usual] } else { found }
}

/// The older single files are read only while no folder of rules has anything in it.
fn project_onboarding(machine: &Machine) -> Onboarding {
    let rules = machine.in_project(".roo/rules");
    let older = first_existing(&machine.project, &[".roorules", ".clinerules"]);
    if older.is_file() && files::children(&rules).is_empty() {
        Onboarding::Block(older, &RULE)
    } else {
        Onboarding::rule(rules, &RULE)
    }
}
