//! The MCP tasks extension: a call that the client polls for, so that its agent need not.

use std::time::Duration;

use futures_util::FutureExt;
use rmcp::{
    model::{CallToolResponse, CallToolResult, CreateTaskResult},
    task_manager::{TaskExit, TaskManager, TaskOptions},
};
use tokio::time::timeout;

/// Longer than any watcher runs, since rmcp fails a task that outlives this.
const LIFETIME_MS: u64 = 25 * 60 * 60 * 1000;
const AT_ONCE: Duration = Duration::from_millis(100);

/// A call that has its result at once is answered as usual.
pub(super) async fn answer(
    tasks: &TaskManager,
    call: impl Future<Output = CallToolResult> + Send + 'static,
) -> CallToolResponse {
    let mut call = call.boxed();
    if let Ok(result) = timeout(AT_ONCE, &mut call).await {
        return result.into();
    }
    let task = tasks.spawn(TaskOptions::new().with_ttl_ms(LIFETIME_MS), |task| {
        Box::pin(async move {
            tokio::select! {
                biased;
                () = task.cancelled() => Err(TaskExit::Cancelled),
                result = call => Ok(result),
            }
        })
    });
    CallToolResponse::Task(CreateTaskResult::new(task))
}
