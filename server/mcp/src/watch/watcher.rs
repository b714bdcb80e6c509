//! One watcher's state, kept the same in memory and in its file.

use std::{io, path::PathBuf, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::{sync::watch, time::Instant};

use super::{Record, WatcherState};
use crate::{Caller, private_files};

pub(crate) struct Watcher {
    pub id: String,
    pub fire_path: PathBuf,
    pub(super) record: watch::Sender<Record>,
    pub(super) caller: Arc<dyn Caller>,
    pub(super) saved_at: Mutex<Instant>,
}

impl Watcher {
    pub fn record(&self) -> Record {
        self.record.borrow().clone()
    }

    pub fn has_ended(&self) -> bool {
        self.record.borrow().has_ended()
    }

    pub async fn ended(&self) {
        let _ = self.record.subscribe().wait_for(Record::has_ended).await;
    }

    pub fn is_delivered(&self) -> bool {
        self.record.borrow().delivered
    }

    /// The record, for the agent. Once that has seen the end, nothing wakes it for this watcher.
    pub fn deliver(&self) -> Record {
        let is_news = self.record.send_if_modified(|record| {
            record.has_ended() && !std::mem::replace(&mut record.delivered, true)
        });
        // Saving would bring back the file that `unwatch` removed.
        if is_news && self.fire_path.exists() {
            let _ = self.save();
        }
        self.record()
    }

    pub(super) fn save(&self) -> io::Result<()> {
        *self.saved_at.lock() = Instant::now();
        private_files::write_json(&self.fire_path, &*self.record.borrow())
    }

    /// The count reaches the file at most once in `interval`.
    pub(super) fn count_poll(&self, interval: Duration) {
        self.record.send_if_modified(|record| {
            record.poll_count += 1;
            false
        });
        if self.saved_at.lock().elapsed() >= interval {
            let _ = self.save();
        }
    }

    /// False if it had ended already.
    pub(super) fn end(&self, state: WatcherState, outcome: Value) -> bool {
        let ends_now = self.record.send_if_modified(|record| record.end(state, outcome));
        if ends_now {
            // The notification below still tells the agent if the disk is full.
            let _ = self.save();
        }
        if ends_now && state != WatcherState::Cancelled {
            self.caller.watcher_ended(&self.record());
        }
        ends_now
    }
}
