//! The folders of VS Code, which Copilot and several extensions share.

use std::path::{Path, PathBuf};

use super::traces;
use crate::{Machine, files};

/// The name of each one's folder, and its program.
const EDITIONS: [(&str, &str); 2] = [("Code", "code"), ("Code - Insiders", "code-insiders")];
/// Below the home: the Flatpak's, and those of the server that runs in WSL, over SSH and in a container.
const OTHER_INSTALLS: [&str; 3] = [
    ".var/app/com.visualstudio.code/config/Code/User",
    ".vscode-server/data/User",
    ".vscode-server-insiders/data/User",
];
const FORKS: [&str; 4] = ["VSCodium", "Cursor", "Windsurf", "Devin"];

pub fn user_folder(machine: &Machine, edition: &str) -> PathBuf {
    machine.in_app_data(edition).join("User")
}

/// The `User` folder of each install that is here.
pub fn user_folders(machine: &Machine) -> Vec<PathBuf> {
    let is_here = |&(edition, program): &(&str, &str)| {
        is_used(&user_folder(machine, edition)) || machine.has_program(program)
    };
    let editions = EDITIONS.into_iter().filter(is_here);
    let others = OTHER_INSTALLS.map(|folder| machine.in_home(folder)).into_iter();
    editions
        .map(|(edition, _)| user_folder(machine, edition))
        .chain(others.filter(|it| is_used(it)))
        .collect()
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

fn storage(user: &Path, extension: &str) -> PathBuf {
    user.join("globalStorage").join(extension)
}

pub fn usual_storage(machine: &Machine, extension: &str) -> PathBuf {
    storage(&user_folder(machine, EDITIONS[0].0), extension)
}

/// An extension's storage in each editor that has run it.
pub fn storages(machine: &Machine, extension: &str) -> Vec<PathBuf> {
    let editors = EDITIONS.map(|(edition, _)| edition).into_iter().chain(FORKS);
    let users = editors.map(|editor| user_folder(machine, editor));
    let users = users.chain(OTHER_INSTALLS.map(|folder| machine.in_home(folder)));
    users.map(|user| storage(&user, extension)).filter(|folder| folder.is_dir()).collect()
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
