//! Watchers: they poll a world until a condition holds or a task ends, and then say so.

mod matcher;
mod owner;
mod polls;
mod record;
mod run;
mod source;
mod stored;
mod task;
mod wake;
mod watcher;

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::{Arc, Once},
};

pub(crate) use matcher::{Matcher, MatcherArgument};
use parking_lot::Mutex;
pub use record::{Record, WatcherState};
pub(crate) use run::Condition;
use serde_json::Value;
pub(crate) use source::Source;
pub use stored::StoredWatcher;
pub(crate) use task::Task;
pub use wake::Wake;
pub(crate) use watcher::Watcher;

use crate::{
    Caller, Failure, Project, Result, Settings,
    engine::{Target, reply::TaskId},
};

pub(crate) const ID_PREFIX: &str = "wat_";
const UNWATCHED: &str = "The watcher was stopped with unwatch.";
const MAX_WATCHING: usize = 1024;
/// Ended watchers stay, for the agent to ask about, until there are this many in all.
const MAX_KEPT: usize = MAX_WATCHING + 256;

/// The watchers of one client.
pub(crate) struct Watchers {
    settings: Arc<Settings>,
    folder: PathBuf,
    swept: Once,
    owner: Mutex<owner::Owner>,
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
    pub fn new(settings: &Arc<Settings>) -> Self {
        Self {
            settings: settings.clone(),
            folder: folder(settings),
            swept: Once::new(),
            owner: Mutex::default(),
            all: Mutex::default(),
            polls: Default::default(),
        }
    }

    pub fn find(&self, id: &str) -> Option<Arc<Watcher>> {
        self.all.lock().iter().find(|watcher| watcher.id == id).cloned()
    }

    /// Task ids start again with each tab, so an earlier tab's counts only until it is delivered.
    pub fn find_task(&self, target: &Target, id: &TaskId) -> Option<Arc<Watcher>> {
        let text = |id: &Value| id.as_str().map_or_else(|| id.to_string(), str::to_owned);
        let (id, tab) = (text(id.value()), serde_json::json!(target.tab()));
        let follows_it = |watcher: &&Arc<Watcher>| {
            let record = watcher.record.borrow();
            record.world == target.world.guid
                && record.task_id().is_some_and(|it| text(it) == id)
                && (record.source["session_id"] == tab || !record.delivered)
        };
        self.all.lock().iter().rfind(follows_it).cloned()
    }

    /// Newest first.
    pub fn list<T>(&self, summary: impl Fn(&Record) -> T) -> Vec<T> {
        self.all.lock().iter().rev().map(|watcher| summary(&watcher.record.borrow())).collect()
    }

    /// False if there was nothing to stop.
    pub fn cancel(&self, id: &str) -> Result<bool> {
        check_id(id)?;
        let mut all = self.all.lock();
        let found =
            all.iter().position(|watcher| watcher.id == id).and_then(|index| all.remove(index));
        let Some(watcher) = found else { return Ok(false) };
        let was_watching = watcher.end(WatcherState::Cancelled, record::because(UNWATCHED));
        let _ = std::fs::remove_file(&watcher.fire_path);
        Ok(was_watching)
    }

    /// Leaves no file that says "watching" with nobody behind it.
    pub fn cancel_all(&self, reason: &str) {
        for watcher in self.all.lock().iter() {
            watcher.end(WatcherState::Cancelled, record::because(reason));
        }
        *self.owner.lock() = Default::default();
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
        let project = Project::current(&self.settings);
        self.swept.call_once(|| project.forget_old_watchers());
        let owner = self.owner.lock().claim(&self.folder);
        let id = format!("{ID_PREFIX}{}", crate::random_id());
        let record = Record {
            state: WatcherState::Watching,
            watcher_id: id.clone(),
            label: subject.label,
            world: target.world.guid.clone(),
            source: subject.source,
            matcher: subject.matcher,
            started_at: record::now_ms(),
            poll_count: 0,
            owner: owner.map_err(|error| Failure::file(&self.folder, error))?,
            delivered: false,
            outcome: Default::default(),
        };
        let watcher = Arc::new(Watcher {
            fire_path: fire_path(&self.folder, &id),
            id,
            record: tokio::sync::watch::Sender::new(record),
            caller,
            saved_at: Mutex::new(tokio::time::Instant::now()),
        });
        watcher.save().map_err(|error| Failure::file(&watcher.fire_path, error))?;
        project.remember_watcher(&watcher.id);
        let mut all = self.all.lock();
        if all.len() >= MAX_KEPT {
            all.iter().position(|watcher| watcher.has_ended()).map(|oldest| all.remove(oldest));
        }
        all.push_back(watcher.clone());
        Ok(watcher)
    }
}

fn folder(settings: &Settings) -> PathBuf {
    settings.state_dir.join("watch")
}

fn fire_path(folder: &Path, id: &str) -> PathBuf {
    folder.join(format!("{id}.json"))
}

/// An id becomes a file name, so only the form that we issue is taken.
fn check_id(id: &str) -> Result<()> {
    let is_issued =
        id.strip_prefix(ID_PREFIX).is_some_and(|it| it.chars().all(|c| c.is_ascii_alphanumeric()));
    is_issued.then_some(()).ok_or_else(|| {
        Failure::argument("`id` takes a watcher_id that watch gave, such as wat_1f0c.")
    })
}
