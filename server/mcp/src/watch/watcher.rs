//! One watcher's state, kept the same in memory and in its file.

use std::{path::PathBuf, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::{sync::watch, time::Instant};

use super::{Caller, Record, UNWATCHED, WatcherState};
use crate::base::disk;

pub(crate) struct Watcher {
    pub id: String,
    pub fire_path: PathBuf,
    pub(super) record: watch::Sender<Record>,
    pub(super) caller: Arc<dyn Caller>,
    saved_at: Mutex<Instant>,
}

impl Watcher {
    pub(super) fn new(record: Record, fire_path: PathBuf, caller: Arc<dyn Caller>) -> Self {
        let (id, saved_at) = (record.watcher_id.clone(), Mutex::new(Instant::now()));
        Self { id, fire_path, record: watch::Sender::new(record), caller, saved_at }
    }

    pub fn has_ended(&self) -> bool {
        self.record.borrow().has_ended()
    }

    pub async fn ended(&self) {
        // This fails only when the sender is gone, and `self` holds that.
        self.record.subscribe().wait_for(Record::has_ended).await.ok();
    }

    pub fn is_delivered(&self) -> bool {
        self.record.borrow().delivered
    }

    /// The record, for the agent. Once that has seen the end, nothing wakes it for this watcher.
    pub async fn deliver(&self) -> Record {
        let is_news = self.record.send_if_modified(|record| {
            record.has_ended() && !std::mem::replace(&mut record.delivered, true)
        });
        let record = self.record.borrow().clone();
        // Saving would bring back the file that `unwatch` removed.
        if is_news && record.outcome.get("reason").is_none_or(|reason| reason != UNWATCHED) {
            self.save();
        }
        disk::flush().await;
        record
    }

    fn save(&self) {
        *self.saved_at.lock() = Instant::now();
        disk::queue_json(self.fire_path.clone(), self.record.borrow().clone());
    }

    /// The count reaches the file at most once in `interval`.
    pub(super) fn count_poll(&self, interval: Duration) {
        self.record.send_if_modified(|record| {
            record.poll_count += 1;
            false
        });
        if self.saved_at.lock().elapsed() >= interval {
            self.save();
        }
    }

    /// False if it had ended already.
    pub(super) fn end(&self, state: WatcherState, outcome: Value) -> bool {
        let ends_now = self.record.send_if_modified(|record| record.end(state, outcome));
        if ends_now {
            self.save();
        }
        ends_now
    }
}
