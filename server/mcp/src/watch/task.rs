//! Asks the engine how a background task is doing.

use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::time::timeout;

use super::{Record, Source, record::CONTENT};
use crate::base::{Failure, Json, Kind, Ran, Result, excerpt, fail, luau, pick, without_nulls};
use crate::engine::{Answer, AttachedWorld, Reply, Request, TabId, TaskId};
use crate::service::ReplyText;

const LOGS_TIMEOUT: Duration = Duration::from_millis(500);
pub(super) const END_STATES: [&str; 3] = ["finished", "failed", "cancelled"];

/// A call that goes on in the background. Its id means nothing in any other tab.
pub(crate) struct Task {
    pub tab: TabId,
    pub id: TaskId,
    /// A script's result is its own value. Any other is the engine's reply, which may be a failure.
    runs_script: bool,
    /// The engine may hand out a new one with each reply.
    newest_handle: TaskId,
    /// What each `wait` carries besides the handle.
    arguments: Map<String, Value>,
    /// As for the call itself, since its reply comes as that of a `wait`.
    reply_text: ReplyText,
}

impl Task {
    pub fn started_by(request: &Request, tab: TabId, id: TaskId) -> Self {
        let (runs_script, arguments) = (request.method == "execute", request.task_arguments());
        Self {
            tab,
            newest_handle: id.clone(),
            id,
            runs_script,
            arguments,
            reply_text: request.reply_text,
        }
    }

    /// Once the task has ended: its last status as `value`, and its `result`.
    pub(super) async fn outcome(
        &mut self,
        target: &AttachedWorld,
    ) -> Result<Option<Map<String, Value>>> {
        let mut outcome = reported_outcome(target, self).await?;
        if let Some(outcome) = outcome.as_mut().filter(|_| !self.runs_script)
            && outcome.get("result").is_some_and(|reply| Reply::classify(Json::of(reply)).is_err())
        {
            outcome.insert("value".into(), json!("failed"));
        }
        Ok(outcome)
    }
}

/// What a task that is still running has printed. Only the local engine tells.
pub(crate) async fn logs_so_far(target: &AttachedWorld, record: &Record) -> Option<Value> {
    let tab = target.tab();
    if !target.capabilities().shows_running_logs || record.source["session_id"] != *tab {
        return None;
    }
    let peek = Request::new("wait", &json!({ "taskId": record.task_id()?, "timeout_secs": 0 }));
    let answer = timeout(LOGS_TIMEOUT, target.call(peek)).await.ok()?.ok()?;
    answer.reply.parse::<Map<String, Value>>()?.remove("logs")
}

/// Whether the engine's code says that it has no such task.
pub(super) fn is_unknown(failure: &Failure) -> bool {
    matches!(failure.kind, Kind::UnknownTask | Kind::NotFound)
}

async fn reported_outcome(
    target: &AttachedWorld,
    task: &mut Task,
) -> Result<Option<Map<String, Value>>> {
    let id = match &task.id {
        _ if !target.capabilities().has_tasks_in_luau => return waited_outcome(target, task).await,
        TaskId::Task(Value::Number(id)) => id.to_string(),
        TaskId::Task(id) => luau::string(id.as_str().unwrap_or_default()),
        TaskId::Kickoff(_) => return waited_outcome(target, task).await,
    };
    let ask = async |function: &str| {
        Source::Expr(format!("return tasks.{function}({id})")).read(target).await
    };
    let status = match ask("status").await {
        // A script's error has no code that tells an unknown task from a passing fault. `wait` has.
        Err(failure) if !failure.is_outage() => {
            return Err(wait(target, task).await.err().filter(is_unknown).unwrap_or(failure));
        }
        status => status?,
    };
    if status.is_null() || status == "unknown" || status == "not_found" {
        fail!(UnknownTask, "The task's status is {status}.");
    }
    let Some(status) = end_state(&status) else { return Ok(None) };
    let mut outcome = without_nulls(&json!({ "value": status }));
    match ask("result").await {
        Ok(result) => outcome.insert("result".into(), result),
        // A task that did not finish may have no result to give.
        Err(failure) if status != "finished" => {
            outcome.insert("error".into(), json!(failure.to_string()))
        }
        Err(failure) => return Err(failure),
    };
    // Only an engine that has `wait` keeps what a task printed.
    if let Ok(Ok(Answer { reply, .. })) = timeout(LOGS_TIMEOUT, wait(target, task)).await {
        outcome.extend(pick(&reply.parse::<Value>(), "logs"));
    }
    Ok(Some(outcome))
}

