//! Whoever makes a call, and how that one hears that a watcher has ended.

use super::Record;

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

/// An MCP client, or a person at the command line.
pub trait Caller: Send + Sync {
    /// The client's name for itself.
    fn name(&self) -> String;

    /// Whether it is still there after this call, to hear of a tab that opens or a watcher that ends.
    fn stays(&self) -> bool {
        false
    }

    fn progress(&self, done: u64, total: Option<u64>, message: &str);

    /// An upload has put a file at this path in the world.
    fn uploaded(&self, _path: &str) {}

    fn wake(&self) -> Wake {
        Wake::Never
    }

    fn watcher_ended(&self, _record: &Record) {}
}
