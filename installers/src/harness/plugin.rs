//! Our plugin, as the harness's own plugin manager has it on record.

use super::{Harness, claude, codex, gemini};
use crate::Machine;

/// Its name, and that of its marketplace.
pub const ID: &str = "zeromind@zeromind";

/// One that is installed, and enabled in this project.
pub struct Plugin {
    /// Whether the user's other projects have it too.
    pub is_everywhere: bool,
    /// How the user turns it off.
    pub switch: &'static str,
}

impl Harness {
    pub(crate) fn plugin(&self, machine: &Machine) -> Option<Plugin> {
        match self.id {
            "claude" => claude::plugin(machine),
            "codex" => codex::plugin(machine),
            "gemini" => gemini::plugin(machine),
            _ => None,
        }
    }
}
