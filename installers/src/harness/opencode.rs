//! OpenCode.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Config, Expansion, Harness, Onboarding, Places, merged_file, nothing, under};
use crate::{Launch, Machine, edit::Format, onboarding::OPENCODE_PLUGIN};

pub static OPENCODE: Harness = Harness {
    id: "opencode",
    name: "OpenCode",
    restart: "Start a new OpenCode session.",
    programs: &["opencode"],
    traces: |machine| vec![folder(machine)],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![merged_file(&folder(machine), &NAMES, "mcp")],
            |machine| vec![merged_file(&machine.project, &NAMES, "mcp")],
        ),
        format: Format::Jsonc,
        at: |_| under("mcp"),
        entry,
        expansion: Expansion::Tokens,
        ..Config::USUAL
    }],
    onboarding: Places::project_first(
        |machine| skill_and_plugin(machine.in_project(".opencode")),
        |machine| skill_and_plugin(folder(machine)),
    ),
    repairs: nothing,
};

const NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

fn folder(machine: &Machine) -> PathBuf {
    machine.in_xdg_config("opencode")
}

/// The plugin starts a turn when a watcher ends.
fn skill_and_plugin(base: PathBuf) -> Vec<Onboarding> {
    let plugin = base.join("plugins").join("zeromind.js");
    vec![Onboarding::skill(base), Onboarding::File(plugin, &OPENCODE_PLUGIN)]
}

pub fn entry(launch: &Launch) -> Value {
    let command: Vec<_> = [&launch.command].into_iter().chain(&launch.args).collect();
    json!({"type": "local", "command": command, "environment": launch.env})
}
