//! Roo Code, and Zoo Code, which succeeded it and has the same files under another id.

use std::path::PathBuf;

use super::{Config, Harness};
use crate::locate::{Onboarding, Places, first_existing, vscode};
use crate::onboarding::RULE;
use crate::{Machine, files};

pub static ROO: Harness = Harness {
    id: "roo",
    name: "Roo Code",
    restart: "Start a new Roo Code task.",
    traces: |machine| vscode::storages(machine, ROO_EXTENSION),
    configs: &[Config {
        files: Places::user_first(|machine| user_configs(machine, ROO_EXTENSION), project_config),
        ..Config::USUAL
    }],
    onboarding: ONBOARDING,
    other_guides: project_guides,
    ..Harness::USUAL
};

pub static ZOO: Harness = Harness {
    id: "zoo",
    name: "Zoo Code",
    restart: "Start a new Zoo Code task.",
    traces: |machine| vscode::storages(machine, ZOO_EXTENSION),
    configs: &[Config {
        files: Places::user_first(|machine| user_configs(machine, ZOO_EXTENSION), project_config),
        ..Config::USUAL
    }],
    onboarding: ONBOARDING,
    other_guides: project_guides,
    ..Harness::USUAL
};

const ROO_EXTENSION: &str = "rooveterinaryinc.roo-cline";
const ZOO_EXTENSION: &str = "zoocodeorganization.zoo-code";
const FILE: &str = "mcp_settings.json";
const OLDER_FILES: [&str; 2] = [".roorules", ".clinerules"];
const ONBOARDING: Places<Onboarding> = Places::project_first(
    |machine| vec![project_onboarding(machine)],
    |machine| vec![Onboarding::skill(machine.in_home(".roo"))],
);

fn user_configs(machine: &Machine, extension: &str) -> Vec<PathBuf> {
    let found = vscode::settings_files(machine, extension, FILE);
    let usual = vscode::usual_storage(machine, extension).join("settings").join(FILE);
    if found.is_empty() { vec![usual] } else { found }
}

fn project_config(machine: &Machine) -> Vec<PathBuf> {
    vec![machine.in_project(".roo/mcp.json")]
}

/// The older single files are read only while no folder of rules, the user's included, has
/// anything in it.
fn project_onboarding(machine: &Machine) -> Onboarding {
    let rules = machine.in_project(".roo/rules");
    let older = first_existing(&machine.project, &OLDER_FILES);
    if !older.is_file() || !files::children(&rules).is_empty() {
        Onboarding::rule(rules, &RULE)
    } else if files::children(&machine.in_home(".roo/rules")).is_empty() {
        Onboarding::Block(older, &RULE)
    } else {
        Onboarding::skill(machine.in_project(".roo"))
    }
}

fn project_guides(machine: &Machine) -> Vec<Onboarding> {
    let mut guides = Onboarding::blocks_and_skill(machine, &OLDER_FILES, ".roo");
    guides.extend(Onboarding::rules(machine, &[".roo/rules"], &RULE));
    guides
}
