//! Cline: its CLI and its extension.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Config, Harness, stdio_entry};
use crate::Machine;
use crate::edit::Format;
use crate::launch::SERVER;
use crate::locate::{Onboarding, Places, setting, vscode};
use crate::onboarding::RULE;

pub static CLINE: Harness = Harness {
    id: "cline",
    name: "Cline",
    restart: "Start a new Cline task.",
    programs: &["cline"],
    traces: |machine| {
        [vec![folder(machine), user_config(machine)], vscode::storages(machine, EXTENSION)].concat()
    },
    configs: &[
        Config { files: Places::user_only(|machine| configs(machine, false)), ..Config::USUAL },
        Config {
            files: Places::user_only(|machine| configs(machine, true)),
            entry: |launch| json!({"transport": stdio_entry(launch)}),
            ..Config::USUAL
        },
    ],
    onboarding: Places::project_first(
        |machine| vec![Onboarding::rule(project_rules(machine), &RULE)],
        |machine| vec![Onboarding::rule(folder(machine).join("rules"), &RULE)],
    ),
    other_guides: |machine| Onboarding::rules(machine, &[".clinerules", ".cline/rules"], &RULE),
    ..Harness::USUAL
};

const EXTENSION: &str = "saoudrizwan.claude-dev";
const FILE: &str = "cline_mcp_settings.json";

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("CLINE_DIR", ".cline")
}

fn user_config(machine: &Machine) -> PathBuf {
    let data = machine.named_path("CLINE_DATA_DIR").unwrap_or_else(|| folder(machine).join("data"));
    machine
        .named_path("CLINE_MCP_SETTINGS_PATH")
        .unwrap_or_else(|| data.join("settings").join(FILE))
}

/// The files where our entry is, or is not, `nested` in `transport`, as Cline itself writes it.
fn configs(machine: &Machine, nested: bool) -> Vec<PathBuf> {
    let entry = |file: &Path| setting(file, Format::Json, &["mcpServers", SERVER]);
    let current = user_config(machine);
    // Older extensions read a file of their own, which newer ones import once.
    let mut paths = vscode::settings_files(machine, EXTENSION, FILE);
    paths.retain(|older| older.exists() && (!current.exists() || entry(older).is_some()));
    paths.insert(0, current);
    paths.retain(|file| entry(file).is_some_and(|entry| entry["transport"].is_object()) == nested);
    paths
}

fn project_rules(machine: &Machine) -> PathBuf {
    let usual = machine.in_project(".clinerules");
    if usual.is_file() { machine.in_project(".cline/rules") } else { usual }
}
