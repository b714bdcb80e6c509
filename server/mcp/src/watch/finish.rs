//! A call whose end is needed, though the engine may turn it into a background task.

use std::{sync::Arc, time::Duration};

use tokio::time::timeout;

use super::{Caller, Task, Watchers};
use crate::base::{Failure, Json, Result};
use crate::engine::{Answer, AttachedWorld, Reply, Request};
use crate::service::ToolResult;

impl Watchers {
    /// For a task, the data is its outcome, which has the call's reply under `result`. The timeout is
    /// for the engine's first answer. A task is followed for as long as it runs.
    pub async fn call_to_end(
        self: &Arc<Self>,
        caller: &Arc<dyn Caller>,
        target: &Arc<AttachedWorld>,
        request: Request<'_>,
        usual_timeout: Duration,
    ) -> Result<ToolResult> {
        // Allows for a slow network: ten seconds for each MiB.
        let deadline =
            usual_timeout.saturating_add(Duration::from_secs(10 * (request.bytes() as u64 >> 20)));
        let answer = timeout(deadline, target.call(request.clone().needing_proof())).await;
        let Answer { reply, blocks, tab } =
            answer.map_err(|_| Failure::outcome_unknown("The engine did not answer"))??;
        let task = match Reply::classify(reply)? {
            Reply::Running(id, _) => Task::started_by(&request, tab, id),
            Reply::Plain(data) => return Ok(ToolResult { data, blocks }),
            Reply::Blocks(blocks) => {
                return Ok(ToolResult { data: Json::default(), blocks: Some(blocks) });
            }
        };
        let label = format!("{} task", request.method);
        let watcher = self.follow_task(caller.clone(), target.clone(), task, label).await;
        let watcher = watcher.map_err(|failure| {
            Failure::outcome_unknown(format!(
                "The call is still running, and cannot be followed: {failure}"
            ))
        })?;
        watcher.ended().await;
        let record = watcher.deliver().await;
        record
            .failure()
            .map_or(Ok(ToolResult { data: Json::of(&record.outcome), blocks: None }), Err)
    }
}
