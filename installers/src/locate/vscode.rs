//! The folders of VS Code, which Copilot and several extensions share.

use std::path::{Path, PathBuf};

use super::traces;
use crate::{Machine, files};

const EDITIONS: [&str; 2] = ["Code", "Code - Insiders"];
const FORKS: [&str; 3] = ["VSCodium", "Cursor", "Windsurf"];

pub fn user_folder(machine: &Machine, edition: &str) -> PathBuf {
    machine.in_app_data(edition).join("User")
}

/// The `User` folder of each edition that is here.
pub fn user_folders(machine: &Machine) -> Vec<PathBuf> {
    let editions = EDITIONS.into_iter().zip(["code", "code-insiders"]);
    let is_here = |&(edition, program): &(&str, &str)| {
        is_used(&user_folder(machine, edition)) || machine.has_program(program)
    };
    editions.filter(is_here).map(|(edition, _)| user_folder(machine, edition)).collect()
}

/// Those, and their other profiles, which inherit nothing.
pub fn profiles(machine: &Machine) -> Vec<PathBuf> {
    let with_others = |user: PathBuf| {
        let others = files::children(&user.join("profiles")).into_iter();
        [user]
            .into_iter()
            .chain(others.filter(|profile| profile.is_dir() && !profile.ends_with("builtin")))
    };
    user_folders(machine).into_iter().flat_map(with_others).collect()
}

pub fn storage(machine: &Machine, edition: &str, extension: &str) -> PathBuf {
    user_folder(machine, edition).join("globalStorage").join(extension)
}

/// An extension's storage in each editor that has run it.
pub fn storages(machine: &Machine, extension: &str) -> Vec<PathBuf> {
    let folders = EDITIONS.iter().chain(&FORKS).map(|edition| storage(machine, edition, extension));
    folders.filter(|folder| folder.is_dir()).collect()
}

/// The file `name` among the settings in each of those.
pub fn settings_files(machine: &Machine, extension: &str, name: &str) -> Vec<PathBuf> {
    storages(machine, extension).iter().map(|folder| folder.join("settings").join(name)).collect()
}

/// An extension's config that we created is no sign of the editor.
fn is_used(user: &Path) -> bool {
    ["mcp.json", "settings.json"].iter().any(|name| user.join(name).exists())
        || traces::proves_use(user)
}
