//! Whose paths an entry names: the project's, or one machine's.

use std::path::PathBuf;

use crate::launch::{is_placeholder, variables};
use crate::{Launch, Machine};

/// The file that a command names by a path from the project's folder.
pub(super) fn own_program(machine: &Machine, launch: &Launch) -> Option<PathBuf> {
    let command = &launch.command;
    let is_relative =
        command.contains('/') && !is_placeholder(command) && !is_personal_path(command);
    is_relative.then(|| machine.project.join(command))
}

/// An absolute path, or one from a home folder however that is spelled.
pub(super) fn is_personal_path(text: &str) -> bool {
    let homes = [
        "~",
        "$HOME",
        "${HOME}",
        "${userHome}",
        "${env:HOME}",
        "{env:HOME}",
        "%USERPROFILE%",
        "%LOCALAPPDATA%",
        "%APPDATA%",
    ];
    variables::is_absolute(text) || homes.iter().any(|home| text.starts_with(home))
}
