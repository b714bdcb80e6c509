//! Claude Desktop. It has no file for onboarding.

use std::path::{Path, PathBuf};

use zeromind_common::Os;

use super::{Config, Harness, expansion::Expansion};
use crate::{Machine, files, locate::Places, machine::below};

pub static CLAUDE_DESKTOP: Harness = Harness {
    id: "claude-desktop",
    name: "Claude Desktop",
    restart: "Quit Claude Desktop, and open it again.",
    programs: &[],
    traces: folders,
    configs: &[Config {
        files: Places::user_only(|machine| {
            folders(machine)
                .iter()
                .map(|folder| folder.join("claude_desktop_config.json"))
                .collect()
        }),
        expansion: Expansion::None,
        refuses_bom: true,
        ..Config::USUAL
    }],
    onboarding: Places::NONE,
    names_project: false,
    ..Harness::USUAL
};

/// With a third party's models, it uses a folder of another name.
fn folders(machine: &Machine) -> Vec<PathBuf> {
    let mut others = vec![machine.in_app_data("Claude-3p")];
    others.extend((machine.env.os == Os::Windows).then(|| machine.in_local_data("Claude-3p")));
    others.retain(|folder| folder.exists());
    [usual_folders(machine), others].concat()
}

/// A packaged (MSIX) build reads its own copy of the roaming folder, which hides the real one.
fn usual_folders(machine: &Machine) -> Vec<PathBuf> {
    let is_claude = |package: &PathBuf| {
        package.file_name().is_some_and(|name| name.to_string_lossy().starts_with("Claude_"))
    };
    let packages = match machine.env.os {
        Os::Windows => files::children(&machine.in_local_data("Packages")),
        _ => Vec::new(),
    };
    let roaming = machine.in_app_data("Claude");
    let has_config = |folder: &Path| folder.join("claude_desktop_config.json").exists();
    let copies = packages
        .into_iter()
        .filter(is_claude)
        .map(|package| below(&package, "LocalCache/Roaming/Claude"));
    let used: Vec<_> = copies.filter(|copy| has_config(copy) || !has_config(&roaming)).collect();
    if used.is_empty() { vec![roaming] } else { used }
}
