//! The words that tell an agent how it will learn that a watcher has ended.

use zeromind_common::shell;

use super::{Wake, Watcher};

impl Watcher {
    pub fn wake_instructions(&self) -> String {
        let id = &self.id;
        let wait = format!("wait with id \"{id}\"");
        match self.caller.wake() {
            Wake::Task => format!(
                "Call {wait}. It goes on in the background, so you can end your turn: \
                 its outcome starts a new one."
            ),
            Wake::Message => format!(
                "You can end your turn: a message starts a new one when the watcher ends. \
                 Then, or to block right now, call {wait}."
            ),
            Wake::Never => {
                let shell = program().map(|program| {
                    format!(" If a background command's end wakes you, run `{program} wait {id}` as one.")
                });
                format!(
                    "Call {wait}, and again while it says \"watching\". \
                     Nothing wakes you once your turn has ended.{}",
                    shell.unwrap_or_default()
                )
            }
        }
    }
}

/// This program as a shell word. An update may have deleted the file that it started from.
fn program() -> Option<String> {
    let running = std::env::current_exe().ok().filter(|path| path.exists());
    let path = running.or_else(|| which::which_global("zeromind").ok())?;
    Some(shell::for_sh(path.to_str()?))
}
