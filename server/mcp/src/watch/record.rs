//! A watcher's state, as its file and its notification show it.

use std::path::PathBuf;

use rmcp::model::ContentBlock;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::ID_PREFIX;
use crate::base::{Destination, Failure, Json, Kind, random_id, without_nulls};

/// The field of an outcome that holds what came with a task's reply, such as a picture.
pub(super) const CONTENT: &str = "content";
const TIMED_OUT: &str = "The watcher's time ran out before it fired.";

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WatcherState {
    #[default]
    Watching,
    Fired,
    Timeout,
    /// The tab that ran the task is gone, or the server that ran the watcher.
    Lost,
    /// Stopped by `unwatch`, or by the server's exit.
    Cancelled,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Record {
    pub state: WatcherState,
    pub watcher_id: String,
    pub label: Option<String>,
    pub world: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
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
    pub(super) fn new(
        label: Option<String>,
        destination: Destination,
        source: Value,
        matcher: Value,
    ) -> Self {
        let (watcher_id, Destination { guid: world, branch, .. }) =
            (format!("{ID_PREFIX}{}", random_id()), destination);
        Self {
            watcher_id,
            label,
            world,
            branch,
            source,
            matcher,
            started_at: now_ms(),
            ..Self::default()
        }
    }

    pub(super) fn is_at(&self, destination: &Destination) -> bool {
        (&self.world, &self.branch) == (&destination.guid, &destination.branch)
    }

    pub fn has_ended(&self) -> bool {
        self.state != WatcherState::Watching
    }

    /// Why a watcher that has ended did not fire, or why its task failed. It has the record's fields.
    pub fn failure(&self) -> Option<Failure> {
        let status = self.outcome.get("value").and_then(Value::as_str);
        let said = ["/reason", "/error", "/result/message", "/result/error", "/result"];
        let mut fields = json!(self);
        let said = said.iter().find_map(|field| fields.pointer(field)?.as_str());
        let failure = match (self.task_id(), self.state, status) {
            (None, WatcherState::Fired, _) | (Some(_), _, Some("finished")) => return None,
            (None, ..) => Failure::new(Kind::NotFired, said.unwrap_or(TIMED_OUT)),
            (Some(_), _, Some("failed" | "cancelled")) => {
                let unexplained =
                    "The task did not finish. The other fields hold what the engine said of it.";
                Failure::of_engine(Kind::TaskFailed, said.unwrap_or(unexplained))
            }
            (Some(_), _, Some(status)) => Failure::outcome_unknown(format!(
                "The task has the status {status:?}, which is not known to mean success or failure"
            )),
            (Some(_), ..) => Failure::outcome_unknown(said.unwrap_or(TIMED_OUT)),
        };
        // A failure has its code under this name.
        fields["task_error"] = fields["error"].take();
        Some(failure.with_all(without_nulls(&fields)))
    }

    /// For an agent, which knows what it asked to have watched. The state file has the rest.
    pub(crate) fn brief(&self) -> Json {
        const BOOKKEEPING: [&str; 7] =
            ["source", "matcher", "owner", "started_at", "poll_count", "matched_at", "fired_at"];
        let Value::Object(mut fields) = json!(self) else { return Json::default() };
        fields.retain(|name, _| !BOOKKEEPING.contains(&name.as_str()));
        Json::of(&fields)
    }

    pub(crate) fn take_content(&mut self) -> Vec<ContentBlock> {
        self.outcome
            .shift_remove(CONTENT)
            .and_then(|it| serde_json::from_value(it).ok())
            .unwrap_or_default()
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