/// Luau does not know a kickoff's id, and the hosted route promises only `wait`.
async fn waited_outcome(
    target: &AttachedWorld,
    task: &mut Task,
) -> Result<Option<Map<String, Value>>> {
    let failed = |failure: Failure| {
        (json!({ "status": "failed", "result": failure.to_json() }), failure.attachments.into_vec())
    };
    let (mut reply, blocks) = match wait(target, task).await {
        // There a task that failed is a `wait` that fails.
        Err(failure)
            if !target.capabilities().has_tasks_in_luau
                && failure.ran == Ran::Yes
                && !is_unknown(&failure)
                && !failure.is_outage() =>
        {
            failed(failure)
        }
        Err(failure) => return Err(failure),
        Ok(Answer { reply, blocks, .. }) => {
            if let Ok(Reply::Running(handle, _)) = Reply::classify(reply.clone()) {
                task.newest_handle = handle;
                return Ok(None);
            }
            Reply::finished(reply).map_or_else(failed, |reply| (reply, blocks.unwrap_or_default()))
        }
    };
    // A script's value comes in an envelope, so this is prose or nothing.
    if let Some(said) = reply.as_str().filter(|_| task.runs_script) {
        let cause = format!("`wait` gave no status, but the text {:?}.", excerpt(said, 200));
        return Err(Failure::of_engine(Kind::UnexpectedReply, cause));
    }
    let Some(status) = end_state(&reply["status"]) else { return Ok(None) };
    let mut outcome = pick(&reply, "logs error diagnostics");
    outcome.extend(reply.get("state").map(|state| ("engine_state".into(), state.clone())));
    outcome.extend((!blocks.is_empty()).then(|| (CONTENT.into(), json!(blocks))));
    let result = ["result_full", "result"]
        .iter()
        .find_map(|name| reply.get_mut(name).map(Value::take))
        .unwrap_or(reply);
    outcome.extend([("value".into(), json!(status)), ("result".into(), result)]);
    Ok(Some(outcome))
}

/// `None` while the task runs. A status that we do not know stays as it is, and counts as no success.
fn end_state(status: &Value) -> Option<String> {
    let state = match status.as_str() {
        Some("running" | "queued" | "pending") => return None,
        // The reply of the call itself need not have a status.
        _ if status.is_null() => "finished",
        Some("finished" | "completed" | "done" | "ok" | "success") => "finished",
        Some("failed" | "error") => "failed",
        Some("cancelled" | "canceled") => "cancelled",
        Some(unknown) => unknown,
        None => return Some(status.to_string()),
    };
    Some(state.into())
}

async fn wait(target: &AttachedWorld, task: &Task) -> Result<Answer> {
    let mut params = task.arguments.clone();
    params.extend(without_nulls(&task.newest_handle));
    params.insert("timeout_secs".into(), json!(1));
    target
        .call(
            Request::new("wait", &params)
                .with_reply_text(task.reply_text)
                .for_poll()
                .only_in(&task.tab),
        )
        .await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_known_word_for_success_means_that_a_task_finished() {
        for (status, expected) in [
            (json!("running"), None),
            (json!("queued"), None),
            (json!(null), Some("finished")),
            (json!("completed"), Some("finished")),
            (json!("error"), Some("failed")),
            (json!("timed_out"), Some("timed_out")),
            (json!(3), Some("3")),
        ] {
            assert_eq!(end_state(&status).as_deref(), expected, "{status}");
        }
    }
}
