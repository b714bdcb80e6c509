//! Mistral Vibe.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Config, Harness, OffSwitch, expansion::Expansion, with_time_to_fetch};
use crate::edit::Format;
use crate::launch::SERVER;
use crate::locate::{Places, SHARED_SKILL, item_of};
use crate::{Launch, Machine};

pub static VIBE: Harness = Harness {
    id: "vibe",
    name: "Mistral Vibe",
    restart: "Start a new Vibe session. For a project's setup, trust the folder when it asks.",
    programs: &["vibe"],
    traces: |machine| vec![folder(machine)],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![folder(machine).join("config.toml")],
            |machine| vec![machine.in_project(".vibe/config.toml")],
        ),
        format: Format::Toml,
        at: |_| item_of(&["mcp_servers"]),
        entry,
        expansion: Expansion::None,
        ..Config::USUAL
    }],
    onboarding: SHARED_SKILL,
    off_switch: |machine, _, _| {
        let files = [machine.in_project(".vibe/config.toml"), folder(machine).join("config.toml")];
        OffSwitch::nearest(files, Format::Toml, "enable_mcp", |is_on| is_on == false)
    },
    ..Harness::USUAL
};

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("VIBE_HOME", ".vibe")
}

/// Vibe splits a command that is a string at its spaces, and takes a list as it is.
fn entry(launch: &Launch) -> Value {
    let Launch { command, args, env } = launch;
    let entry = json!({"name": SERVER, "transport": "stdio", "command": [command], "args": args, "env": env});
    with_time_to_fetch(entry, "startup_timeout_sec", launch)
}
