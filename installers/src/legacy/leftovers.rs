//! What the TypeScript package left wrong, harness by harness.

use std::path::PathBuf;

use serde_json::Value;
use zeromind_common::Os;

use super::Repair;
use super::repair::{SKILLS, old_entry, without_entry, without_list};
use crate::Machine;
use crate::edit::Format;
use crate::launch::{PACKAGE, SERVER};
use crate::locate::{keys, traces::CONTINUE_SKELETON, under, vscode};

pub fn claude(machine: &Machine) -> Vec<Repair> {
    const KEY: [&str; 2] = ["mcpServers", SERVER];
    let summary = "an entry in a file where Claude Code ignores it";
    let mend = |text: &str| without_entry(Format::Json, text, &KEY);
    vec![
        Repair::edit(machine.in_home(".claude/settings.json"), summary, mend)
            .of_entry(Format::Json, &KEY),
    ]
}

pub fn codex(machine: &Machine, config: PathBuf) -> Vec<Repair> {
    let names = [&[".mcp.json", ".codex-plugin/plugin.json", "README.md"][..], &SKILLS].concat();
    let folder = machine.in_home(".codex/marketplaces/personal/zeromind");
    let summary = "a second `zeromind` table, which stops Codex from starting";
    let mut repairs = Repair::bundle(folder, &names, PACKAGE);
    repairs.push(Repair::edit(config, summary, without_second_table));
    repairs
}

/// The package appended its table between two comments, even where there was one already.
fn without_second_table(text: &str) -> Option<String> {
    let (before, rest) = text.split_once("# >>> zeromind >>>")?;
    let (table, after) = rest.split_once("# <<< zeromind <<<")?;
    let inside = Format::Toml.get(table, &[]).ok()?.value?;
    let is_alone = |map: &Value| map.as_object().is_some_and(|fields| fields.len() == 1);
    old_entry(Format::Toml, table, &["mcp_servers", SERVER])
        .filter(|_| is_alone(&inside) && is_alone(&inside["mcp_servers"]))?;
    let mended = [before, after.trim_start_matches(['\r', '\n'])].concat();
    Format::Toml.get(&mended, &under("mcp_servers")).ok()?.value.map(|_| mended)
}

pub fn continue_dev(config: PathBuf) -> Vec<Repair> {
    let summary = "the lack of `name` or `version`, which stops Continue from starting";
    vec![Repair::edit(config, summary, completed)]
}

/// The text with the fields of a new file, if it lacks one that Continue requires.
fn completed(text: &str) -> Option<String> {
    let fields = |text| Format::Yaml.get(text, &[]).ok()?.value;
    let (present, mut missing) = (fields(text)?, fields(CONTINUE_SKELETON)?);
    if !present["name"].is_null() && !present["version"].is_null() {
        return None;
    }
    missing.as_object_mut()?.retain(|key, _| present[key].is_null());
    let add = |text: String, (key, value): (&String, _)| {
        Format::Yaml.set(&text, &keys(&[key]), value).ok()
    };
    missing.as_object()?.iter().try_fold(text.to_owned(), add)
}

pub fn copilot(machine: &Machine) -> Vec<Repair> {
    const KEY: [&str; 4] = ["github.copilot.advanced", "mcp", "servers", SERVER];
    // The package took no notice of `XDG_CONFIG_HOME`.
    let user = match machine.env.os {
        Os::Linux => machine.in_home(".config/Code/User"),
        _ => vscode::user_folder(machine, "Code"),
    };
    let summary = "an entry under a key that VS Code does not read";
    let mend = |text: &str| without_entry(Format::Jsonc, text, &KEY);
    vec![Repair::edit(user.join("settings.json"), summary, mend).of_entry(Format::Jsonc, &KEY)]
}

pub fn cursor(machine: &Machine) -> Vec<Repair> {
    let names = ["mcp.json", ".cursor-plugin/plugin.json", "README.md", "rules/zeromind.mdc"];
    let folder = machine.in_home(".cursor/plugins/local/zeromind");
    Repair::bundle(folder, &[&names[..], &SKILLS].concat(), PACKAGE)
}

pub fn gemini(folder: PathBuf) -> Vec<Repair> {
    let extension = folder.join("extensions").join(SERVER);
    Repair::bundle(extension, &["gemini-extension.json", "GEMINI.md"], PACKAGE)
}

pub fn goose(config: PathBuf) -> Vec<Repair> {
    let summary = "a list of extensions, where Goose reads a map";
    vec![
        Repair::edit(config, summary, |text| without_list(text, "extensions"))
            .of_entry(Format::Yaml, &["extensions"]),
    ]
}

pub fn hermes(machine: &Machine, config: PathBuf) -> Vec<Repair> {
    let names = [&["plugin.yaml", "__init__.py", "ORIENTATION.md"][..], &SKILLS].concat();
    let folder = machine.in_home(".hermes/plugins/zeromind");
    let summary = "a list of servers, where Hermes reads a map";
    let mut repairs = Repair::bundle(folder, &names, "author: OrigoZero");
    repairs.push(Repair::edit(config, summary, |text| without_list(text, "mcp_servers")));
    repairs
}

pub fn zed(machine: &Machine, config: PathBuf) -> Vec<Repair> {
    let extension = machine.in_home(".local/share/zed/extensions/installed/zeromind");
    let summary = "a nested `command`, a form that Zed has retired";
    let mut repairs = Repair::bundle(extension, &["extension.toml", "README.md"], PACKAGE);
    repairs.push(Repair::edit(config, summary, flattened));
    repairs
}

/// Lifts the fields out of the nested command, so that variables added to it are kept.
fn flattened(text: &str) -> Option<String> {
    let mut nested = old_entry(Format::Jsonc, text, &["context_servers", SERVER, "command"])?;
    nested["command"] = nested.as_object_mut()?.remove("path")?;
    Format::Jsonc.set(text, &under("context_servers"), &nested).ok()
}
