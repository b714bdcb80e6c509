//! A watcher's state, as its file and its notification show it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WatcherState {
    Watching,
    Fired,
    Timeout,
    /// The tab that ran the task is gone.
    Lost,
    /// Stopped by `unwatch`, or by the server's exit.
    Cancelled,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub state: WatcherState,
    pub watcher_id: String,
    pub label: Option<String>,
    pub world: String,
    pub source: Value,
    pub matcher: Value,
    pub started_at: i64,
    pub poll_count: u64,
    /// What the end state adds.
    #[serde(flatten)]
    pub outcome: Map<String, Value>,
}

impl Record {
    pub fn has_ended(&self) -> bool {
        self.state != WatcherState::Watching
    }
}

pub(super) fn now_ms() -> i64 {
    chrono::Utc::now().timestamp_millis()
}
