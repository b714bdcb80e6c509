//! How an agent learns that a watcher has ended, and the words that tell it so.

use super::Watcher;

/// What starts a new turn in the calling harness.
#[derive(Clone, Copy, PartialEq)]
pub enum Wake {
    /// `wait` becomes an MCP task, and the harness polls that.
    Task,
    /// The harness is sent a message, by this server or by a plugin.
    Message,
    /// The agent has to stay in its turn.
    Never,
}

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
                    format!(
                        " If the end of a background shell command wakes you, \
                         you can run `{program} wait {id}` as one instead."
                    )
                });
                format!(
                    "Call {wait}, and again for as long as its state is \"watching\". \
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
    Some(shlex::try_quote(path.to_str()?).ok()?.into_owned())
}
