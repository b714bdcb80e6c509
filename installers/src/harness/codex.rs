//! Codex.

use std::path::{Path, PathBuf};

use super::{Config, Harness, Onboarding, Places, Scope, plain_entry, under};
use crate::{Machine, edit::Format, files, onboarding::RULE};

/// Other harnesses stop loading these once an `AGENTS.md` stands beside them.
const OUTRANKED: [&str; 4] = ["CLAUDE.md", "AGENT.md", "CODEX.md", "GEMINI.md"];

pub static CODEX: Harness = Harness {
    id: "codex",
    name: "Codex",
    restart: "Start a new Codex session. It reads a project's config only in a trusted folder.",
    programs: &["codex"],
    traces: |machine| vec![folder(machine)],
    configs: &[Config {
        files: Places {
            default: Scope::User,
            user: Some(|machine| vec![user_config(machine)]),
            project: Some(|machine| vec![machine.in_project(".codex/config.toml")]),
        },
        format: Format::Toml,
        at: || under("mcp_servers"),
        entry: plain_entry,
        lock_suffix: None,
    }],
    onboarding: Places {
        default: Scope::User,
        user: Some(|machine| vec![Onboarding::Block(instructions(&folder(machine)), &RULE)]),
        project: Some(|machine| vec![project_onboarding(machine)]),
    },
};

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("CODEX_HOME", ".codex")
}

fn user_config(machine: &Machine) -> PathBuf {
    folder(machine).join("config.toml")
}

/// Codex loads one file a folder. An empty override is not filled, as it would hide the other.
fn instructions(folder: &Path) -> PathBuf {
    let overriding = folder.join("AGENTS.override.md");
    let has_text = files::read(&overriding).ok().flatten().is_some_and(|t| !t.trim().is_empty());
    if has_text { overriding } else { folder.join("AGENTS.md") }
}

/// A block in the instructions, unless creating them would hide a file of the user's.
fn project_onboarding(machine: &Machine) -> Onboarding {
    let file = instructions(&machine.project);
    let exists = |name: &str| machine.project.join(name).is_file();
    let fallbacks = fallback_names(machine).unwrap_or_default();
    if !file.exists() && fallbacks.iter().map(String::as_str).chain(OUTRANKED).any(exists) {
        return Onboarding::skill(machine.in_project(".agents"));
    }
    Onboarding::Block(file, &RULE)
}

/// The files that the user told Codex to load where there is no `AGENTS.md`.
fn fallback_names(machine: &Machine) -> Option<Vec<String>> {
    let config = files::read(&user_config(machine)).ok()??;
    let names = Format::Toml.get(&config, &["project_doc_fallback_filenames".into()]).ok()?;
    serde_json::from_value(names.value?).ok()
}
