//! Many harnesses load only the first of several files, so a new one can hide the user's own.

use std::path::{Path, PathBuf};

use super::{Onboarding, names, setting, traces};
use crate::edit::{Format, markdown};
use crate::{Machine, files, launch::SERVER, onboarding::RULE};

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
    &[".junie/AGENTS.md", "AGENTS.md", ".junie/guidelines.md", ".junie/guidelines"],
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
    let here = RANKINGS.into_iter().chain([&codex[..]]).find_map(|ranking| {
        let rank = ranking.iter().position(|name| machine.in_project(name) == new)?;
        let loaded = ranking.iter().position(|name| is_users(&machine.in_project(name)))?;
        (loaded > rank).then(|| ranking[loaded].to_owned())
    });
    here.or_else(|| hidden_above(machine, new))
}

/// OpenCode loads a `CLAUDE.md` above the folder only while there is no `AGENTS.md` on the way up.
fn hidden_above(machine: &Machine, new: &Path) -> Option<String> {
    let find = |name| machine.up_to_repository().map(|it| it.join(name)).find(|it| is_users(it));
    let is_first = new == machine.in_project("AGENTS.md") && find("AGENTS.md").is_none();
    find("CLAUDE.md").filter(|_| is_first).map(|hidden| hidden.display().to_string())
}

/// Whether our block in `file` is, or would be, within the bytes that a harness reads of it.
pub fn fits(file: &Path, max_bytes: usize) -> bool {
    let with_block = markdown::set(&files::text_or_empty(file), &RULE.render(None));
    with_block.ok().and_then(|text| markdown::end(&text)).is_none_or(|end| end <= max_bytes)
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
