//! OpenCode.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Config, Harness, OffSwitch, Site, Waker, expansion::Expansion};
use crate::edit::Format;
use crate::locate::{Onboarding, Places, merged_file, under};
use crate::onboarding::OPENCODE_PLUGIN;
use crate::{Launch, Machine, Scope};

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
        |machine| vec![Onboarding::skill(machine.in_project(".opencode"))],
        |machine| vec![Onboarding::skill(folder(machine))],
    ),
    waker: Some(Waker {
        script: waker,
        cost: "With any plugin, OpenCode fetches a package as it starts, which takes over a minute when it is offline.",
    }),
    off_switch,
    ..Harness::USUAL
};

const NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

fn folder(machine: &Machine) -> PathBuf {
    machine.in_xdg_config("opencode")
}

fn waker(machine: &Machine, scope: Scope) -> Onboarding {
    let base = if scope == Scope::User { folder(machine) } else { machine.in_project(".opencode") };
    Onboarding::File(base.join("plugins").join("zeromind.js"), &OPENCODE_PLUGIN)
}

pub fn entry(launch: &Launch) -> Value {
    let command: Vec<_> = [&launch.command].into_iter().chain(&launch.args).collect();
    json!({"type": "local", "command": command, "environment": launch.env})
}

/// A pattern under `tools` can hide every tool of a server.
pub(super) fn off_switch(_: &Machine, site: &Site, server: &str) -> Option<OffSwitch> {
    let hides_all =
        |tools: Value| ["*", "_*"].iter().any(|end| tools[format!("{server}{end}")] == false);
    OffSwitch::nearest([site.path.clone()], Format::Jsonc, "tools", hides_all)
}
