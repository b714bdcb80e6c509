//! A shell command whose streams and status are needed apart. The `bash` tool may merge them.

use std::{sync::Arc, time::Duration};

use rmcp::model::ContentBlock;
use serde::Deserialize;
use serde_json::Value;

use super::{Caller, Watchers};
use crate::base::{Failure, Result, luau};
use crate::engine::{AttachedWorld, Repetition, script_value};

#[derive(Deserialize)]
pub struct ShellRun {
    #[serde(default)]
    pub stdout: String,
    #[serde(default)]
    pub stderr: String,
    #[serde(rename = "exitCode")]
    pub exit_code: i64,
    /// What the service said besides, such as an open skill.
    #[serde(skip)]
    pub remarks: Vec<ContentBlock>,
}

impl Watchers {
    pub async fn run_shell(
        self: &Arc<Self>,
        caller: &Arc<dyn Caller>,
        target: &Arc<AttachedWorld>,
        command: &str,
        repetition: Repetition,
        timeout: Duration,
    ) -> Result<ShellRun> {
        let code = format!("return task.await(shell.runAsync({}))", luau::string(command));
        let reply = self
            .call_to_end(caller, target, target.own_script(&code).repeating(repetition), timeout)
            .await?;
        let run = match script_value(reply.data.parse().unwrap_or_default()) {
            Value::String(json) => serde_json::from_str(&json),
            table => ShellRun::deserialize(table),
        };
        let unreadable = |_| {
            Failure::outcome_unknown("The engine's reply has no exit status")
                .with("reply", &reply.data)
        };
        let run = run.map_err(unreadable)?;
        Ok(ShellRun { remarks: reply.into_other_blocks(), ..run })
    }
}
