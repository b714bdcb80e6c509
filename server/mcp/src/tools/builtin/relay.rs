//! Sends a call to the attached world, and makes the reply into a result.

use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use crate::base::{Failure, Json, Kind, Output, Result, without_nulls};
use crate::engine::{Answer, AttachedWorld, Reply, Request, is_headless};
use crate::tools::{Call, Effect};
use crate::watch::Task;

const RELOADED: &str = "The tab was reloaded: files are intact, but runtime state was reset.";
const RESTARTED: &str = "The engine was restarted: files are intact, but globals and tasks are gone. instance_health says why.";

/// For a tool that is the engine method of the same name.
pub(super) async fn forward(call: &Call, arguments: &(impl Serialize + Sync)) -> Result<Output> {
    relay(call, Request::new(&call.tool, &without_nulls(arguments))).await
}

pub(in crate::tools) async fn relay(call: &Call, request: Request<'_>) -> Result<Output> {
    let target = call.workspace.target()?;
    let answer = target.call(request.clone().repeatable(call.effect == Effect::Reads)).await;
    let notice = if is_headless(&target.tab()) { RESTARTED } else { RELOADED };
    let explain_reset = |failure: Failure| match target.take_reset() {
        true => failure.with("notice", notice),
        false => failure,
    };
    let Answer { reply, blocks, tab } = answer.map_err(explain_reset)?;
    let output = match (Reply::classify(reply).map_err(explain_reset)?, blocks) {
        (Reply::Blocks(blocks), _) => return Ok(Output::Blocks(blocks)),
        (Reply::Running(id, json), blocks) => {
            let json = hand_off(call, &target, Task::started_by(&request, tab, id), json).await?;
            Output::from(json).followed_by(blocks.unwrap_or_default())
        }
        (Reply::Plain(json), blocks) => blocks.map_or(Output::Json(json), Output::Blocks),
    };
    let has_room = !matches!(&output, Output::Json(json) if !json.is_object());
    Ok(if has_room && target.take_reset() { output.with("notice", notice) } else { output })
}

/// The task runs whether or not we can follow it, so only a caller that must have its end is failed.
async fn hand_off(
    call: &Call,
    target: &Arc<AttachedWorld>,
    task: Task,
    reply: Json,
) -> Result<Json> {
    let (id, label) = (task.id.value().clone(), format!("{} task", call.tool.replace('.', "_")));
    let running = "The call is still running; do not send it again.";
    let watchers = &call.workspace.watchers;
    let failure = match watchers.follow_task(call.caller.clone(), target.clone(), task, label).await
    {
        Ok(watcher) => {
            let meta = json!({ "taskId": id, "watcher_id": watcher.id, "fire_path": watcher.fire_path, "state": "watching" });
            let handoff = format!("{running} {}", watcher.wake_instructions());
            return Ok(reply.with("handoff", handoff).with("_meta", meta));
        }
        Err(failure) => failure,
    };
    let handoff = format!("{running} No watcher follows it: {failure}");
    if call.caller.stays() {
        return Ok(reply.with("handoff", handoff));
    }
    Err(Failure::new(Kind::OutcomeUnknown, handoff).with_all(reply.parse().unwrap_or_default()))
}
