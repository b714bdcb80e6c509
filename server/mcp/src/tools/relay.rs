//! Sends a call to the attached world, and makes the reply into a result.

use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use super::{Call, Effect};
use crate::base::{Failure, Json, Kind, Output, Result, without_nulls};
use crate::engine::{Answer, AttachedWorld, Repetition, Reply, Request};
use crate::watch::Task;

/// For a tool that is the engine method of the same name.
pub(super) async fn relay_as_it_is(
    call: &Call,
    arguments: &(impl Serialize + Sync),
) -> Result<Output> {
    relay(call, Request::new(&call.tool, &without_nulls(arguments))).await
}

pub(super) async fn relay(call: &Call, request: Request<'_>) -> Result<Output> {
    let (target, progress) = (call.target().await?, call.caller.progress_relay());
    let repetition =
        if call.effect == Effect::Reads { Repetition::Harmless } else { Repetition::Harmful };
    let answer =
        target.call(request.clone().repeating(repetition).with_progress(progress.as_deref())).await;
    let explain_reset = |failure: Failure| match target.take_reset_notice() {
        Some(notice) => failure.with("notice", notice),
        None => failure,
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
    Ok(match has_room.then(|| target.take_reset_notice()).flatten() {
        Some(notice) => output.with("notice", notice),
        None => output,
    })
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
    if call.caller.is_long_lived() {
        return Ok(reply.with("handoff", handoff));
    }
    Err(Failure::of_engine(Kind::OutcomeUnknown, handoff)
        .with_all(reply.parse().unwrap_or_default()))
}
