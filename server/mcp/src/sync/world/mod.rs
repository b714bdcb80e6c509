//! The world's side. The local engine has methods for it; any other is driven by its shell and Luau.

mod headless;
mod portable;

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::time::Instant;

use super::{Hash, Hashes};
use crate::base::{Failure, FileNote, Result, failure};
use crate::engine::{AttachedWorld, Request};
use crate::service::ToolResult;
use crate::watch::{Caller, Watchers};

pub(crate) struct WorldFiles {
    pub(super) target: Arc<AttachedWorld>,
    pub(super) caller: Arc<dyn Caller>,
    watchers: Arc<Watchers>,
    timeout: Duration,
    /// Of the local engine's files, as far as we have synced them.
    revision: Mutex<i64>,
    /// When any other engine is next listed, in a watch.
    next_listing: Mutex<Instant>,
}

#[derive(Default)]
pub(super) struct WorldListing {
    pub files: Hashes,
    pub unreadable: Vec<FileNote>,
}

/// To be made only if the file still has the hash `old`.
pub(super) struct WorldChange {
    pub path: String,
    pub old: Option<Hash>,
    pub new: Option<Hash>,
    /// Nothing deletes the file.
    pub content: Option<Vec<u8>>,
}

/// How one file's transfer went.
pub(super) enum FileOutcome {
    Done {
        remark: Option<String>,
    },
    /// One of the two sides is not what its listing said.
    Changed,
    Secret(String),
    Failed(String),
}

/// A file's bytes, nothing where there is no file, or why it cannot be read.
pub(super) type Content = Result<Option<Vec<u8>>, String>;

impl WorldFiles {
    pub fn new(
        target: Arc<AttachedWorld>,
        watchers: Arc<Watchers>,
        caller: Arc<dyn Caller>,
        timeout: Duration,
    ) -> Self {
        let (revision, next_listing) = (Mutex::new(0), Mutex::new(Instant::now()));
        Self { target, caller, watchers, timeout, revision, next_listing }
    }

    fn has_sync_methods(&self) -> bool {
        self.target.capabilities().has_sync_methods
    }

    /// All files, or those among `only` that exist.
    pub(super) async fn list(&self, only: Option<&[String]>) -> Result<WorldListing> {
        if self.has_sync_methods() {
            headless::list(self, only).await
        } else {
            portable::list(self, only).await
        }
    }

    /// The first of these files, as many as fit in a message, and at least one.
    pub(super) async fn read(&self, paths: &[String]) -> Result<Vec<Content>> {
        if self.has_sync_methods() {
            headless::read(self, paths).await
        } else {
            portable::read(self, paths).await
        }
    }

    /// On the local engine, the writes of one `step` are undone together.
    pub(super) async fn write(
        &self,
        changes: Vec<WorldChange>,
        step: &str,
    ) -> Result<Vec<FileOutcome>> {
        if self.has_sync_methods() {
            headless::write(self, changes, step).await
        } else {
            portable::write(self, changes).await
        }
    }

    /// Returns when the world may have changed since its last full listing.
    pub(super) async fn changed(&self) {
        if self.has_sync_methods() {
            return headless::changed(self).await;
        }
        let due = *self.next_listing.lock();
        tokio::time::sleep_until(due).await;
    }

    async fn call(&self, request: Request<'_>) -> Result<ToolResult> {
        self.watchers.call_to_end(&self.caller, &self.target, request, self.timeout).await
    }
}

fn unexpected(what: &str) -> Failure {
    failure!(
        UnexpectedReply,
        "The engine's answer to {what} cannot be read.",
        "Sync again, or report it."
    )
}
