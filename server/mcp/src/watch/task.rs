//! Asks the engine how a background task is doing.

use serde_json::{Map, Value, json};

use super::Source;
use crate::{
    Result,
    engine::{
        Request, Target,
        reply::{Reply, TaskId},
    },
    json::given,
    luau,
};

pub(super) const END_STATES: [&str; 3] = ["finished", "failed", "cancelled"];

/// Once the task has ended: its last status as `value`, and its `result`.
pub(super) async fn outcome(target: &Target, task: &TaskId) -> Result<Option<Map<String, Value>>> {
    let id = match task {
        TaskId::Task(Value::Number(id)) => id.to_string(),
        TaskId::Task(id) => luau::string(id.as_str().unwrap_or_default()),
        TaskId::Kickoff(_) => return kickoff_outcome(target, task).await,
    };
    let ask = async |function: &str| {
        Source::Expr(format!("return tasks.{function}({id})")).read(target).await
    };
    let status = ask("status").await?;
    if !END_STATES.iter().any(|state| status == *state) {
        return Ok(None);
    }
    let mut outcome = given(&json!({ "value": status }));
    match ask("result").await {
        Ok(result) => outcome.insert("result".into(), result),
        // A task that did not finish may have no result to give.
        Err(failure) if status != "finished" => {
            outcome.insert("error".into(), json!(failure.message))
        }
        Err(failure) => return Err(failure),
    };
    Ok(Some(outcome))
}

/// Luau does not know these ids; only the engine's `wait` method does.
async fn kickoff_outcome(target: &Target, task: &TaskId) -> Result<Option<Map<String, Value>>> {
    let mut params = given(task);
    params.insert("timeout_secs".into(), json!(1));
    let reply = target.call(Request::new("wait", &params).in_background()).await?.reply;
    let mut reply = match Reply::finished(reply) {
        Err(failure) if failure.is("still_running") => return Ok(None),
        Err(failure) => json!({ "status": "failed", "result": failure.to_json() }),
        Ok(reply) => reply,
    };
    let status = reply["status"].as_str().unwrap_or("finished").to_owned();
    let result = reply.get_mut("result").map(Value::take).unwrap_or(reply);
    Ok((status != "running").then(|| given(&json!({ "value": status, "result": result }))))
}
