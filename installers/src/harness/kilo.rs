//! Kilo Code 7 and later.

use std::path::PathBuf;

use super::{
    Config, Expansion, Harness, Onboarding, Places, merged_file, nothing, opencode, under, vscode,
};
use crate::{Machine, edit::Format};

pub static KILO: Harness = Harness {
    id: "kilo",
    name: "Kilo Code",
    restart: "Start a new Kilo Code session.",
    programs: &["kilo"],
    traces: |machine| {
        [vec![folder(machine)], vscode::storages(machine, "kilocode.kilo-code")].concat()
    },
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![merged_file(&folder(machine), &NAMES[..2], "mcp")],
            |machine| vec![merged_file(&machine.project, &NAMES, "mcp")],
        ),
        format: Format::Jsonc,
        at: |_| under("mcp"),
        entry: opencode::entry,
        expansion: Expansion::Tokens,
        ..Config::USUAL
    }],
    onboarding: Places::project_first(
        |machine| vec![Onboarding::skill(machine.in_project(".kilo"))],
        |machine| vec![Onboarding::skill(machine.in_home(".kilo"))],
    ),
    repairs: nothing,
};

const NAMES: [&str; 4] = ["kilo.jsonc", "kilo.json", ".kilo/kilo.jsonc", ".kilo/kilo.json"];

fn folder(machine: &Machine) -> PathBuf {
    machine.in_xdg_config("kilo")
}
