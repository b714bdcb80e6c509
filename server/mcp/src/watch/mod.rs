//! Watchers: they poll a world until a condition holds or a task ends, and then say so.

mod matcher;
mod polls;
mod record;
mod run;
mod source;
mod task;
mod watcher;

use std::{
    collections::VecDeque,
    path::PathBuf,
    sync::{Arc, Once},
};

pub(crate) use matcher::{Matcher, MatcherArgument};
use parking_lot::Mutex;
pub use record::{Record, WatcherState};
pub(crate) use run::Condition;
use serde_json::{Value, json};
pub(crate) use source::Source;
pub(crate) use watcher::Watcher;

use crate::{Caller, Failure, Result, Settings, engine::Target, private_files};

const MAX_WATCHING: usize = 1024;
/// Ended watchers stay, for the agent to ask about, until there are this many in all.
const MAX_KEPT: usize = MAX_WATCHING + 256;

/// The watchers of one client.
pub(crate) struct Watchers {
    folder: PathBuf,
    swept: Once,
    /// Oldest first.
    all: Mutex<VecDeque<Arc<Watcher>>>,
    polls: polls::Polls,
}

struct Subject {
    label: Option<String>,
    source: Value,
    matcher: Value,
}

impl Watchers {
    pub fn new(settings: &Settings) -> Self {
        let folder = settings.state_dir.join("watch");
        Self { folder, swept: Once::new(), all: Mutex::default(), polls: Default::default() }
    }

    /// False if there was nothing to stop.
    pub fn cancel(&self, id: &str) -> Result<bool> {
        check_id(id)?;
        let mut all = self.all.lock();
        let found =
            all.iter().position(|watcher| watcher.id == id).and_then(|index| all.remove(index));
        let Some(watcher) = found else { return Ok(false) };
        let was_watching = watcher.end(WatcherState::Cancelled, json!({}));
        let _ = std::fs::remove_file(&watcher.fire_path);
        Ok(was_watching)
    }

    /// Leaves no file that says "watching" with nobody behind it.
    pub fn cancel_all(&self, reason: &str) {
        for watcher in self.all.lock().iter() {
            watcher.end(
                WatcherState::Cancelled,
                json!({ "reason": reason, "fired_at": record::now_ms() }),
            );
        }
    }

    fn watching(&self) -> usize {
        self.all.lock().iter().filter(|watcher| !watcher.has_ended()).count()
    }

    fn add(
        &self,
        caller: Arc<dyn Caller>,
        target: &Target,
        subject: Subject,
    ) -> Result<Arc<Watcher>> {
        if self.watching() >= MAX_WATCHING {
            let message = format!(
                "{MAX_WATCHING} watchers are running, which is the limit. Stop some with unwatch."
            );
            return Err(Failure::new("too_many_watchers", message));
        }
        self.swept.call_once(|| private_files::sweep(&self.folder));
        let id = format!("wat_{}", crate::random_id());
        let record = Record {
            state: WatcherState::Watching,
            watcher_id: id.clone(),
            label: subject.label,
            world: target.world.guid.clone(),
            source: subject.source,
            matcher: subject.matcher,
            started_at: record::now_ms(),
            poll_count: 0,
            outcome: Default::default(),
        };
        let watcher = Arc::new(Watcher {
            fire_path: self.folder.join(format!("{id}.json")),
            id,
            record: tokio::sync::watch::Sender::new(record),
            caller,
            saved_at: Mutex::new(tokio::time::Instant::now()),
        });
        watcher.save().map_err(|error| Failure::file(&watcher.fire_path, error))?;
        let mut all = self.all.lock();
        if all.len() >= MAX_KEPT {
            all.iter().position(|watcher| watcher.has_ended()).map(|oldest| all.remove(oldest));
        }
        all.push_back(watcher.clone());
        Ok(watcher)
    }
}

/// An id becomes a file name, so only the form that we issue is taken.
fn check_id(id: &str) -> Result<()> {
    let is_issued =
        id.strip_prefix("wat_").is_some_and(|it| it.chars().all(|c| c.is_ascii_alphanumeric()));
    is_issued.then_some(()).ok_or_else(|| {
        Failure::argument("`id` takes a watcher_id that watch gave, such as wat_1f0c.")
    })
}
