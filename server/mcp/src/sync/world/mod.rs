//! The world's side. The local engine has methods for it; any other is driven by its shell and Luau.

mod headless;
mod portable;

use std::{fs::File, io, sync::Arc, time::Duration};

use parking_lot::Mutex;

use super::Rules;
use super::content::Hash;
use super::listing::WorldListing;
use crate::base::{Failure, Result, failure};
use crate::engine::{AttachedWorld, Request};
use crate::service::{ToolResult, WorldList};
use crate::watch::{Caller, Watchers};

pub(crate) struct WorldFiles {
    pub(super) target: Arc<AttachedWorld>,
    pub(super) caller: Arc<dyn Caller>,
    watchers: Arc<Watchers>,
    timeout: Duration,
    revisions: Mutex<Revisions>,
}

/// Of the local engine's files.
#[derive(Default)]
struct Revisions {
    /// That of the last full listing, or of our own writes straight after it.
    synced: Option<i64>,
    latest: Option<i64>,
}

pub(super) struct Listed {
    /// `None` if the world is at the revision that the caller knows.
    pub listing: Option<WorldListing>,
    /// How often this folder has synced, where the engine counts that.
    pub sync_count: Option<i64>,
}

/// To be made only if the file still has the hash `old`.
pub(super) struct WorldChange {
    pub path: String,
    pub old: Option<Hash>,
    pub new: Option<Hash>,
    /// `None` deletes the file.
    pub content: Option<NewContent>,
}

pub(super) enum NewContent {
    Bytes(Vec<u8>),
    /// It goes alone, and only to an engine that takes streams.
    Stream(File),
}

/// How one file's transfer went.
pub(super) enum FileOutcome {
    Done {
        size: Option<u64>,
        remark: Option<String>,
    },
    /// One of the two sides is not what its listing said.
    Changed,
    Refused(String),
    Failed(String),
}

/// An outcome for each file: its obstacle, or else the next answer, since only the others were sent.
pub(super) fn outcomes_of(
    obstacles: Vec<Option<FileOutcome>>,
    answers: Vec<FileOutcome>,
) -> Vec<FileOutcome> {
    let mut answers = answers.into_iter();
    let outcomes = obstacles.into_iter().map(|obstacle| obstacle.or_else(|| answers.next()));
    outcomes.map(|outcome| outcome.unwrap_or(FileOutcome::Changed)).collect()
}

/// What a world has at a path.
pub(super) enum Content {
    Absent,
    Bytes(Vec<u8>),
    /// It has to be read as a stream.
    Large,
    /// It has been, with this outcome of the writing.
    Streamed(io::Result<()>),
    Unreadable(String),
}

impl WorldFiles {
    pub fn new(
        target: Arc<AttachedWorld>,
        watchers: Arc<Watchers>,
        caller: Arc<dyn Caller>,
        timeout: Duration,
    ) -> Self {
        Self { target, caller, watchers, timeout, revisions: Mutex::default() }
    }

    fn has_sync_methods(&self) -> bool {
        self.target.capabilities().has_sync_methods
    }

    pub(super) fn takes_streams(&self) -> bool {
        self.has_sync_methods()
    }

    /// The service's name for the world. The one in a project's file may be old, or a stranger's.
    pub(super) async fn name(&self) -> Option<String> {
        let world = self.target.destination();
        self.target.api("world.list").world_named(&world.guid, &[WorldList::Live]).await.ok()?.name
    }

    /// All files, or those among `only` that exist. `binding` is the folder's id.
    pub(super) async fn list(
        &self,
        only: Option<&[String]>,
        rules: &Rules,
        binding: &str,
        known_revision: Option<i64>,
    ) -> Result<Listed> {
        if self.has_sync_methods() {
            return headless::list(self, only, binding, known_revision).await;
        }
        *self.revisions.lock() = Revisions::default();
        Ok(Listed { listing: Some(portable::list(self, only, rules).await?), sync_count: None })
    }

    /// The first of these files, as many as fit in a message, and at least one.
    pub(super) async fn read(&self, paths: &[String]) -> Result<Vec<Content>> {
        if self.has_sync_methods() {
            headless::read(self, paths).await
        } else {
            portable::read(self, paths).await
        }
    }

    /// The inner result is that of writing to `file`.
    pub(super) async fn read_large(&self, path: &str, file: File) -> Result<io::Result<()>> {
        headless::read_large(self, path, file).await
    }

    /// On the local engine, the writes of one `step` are undone together.
    pub(super) async fn write(
        &self,
        changes: Vec<WorldChange>,
        step: &str,
    ) -> Result<Vec<FileOutcome>> {
        match self.has_sync_methods() {
            _ if changes.is_empty() => Ok(Vec::new()),
            true => headless::write(self, changes, step).await,
            false => portable::write(self, changes).await,
        }
    }

    /// False if the engine keeps no such count.
    pub(super) async fn count_sync(&self, binding: &str, count: i64) -> Result<bool> {
        if self.has_sync_methods() {
            headless::count_sync(self, binding, count).await?;
        }
        Ok(self.has_sync_methods())
    }

    /// Where the engine has revisions: the last one whose files have all been listed, or written by us.
    pub(super) fn revision(&self) -> Option<i64> {
        self.revisions.lock().synced
    }

    /// Returns when the world is known to have changed since then. Only the local engine tells.
    pub(super) async fn changed(&self) {
        if self.has_sync_methods() {
            headless::changed(self).await
        } else {
            std::future::pending().await
        }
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
