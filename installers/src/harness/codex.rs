//! Codex.

use std::path::{Path, PathBuf};

use super::{Config, Harness, HookFile, Plugin, expansion::Expansion, plugin};
use crate::edit::Format;
use crate::launch::SERVER;
use crate::legacy::leftovers;
use crate::locate::{Onboarding, Places, hiding, setting, under};
use crate::machine::below;
use crate::onboarding::RULE;
use crate::{Machine, files};

pub static CODEX: Harness = Harness {
    id: "codex",
    name: "Codex",
    restart: "Start a new Codex session. For a project's setup, trust the folder when it asks.",
    programs: &["codex"],
    traces: |machine| vec![folder(machine)],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![user_config(machine)],
            |machine| vec![machine.in_project(".codex/config.toml")],
        ),
        format: Format::Toml,
        at: |_| under("mcp_servers"),
        expansion: Expansion::None,
        dropped_folders: &["CODEX_HOME"],
        ..Config::USUAL
    }],
    onboarding: Places::user_first(
        |machine| vec![Onboarding::Block(instructions(&folder(machine)), &RULE)],
        |machine| vec![project_onboarding(machine)],
    ),
    repairs: |machine| leftovers::codex(machine, user_config(machine)),
    hooks: Some(&HOOKS),
    plugin,
    other_guides: |machine| {
        Onboarding::blocks_and_skill(machine, &["AGENTS.override.md", "AGENTS.md"], ".agents")
    },
    ..Harness::USUAL
};

/// Of a project's instructions, unless the user has raised it, which a teammate may not have.
const MAX_INSTRUCTION_BYTES: usize = 32 << 10;

static HOOKS: HookFile = HookFile {
    files: Places::user_first(
        |machine| vec![folder(machine).join("hooks.json")],
        |machine| vec![machine.in_project(".codex/hooks.json")],
    ),
    format: Format::Json,
    prompt: "UserPromptSubmit",
    approvable: None,
    second: 1,
    uses_powershell: true,
    allowed_hosts: None,
    consent: Some(
        "Codex asks you to trust new and changed hooks, and skips them until you do: see `/hooks`.",
    ),
};

fn plugin(machine: &Machine) -> Option<Plugin> {
    if !below(&folder(machine), "plugins/cache/zeromind/zeromind").is_dir() {
        return None;
    }
    let table = setting(&user_config(machine), Format::Toml, &["plugins", plugin::ID])?;
    let is_on = table["enabled"] != false && table["mcp_servers"][SERVER]["enabled"] != false;
    is_on.then_some(Plugin {
        is_everywhere: true,
        switch: "set `enabled = false` under `[plugins.\"zeromind@zeromind\"]` in Codex's config.toml",
    })
}

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("CODEX_HOME", ".codex")
}

fn user_config(machine: &Machine) -> PathBuf {
    folder(machine).join("config.toml")
}

/// Codex loads one file a folder. An empty override is not filled, as it would hide the other.
fn instructions(folder: &Path) -> PathBuf {
    let overriding = folder.join("AGENTS.override.md");
    let has_text = !files::text_or_empty(&overriding).trim().is_empty();
    if has_text { overriding } else { folder.join("AGENTS.md") }
}

fn project_onboarding(machine: &Machine) -> Onboarding {
    let file = instructions(&machine.project);
    let loaded = match hiding::hidden_by(machine, &file) {
        None => Some(file),
        Some(name) => {
            hiding::codex_fallbacks(machine).contains(&name).then(|| machine.in_project(&name))
        }
    };
    // The files above are read first, and count towards the limit.
    let above = machine.up_to_repository().skip(1).map(instructions);
    let taken: usize = above.map(|file| files::text_or_empty(&file).len()).sum();
    match loaded.filter(|file| hiding::fits(file, MAX_INSTRUCTION_BYTES.saturating_sub(taken))) {
        Some(file) => Onboarding::Block(file, &RULE),
        None => Onboarding::skill(machine.in_project(".agents")),
    }
}
