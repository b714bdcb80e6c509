//! Whoever makes a call, and how that one hears that a watcher has ended.

use std::sync::Arc;

use super::Record;
use crate::base::OnProgress;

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
    fn is_long_lived(&self) -> bool {
        false
    }

    fn progress(&self, done: f64, total: Option<f64>, message: &str);

    /// Whether the service should be asked for the progress of its own tools.
    fn wants_progress(&self) -> bool {
        false
    }

    /// An upload has put a file at this path in the world.
    fn uploaded(&self, _path: &str) {}

    fn wake(&self) -> Wake {
        Wake::Never
    }

    fn watcher_ended(&self, _record: &Record) {}
}

impl dyn Caller {
    /// Passes the service's progress on, if this caller wants it.
    pub(crate) fn progress_relay(self: &Arc<Self>) -> Option<Box<OnProgress>> {
        let caller = self.wants_progress().then(|| self.clone())?;
        Some(Box::new(move |done, total, message| caller.progress(done, total, message)))
    }
}
