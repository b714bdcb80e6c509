//! Our plugin, as the harness's own plugin manager has it on record.

/// Its name, and that of its marketplace.
pub const ID: &str = "zeromind@zeromind";

/// One that is installed, and enabled in this project.
pub struct Plugin {
    /// Whether the user's other projects have it too.
    pub is_everywhere: bool,
    /// How the user turns it off.
    pub switch: &'static str,
}
