//! A watcher's state, as its file and its notification show it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WatcherState {
    Watching,
    Fired,
    Timeout,
    /// The tab that ran the task is gone, or the server that ran the watcher.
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
    /// The file beside this one that the server keeps locked.
    #[serde(default)]
    pub(super) owner: PathBuf,
    /// `wait` has given the agent the outcome, so nothing needs to wake it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub delivered: bool,
    /// What the end state adds.
    #[serde(flatten)]
    pub outcome: Map<String, Value>,
}

impl Record {
    pub fn has_ended(&self) -> bool {
        self.state != WatcherState::Watching
    }

    /// Whether it followed a call that would have failed, had that been quick.
    pub fn task_failed(&self) -> bool {
        let has_finished = self.outcome.get("value").is_some_and(|it| it == "finished");
        self.task_id().is_some() && self.has_ended() && !has_finished
    }

    /// Why it did not fire, or why its task failed.
    pub fn failure_message(&self) -> &str {
        let result = self.outcome.get("result");
        let in_result = ["message", "error"].map(|key| result?.get(key));
        let said = [["reason", "error"].map(|key| self.outcome.get(key)), in_result].concat();
        said.into_iter().chain([result]).flatten().find_map(Value::as_str).unwrap_or(
            match self.state {
                WatcherState::Fired => {
                    "The task did not finish. The other fields hold what the engine said of it."
                }
                _ => "The watcher's time ran out before it fired.",
            },
        )
    }

    pub(crate) fn task_id(&self) -> Option<&Value> {
        self.source.get("task_id")
    }

    /// False if it had ended already.
    pub(super) fn end(&mut self, state: WatcherState, outcome: Value) -> bool {
        let ends_now = !self.has_ended();
        if ends_now && let Value::Object(outcome) = outcome {
            (self.state, self.outcome) = (state, outcome);
        }
        ends_now
    }
}

/// The outcome of a watcher that was cut short.
pub(super) fn because(reason: &str) -> Value {
    json!({ "reason": reason, "fired_at": now_ms() })
}

pub(super) fn now_ms() -> i64 {
    chrono::Utc::now().timestamp_millis()
}
