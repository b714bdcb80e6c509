//! Continue: its CLI and its extensions.

use std::path::PathBuf;

use serde_json::json;

use super::{Config, Harness, stdio_entry};
use crate::Machine;
use crate::edit::Format;
use crate::launch::SERVER;
use crate::legacy::leftovers;
use crate::locate::{Onboarding, Places, first_existing, item_of, traces::CONTINUE_SKELETON};
use crate::onboarding::CONTINUE_RULE;

pub static CONTINUE: Harness = Harness {
    id: "continue",
    name: "Continue",
    restart: "Start a new Continue session, in agent mode.",
    programs: &["cn"],
    traces: |machine| vec![folder(machine)],
    configs: &[
        Config {
            files: Places::user_only(|machine| config(machine, "config.yaml")),
            format: Format::Yaml,
            at: |_| item_of(&["mcpServers"]),
            entry: |launch| json!({"name": SERVER, "command": launch.command, "args": launch.args, "env": launch.env}),
            skeleton: CONTINUE_SKELETON,
            ..Config::USUAL
        },
        Config {
            files: Places::user_only(|machine| config(machine, "config.json")),
            format: Format::Jsonc,
            at: |_| item_of(&["experimental", "modelContextProtocolServers"]),
            entry: |launch| json!({"name": SERVER, "transport": stdio_entry(launch)}),
            ..Config::USUAL
        },
    ],
    onboarding: Places::project_first(
        |machine| vec![Onboarding::rule(machine.in_project(".continue/rules"), &CONTINUE_RULE)],
        |machine| vec![Onboarding::rule(folder(machine).join("rules"), &CONTINUE_RULE)],
    ),
    repairs: |machine| leftovers::continue_dev(folder(machine).join("config.yaml")),
    ..Harness::USUAL
};

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("CONTINUE_GLOBAL_DIR", ".continue")
}

/// The file `name`, if it is the one in use: a new `config.yaml` would hide the older form.
fn config(machine: &Machine, name: &str) -> Vec<PathBuf> {
    let used = first_existing(&folder(machine), &["config.yaml", "config.json"]);
    Vec::from_iter(used.ends_with(name).then_some(used))
}
