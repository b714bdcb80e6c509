//! Many harnesses load only the first of several files, so a new one can hide the user's own.

use std::path::{Path, PathBuf};

use super::{Onboarding, names, setting, traces};
use crate::{Machine, edit::Format, files, launch::SERVER, onboarding::RULE};

pub const AMP_GUIDES: [&str; 7] =
    ["AGENTS.md", "Agents.md", "agents.md", "AGENT.md", "Agent.md", "agent.md", "CLAUDE.md"];

/// A project's files, as each harness ranks them.
const RANKINGS: [&[&str]; 6] = [
    // Amp.
    &AMP_GUIDES,
    // Continue, and in part OpenCode.
    &["AGENTS.md", "AGENT.md", "CLAUDE.md", "CODEX.md"],
    // Hermes.
    &[".hermes.md", "HERMES.md", "AGENTS.md", "CLAUDE.md", ".cursorrules", ".cursor/rules"],
    // Zed.
    &[
        ".rules",
        ".cursorrules",
        ".windsurfrules",
        ".github/copilot-instructions.md",
        "AGENT.md",
        "AGENTS.md",
        "CLAUDE.md",
        "GEMINI.md",
    ],
    // Junie.
    &[".junie/AGENTS.md", "AGENTS.md", ".junie/guidelines.md"],
    // Copilot's servers.
    &[".mcp.json", ".github/mcp.json"],
];

/// The file of the user's that some harness would stop loading if `new` were created.
pub(crate) fn hidden_by(machine: &Machine, new: &Path) -> Option<String> {
    if new.exists() || !new.starts_with(&machine.project) {
        return None;
    }
    let fallbacks = codex_fallbacks(machine);
    let codex: Vec<_> =
        ["AGENTS.md"].into_iter().chain(fallbacks.iter().map(String::as_str)).collect();
    RANKINGS.into_iter().chain([&codex[..]]).find_map(|ranking| {
        let rank = ranking.iter().position(|name| machine.in_project(name) == new)?;
        let loaded = ranking.iter().position(|name| is_users(&machine.in_project(name)))?;
        (loaded > rank).then(|| ranking[loaded].to_owned())
    })
}

/// A block in the first of `loaded` that exists, else in `new` if creating that hides nothing.
pub fn block(machine: &Machine, loaded: &[&str], new: &str) -> Option<Onboarding> {
    let new = machine.in_project(new);
    let mut files = loaded.iter().map(|name| machine.in_project(name));
    let file = match files.find(|file| file.is_file()) {
        // Our block stays put when a file that we made for another harness appears above it.
        Some(first) if traces::is_only_ours(&first) && traces::is_only_ours(&new) => new,
        Some(first) => first,
        None if hidden_by(machine, &new).is_some() => return None,
        None => new,
    };
    Some(Onboarding::Block(file, &RULE))
}

fn is_users(path: &Path) -> bool {
    let is_ours = |rule: &PathBuf| rule.file_stem().is_some_and(|stem| stem == SERVER);
    if path.is_dir() {
        return !files::children(path).iter().all(is_ours);
    }
    path.exists() && !traces::is_only_ours(path)
}

/// The files that the user told Codex to load where there is no `AGENTS.md`.
pub fn codex_fallbacks(machine: &Machine) -> Vec<String> {
    let config = machine.folder("CODEX_HOME", ".codex").join("config.toml");
    names(setting(&config, Format::Toml, &["project_doc_fallback_filenames"]))
}
