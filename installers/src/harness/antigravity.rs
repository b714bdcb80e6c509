//! Antigravity: its IDE and its CLI.

use std::path::PathBuf;

use super::{Config, Harness};
use crate::Machine;
use crate::edit::Format;
use crate::locate::{Onboarding, Places, existing_or_first, first_existing};
use crate::onboarding::{RULE, TRIGGER_RULE};

pub static ANTIGRAVITY: Harness = Harness {
    id: "antigravity",
    name: "Antigravity",
    restart: "Restart Antigravity.",
    programs: &["antigravity", "agy"],
    traces: |machine| FOLDERS.map(|name| machine.in_home(".gemini").join(name)).into(),
    configs: &[Config {
        files: Places::user_first(user_configs, |machine| {
            vec![machine.in_project(".agents/mcp_config.json")]
        }),
        format: Format::Jsonc,
        ..Config::USUAL
    }],
    onboarding: Places::project_first(
        |machine| {
            vec![Onboarding::rule(first_existing(&machine.project, &RULE_FOLDERS), &TRIGGER_RULE)]
        },
        |machine| vec![Onboarding::Block(machine.in_home(".gemini/GEMINI.md"), &RULE)],
    ),
    other_guides: |machine| Onboarding::rules(machine, &RULE_FOLDERS, &TRIGGER_RULE),
    ..Harness::USUAL
};

const RULE_FOLDERS: [&str; 2] = [".agents/rules", ".agent/rules"];
/// Its folders in `~/.gemini`. The second is that of releases before 2.0.
pub(super) const FOLDERS: [&str; 3] = ["config", "antigravity", "antigravity-cli"];

/// A marker says that it has moved to the newer folder. Until then, either may be the one in use.
fn user_configs(machine: &Machine) -> Vec<PathBuf> {
    let [newer, older, _] = FOLDERS.map(|name| machine.in_home(".gemini").join(name));
    let has_moved = newer.join(".migrated").exists();
    let folders = if has_moved { vec![newer] } else { existing_or_first([newer, older]) };
    folders.iter().map(|folder| folder.join("mcp_config.json")).collect()
}
