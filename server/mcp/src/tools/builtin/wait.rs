//! Blocking until a watcher or a background task ends.

use std::{sync::Arc, time::Duration};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep};

use super::prelude::*;
use crate::base::{Failure, Json, Kind, Output, Result, excerpt, fail, without_nulls};
use crate::engine::{Request, TaskId};
use crate::watch::{Caller, ID_PREFIX, Record, StoredWatcher, Task, Wake, Watcher, logs_so_far};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

/// Waits for a watcher's or task's outcome. With no id, lists watchers.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("additionalProperties" = true))]
pub(crate) struct Wait {
    id: Option<Value>,
    timeout_ms: Option<u64>,
    // The engine's guides teach these three, for its own method of this name.
    #[schemars(skip)]
    #[serde(rename = "taskId")]
    task_id: Option<Value>,
    #[schemars(skip)]
    #[serde(rename = "kickoffId")]
    kickoff_id: Option<Value>,
    #[schemars(skip)]
    timeout_secs: Option<Value>,
    #[schemars(skip)]
    #[serde(flatten)]
    more: Map<String, Value>,
}

enum Awaited {
    Watcher(String),
    Task(TaskId),
}

impl Declaration for Wait {
    const NAME: &str = "wait";
    const TOOLSET: Toolset = Toolset::Watch;
    const EFFECT: Effect = Effect::Reads;
    const RELIES_ON: &[Reliance] = &[(Self::NAME, &["taskId", "kickoffId", "timeout_secs"])];
    const ONLY_WAITS: bool = true;

    /// It keeps its own time, and running out of it is no failure.
    fn deadline(&self, _usual: Duration) -> Duration {
        Duration::MAX
    }

    async fn run(self, call: &Call) -> Result<Output> {
        let limit = self.timeout()?.min(longest_call(&*call.caller));
        let watchers = &call.workspace.watchers;
        let watcher = match self.awaited()? {
            None => return Ok(list(call)),
            Some(Awaited::Task(id)) => watcher_of(call, id, &self.more).await?,
            Some(Awaited::Watcher(id)) => match watchers.find(&id) {
                Some(watcher) => watcher,
                None => return wait_elsewhere(call, &id, limit).await,
            },
        };
        within(call, limit, watcher.ended()).await;
        let record = watcher.deliver().await;
        if record.has_ended() {
            return outcome(record, limit, call);
        }
        // As in a task's handoff: this call may have started the watcher, and a plugin looks here.
        let meta = json!({ "watcher_id": watcher.id, "fire_path": watcher.fire_path });
        let mut json = shown(&record, call).with("_meta", meta);
        if let Some(target) = call.workspace.attached()
            && let Some(logs) = logs_so_far(&target, &record).await
        {
            json = json.with("logs", logs);
        }
        Ok(json.with("next_step", watcher.wake_instructions()).into())
    }
}

impl Wait {
    fn timeout(&self) -> Result<Duration> {
        match (self.timeout_ms, self.timeout_secs.as_ref()) {
            (Some(ms), _) => Ok(Duration::from_millis(ms)),
            (None, None) => Ok(Duration::MAX),
            (None, Some(seconds)) => (seconds.as_f64())
                .or_else(|| seconds.as_str()?.parse().ok())
                .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
                .ok_or_else(|| Failure::argument("`timeout_secs` takes a number of at least 0.")),
        }
    }

    fn awaited(&self) -> Result<Option<Awaited>> {
        let (id, is_kickoff) = match self.id.clone().or(self.task_id.clone()) {
            None => (self.kickoff_id.clone(), true),
            id => (id, false),
        };
        Ok(Some(match id {
            None => return Ok(None),
            Some(Value::String(id)) if id.starts_with(ID_PREFIX) => Awaited::Watcher(id),
            Some(id @ (Value::String(_) | Value::Number(_))) if is_kickoff => {
                Awaited::Task(TaskId::Kickoff(id))
            }
            Some(Value::String(id)) => {
                Awaited::Task(TaskId::Task(id.parse::<u64>().map_or(json!(id), Value::from)))
            }
            Some(id @ Value::Number(_)) => Awaited::Task(TaskId::Task(id)),
            Some(_) => fail!(InvalidArgument, "`id` takes a watcher_id or a task's id."),
        }))
    }
}

/// A little under the time after which each harness, by default, gives up on a call.
fn longest_call(caller: &dyn Caller) -> Duration {
    match caller.name().as_str() {
        _ if caller.wake() == Wake::Task || !caller.is_long_lived() => Duration::MAX,
        "claude-code" | "gemini-cli-mcp-client" => Duration::from_secs(570),
        "codex-mcp-client" => Duration::from_secs(280),
        _ => Duration::from_secs(50),
    }
}

async fn watcher_of(call: &Call, id: TaskId, more: &Map<String, Value>) -> Result<Arc<Watcher>> {
    let (watchers, target) = (&call.workspace.watchers, call.target().await?);
    if let Some(watcher) = watchers.find_task(&target, &id) {
        return Ok(watcher);
    }
    let task = Task::started_by(&Request::new(Wait::NAME, more), target.tab(), id);
    watchers.follow_task(call.caller.clone(), target, task, "task".to_owned()).await
}

/// The record is not marked as delivered: the agent that started the watcher has not seen it.
async fn wait_elsewhere(call: &Call, id: &str, limit: Duration) -> Result<Output> {
    let mut watcher = StoredWatcher::open(call.settings(), id)?;
    match within(call, limit, watcher.ended()).await.transpose()? {
        Some(()) => outcome(watcher.record, limit, call),
        None => Ok(shown(&watcher.record, call).with("next_step", "Call wait again.").into()),
    }
}

async fn within<T>(call: &Call, limit: Duration, end: impl Future<Output = T>) -> Option<T> {
    let reporting = async {
        let started = Instant::now();
        loop {
            call.caller.progress(started.elapsed().as_secs() as f64, None, "Still watching.");
            sleep(PROGRESS_INTERVAL).await;
        }
    };
    tokio::select! {
        biased;
        end = end => Some(end),
        () = sleep(limit) => None,
        never = reporting => never,
    }
}

fn outcome(mut record: Record, limit: Duration, call: &Call) -> Result<Output> {
    // A script that waits with no limit of its own goes by the exit status.
    let must_fire = !call.caller.is_long_lived() && limit == Duration::MAX;
    let content = record.take_content();
    match record.failure() {
        Some(failure) if must_fire || !failure.is(Kind::NotFired) => {
            Err(failure.with_attachments(content))
        }
        _ => Ok(Output::from(shown(&record, call)).followed_by(content)),
    }
}

/// A command prints the whole record, since a script may read any of it.
fn shown(record: &Record, call: &Call) -> Json {
    if call.caller.is_long_lived() { record.brief() } else { Json::of(record) }
}

fn list(call: &Call) -> Output {
    let summary = |record: &Record| {
        without_nulls(&json!({
            "watcher_id": record.watcher_id,
            "state": record.state,
            "label": record.label.as_ref().map(|label| excerpt(label, 80)),
            "world": record.world,
            "branch": record.branch,
            "taskId": record.task_id(),
            "delivered": record.delivered.then_some(true),
        }))
    };
    json!({ "watchers": call.workspace.watchers.list(summary) }).into()
}
