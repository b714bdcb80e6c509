//! Kilo Code 7 and later.

use std::path::PathBuf;

use serde_json::Value;

use super::{Config, Harness, Safeguard, expansion::Expansion, opencode};
use crate::Machine;
use crate::edit::Format;
use crate::launch::SERVER;
use crate::locate::{Onboarding, Places, merged_file, traces::KILO_MARKER, under, vscode};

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
            |machine| vec![merged_file(&folder(machine), &USER_NAMES, "mcp")],
            |machine| vec![merged_file(&machine.project, &PROJECT_NAMES, "mcp")],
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
    // Without its marker, Kilo takes any setting for a sign of an older release, which never asked
    // before a shell command, and allows them all from then on.
    safeguard: Some(Safeguard {
        marker: |machine| folder(machine).join(KILO_MARKER),
        configs: |machine| GLOBAL_CONFIGS.map(|name| folder(machine).join(name)).into(),
        is_unused,
    }),
    off_switch: opencode::off_switch,
    ..Harness::USUAL
};

const USER_NAMES: [&str; 2] = ["kilo.jsonc", "kilo.json"];
/// A new file is plain JSON, since versions of Prettier disagree on trailing commas in the other kind.
const PROJECT_NAMES: [&str; 4] = ["kilo.json", "kilo.jsonc", ".kilo/kilo.jsonc", ".kilo/kilo.json"];
const GLOBAL_CONFIGS: [&str; 6] =
    ["config", "config.json", "kilo.json", "kilo.jsonc", "opencode.json", "opencode.jsonc"];

fn is_unused(text: &str) -> bool {
    let Some(Value::Object(settings)) = Format::Jsonc.get(text, &[]).ok().and_then(|it| it.value)
    else {
        return false;
    };
    let is_only_ours =
        |servers: &Value| servers.as_object().is_some_and(|it| it.keys().eq([SERVER]));
    settings.iter().all(|(key, value)| key == "$schema" || (key == "mcp" && is_only_ours(value)))
}

fn folder(machine: &Machine) -> PathBuf {
    machine.in_xdg_config("kilo")
}
