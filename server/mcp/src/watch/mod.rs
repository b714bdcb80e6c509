//! Watchers: they poll a world until a condition holds or a task ends, and then say so.

mod caller;
mod finish;
mod matcher;
mod owner;
mod polls;
mod record;
mod run;
mod shell;
mod source;
mod stored;
mod stream;
mod task;
mod wake;
mod watcher;

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;
use serde_json::Value;
use zeromind_common::{OrLog, files};

use self::owner::Owner;
use crate::base::{Failure, Kind, Result, Settings, disk, fail};
use crate::engine::{AttachedWorld, TaskId};

pub use self::{
    caller::{Caller, Wake},
    record::{Record, WatcherState},
    stored::StoredWatcher,
    stream::Streams,
};
pub(crate) use self::{
    matcher::{Matcher, MatcherArgument},
    run::Condition,
    source::Source,
    task::{Task, logs_so_far},
    watcher::Watcher,
};

pub(crate) const ID_PREFIX: &str = "wat_";
const UNWATCHED: &str = "The watcher was stopped with unwatch.";
const MAX_WATCHING: usize = 1024;
/// Ended watchers stay, for the agent to ask about, until there are this many in all.
const MAX_KEPT: usize = MAX_WATCHING + 256;

/// The watchers of one client.
pub(crate) struct Watchers {
    settings: Arc<Settings>,
    owner: Arc<Mutex<Owner>>,
    /// Oldest first.
    all: Mutex<VecDeque<Arc<Watcher>>>,
    adding: tokio::sync::Mutex<()>,
    polls: polls::Polls,
}

impl Watchers {
    pub fn new(settings: &Arc<Settings>, project_folder: &Path) -> Self {
        let (all, adding, polls) = Default::default();
        let owner = Arc::new(Mutex::new(Owner::new(project_folder.into())));
        Self { settings: settings.clone(), owner, all, adding, polls }
    }

    /// Later watchers belong to this project.
    pub fn move_to(&self, project_folder: &Path) {
        self.owner.lock().move_to(project_folder.into());
    }

    pub fn find(&self, id: &str) -> Option<Arc<Watcher>> {
        self.all.lock().iter().find(|watcher| watcher.id == id).cloned()
    }

    /// Task ids start again with each tab, so an earlier tab's counts only until it is delivered.
    pub fn find_task(&self, target: &AttachedWorld, id: &TaskId) -> Option<Arc<Watcher>> {
        let text = |id: &Value| id.as_str().map_or_else(|| id.to_string(), str::to_owned);
        let (id, tab, destination) =
            (text(id.value()), serde_json::json!(target.tab()), target.destination());
        let follows_it = |watcher: &&Arc<Watcher>| {
            let record = watcher.record.borrow();
            record.is_at(&destination)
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
        disk::queue(move || {
            _ = files::remove(&watcher.fire_path).or_log("remove a watcher's file")
        });
        Ok(was_watching)
    }

    /// Leaves no file that says "watching" with nobody behind it.
    pub fn cancel_all(&self, reason: &str) {
        for watcher in self.all.lock().iter() {
            watcher.end(WatcherState::Cancelled, record::because(reason));
        }
        // The lock goes after the last states are written, or they would count as lost.
        if !self.all.lock().is_empty() {
            let owner = self.owner.clone();
            disk::queue(move || owner.lock().let_go());
        }
    }

    /// The newest watcher whose outcome the caller has not had.
    pub fn undelivered(&self) -> Option<Arc<Watcher>> {
        self.all.lock().iter().rfind(|watcher| !watcher.is_delivered()).cloned()
    }

    async fn add(&self, caller: Arc<dyn Caller>, mut record: Record) -> Result<Arc<Watcher>> {
        if self.all.lock().iter().filter(|watcher| !watcher.has_ended()).count() >= MAX_WATCHING {
            let cause = format!("{MAX_WATCHING} watchers are running, which is the limit.");
            return Err(
                Failure::new(Kind::TooManyWatchers, cause).advise("Stop some with unwatch.")
            );
        }
        let (settings, owner) = (self.settings.clone(), self.owner.clone());
        let fire_path = fire_path(&settings, &record.watcher_id);
        let path = fire_path.clone();
        let record = disk::run(move || {
            let mut owner = owner.lock();
            record.owner = owner.claim(files::folder_of(&path))?;
            let project = owner.project(&settings);
            disk::write_json(&path, &record)?;
            project.remember_watcher(&record.watcher_id);
            Ok(record)
        });
        let record = record.await.map_err(|error| Failure::file(&fire_path, error))?;
        let watcher = Arc::new(Watcher::new(record, fire_path, caller));
        let mut all = self.all.lock();
        if all.len() >= MAX_KEPT {
            all.iter().position(|watcher| watcher.has_ended()).map(|oldest| all.remove(oldest));
        }
        all.push_back(watcher.clone());
        Ok(watcher)
    }
}

fn fire_path(settings: &Settings, id: &str) -> PathBuf {
    settings.state_dir.join("watch").join(format!("{id}.json"))
}

/// An id becomes a file name, so only the form that we issue is taken.
fn check_id(id: &str) -> Result<()> {
    let is_issued =
        id.strip_prefix(ID_PREFIX).is_some_and(|it| it.chars().all(|c| c.is_ascii_alphanumeric()));
    if !is_issued {
        fail!(InvalidArgument, "`id` takes a watcher_id that watch gave, such as wat_1f0c.");
    }
    Ok(())
}
