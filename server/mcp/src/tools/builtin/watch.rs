//! Starting and stopping watchers.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::prelude::*;
use crate::base::{Output, Result, disk, fail, without_nulls};
use crate::watch::{Condition, MatcherArgument, Source};

const SHORTEST_POLL_MS: u64 = 250;
/// A state file is swept after a day.
const LONGEST_MS: u64 = 24 * 60 * 60 * 1000;

/// Polls the world in the background until the matcher holds. Give expr, status_field or vfs_path.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Watch {
    /// Luau that returns the value
    expr: Option<String>,
    /// Short for expr "return <this>"
    status_field: Option<String>,
    vfs_path: Option<String>,
    /// Exactly one field
    matcher: MatcherArgument,
    /// Default 2000, at least 250
    poll_ms: Option<u64>,
    /// Default 600000
    timeout_ms: Option<u64>,
    label: Option<String>,
}

impl Declaration for Watch {
    const NAME: &str = "watch";
    const TOOLSET: Toolset = Toolset::Watch;
    // It runs whatever Luau it is given, again and again.
    const EFFECT: Effect = Effect::Destroys;
    const NEEDS: Needs = Needs::World;
    const ALIASES: &[&str] = &["track"];

    async fn run(self, call: &Call) -> Result<Output> {
        let source = match (self.expr, self.status_field, self.vfs_path) {
            (Some(code), None, None) => Source::Expr(code),
            (None, Some(field), None) => Source::Expr(format!("return {field}")),
            (None, None, Some(path)) => Source::VfsPath(path),
            _ => {
                fail!(
                    InvalidArgument,
                    "Give exactly one of `expr`, `status_field` and `vfs_path`."
                );
            }
        };
        let condition = Condition {
            matcher: self.matcher.into_matcher(source.is_file())?,
            source,
            interval: Duration::from_millis(
                self.poll_ms.unwrap_or(2000).clamp(SHORTEST_POLL_MS, LONGEST_MS),
            ),
            timeout: Duration::from_millis(self.timeout_ms.unwrap_or(600_000).min(LONGEST_MS)),
            label: self.label,
        };
        let watchers = &call.workspace.watchers;
        let (watcher, first_error) =
            watchers.watch(call.caller.clone(), call.target().await?, condition).await?;
        let result = json!({
            "watcher_id": watcher.id,
            "fire_path": watcher.fire_path,
            "wake_instructions": watcher.wake_instructions(),
            "first_poll_error": first_error,
        });
        Ok(Value::Object(without_nulls(&result)).into())
    }
}

/// Stops a watcher.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Unwatch {
    id: String,
}

impl Declaration for Unwatch {
    const NAME: &str = "unwatch";
    const TOOLSET: Toolset = Toolset::Watch;
    const EFFECT: Effect = Effect::Adds;
    const ALIASES: &[&str] = &["untrack"];

    async fn run(self, call: &Call) -> Result<Output> {
        let cancelled = call.workspace.watchers.cancel(&self.id)?;
        disk::flush().await;
        Ok(json!({ "ok": true, "cancelled": cancelled }).into())
    }
}
