//! Codex.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{
    Config, Expansion, Harness, HookFile, Onboarding, Places, Plugin, Repair, SERVER, hiding,
    names, plugin, repair, setting, under,
};
use crate::{Machine, edit::Format, files, machine::below, onboarding::RULE};

pub static CODEX: Harness = Harness {
    id: "codex",
    name: "Codex",
    restart: "Start a new Codex session. It reads a project's config only in a trusted folder.",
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
    repairs,
    hooks: Some(&HOOKS),
    plugin,
    ..Harness::USUAL
};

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
    below(&folder(machine), "plugins/cache/zeromind/zeromind").is_dir().then_some(())?;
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
    match hiding::hidden_by(machine, &file) {
        None => Onboarding::Block(file, &RULE),
        Some(name) if fallback_names(machine).contains(&name) => {
            Onboarding::Block(machine.in_project(&name), &RULE)
        }
        Some(_) => Onboarding::skill(machine.in_project(".agents")),
    }
}

/// The files that the user told Codex to load where there is no `AGENTS.md`.
pub fn fallback_names(machine: &Machine) -> Vec<String> {
    names(setting(&user_config(machine), Format::Toml, &["project_doc_fallback_filenames"]))
}

fn repairs(machine: &Machine) -> Vec<Repair> {
    let names =
        [&[".mcp.json", ".codex-plugin/plugin.json", "README.md"][..], &repair::SKILLS].concat();
    let mut repairs = Repair::bundle(
        machine.in_home(".codex/marketplaces/personal/zeromind"),
        &names,
        repair::PACKAGE,
    );
    let summary = "a second `zeromind` table, which stops Codex from starting";
    repairs.push(Repair::edit(user_config(machine), summary, without_second_table));
    repairs
}

/// The package appended its table between two comments, even where there was one already.
fn without_second_table(text: &str) -> Option<String> {
    let (before, rest) = text.split_once("# >>> zeromind >>>")?;
    let (table, after) = rest.split_once("# <<< zeromind <<<")?;
    let inside = Format::Toml.get(table, &[]).ok()?.value?;
    let is_alone = |map: &Value| map.as_object().is_some_and(|fields| fields.len() == 1);
    (is_alone(&inside) && is_alone(&inside["mcp_servers"])).then_some(())?;
    repair::old_entry(Format::Toml, table, &["mcp_servers", SERVER])?;
    let mended = [before, after.trim_start_matches(['\r', '\n'])].concat();
    Format::Toml.get(&mended, &under("mcp_servers")).ok()?.value.map(|_| mended)
}
