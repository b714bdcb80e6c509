//! A shell command whose streams and status are needed apart. The `bash` tool may merge them.

use std::{sync::Arc, time::Duration};

use rmcp::model::ContentBlock;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::{Caller, Watchers};
use crate::base::{Failure, Result, luau};
use crate::engine::{AttachedWorld, Repetition, script_value};

#[derive(Deserialize)]
pub struct ShellRun {
    #[serde(default)]
    pub stdout: String,
    /// A reply without it is not a command's.
    #[serde(rename = "exitCode")]
    _exit_code: i64,
}

impl Watchers {
    /// For a command of our own, which prints text.
    pub async fn run_shell(
        self: &Arc<Self>,
        caller: &Arc<dyn Caller>,
        target: &Arc<AttachedWorld>,
        command: &str,
        repetition: Repetition,
        timeout: Duration,
    ) -> Result<ShellRun> {
        let code = format!("return task.await(shell.runAsync({}))", luau::string(command));
        Ok(self.shell_reply(caller, target, &code, repetition, timeout).await?.0)
    }

    /// What a script that drives the shell returns, and what the service said besides, such as an open skill.
    pub(super) async fn shell_reply<T: DeserializeOwned>(
        self: &Arc<Self>,
        caller: &Arc<dyn Caller>,
        target: &Arc<AttachedWorld>,
        code: &str,
        repetition: Repetition,
        timeout: Duration,
    ) -> Result<(T, Vec<ContentBlock>)> {
        let reply = self
            .call_to_end(caller, target, target.own_script(code).repeating(repetition), timeout)
            .await?;
        let value = match script_value(reply.data.parse().unwrap_or_default()) {
            Value::String(json) => serde_json::from_str(&json),
            table => T::deserialize(table),
        };
        let unreadable = |_| {
            Failure::outcome_unknown("The engine's reply has no exit status")
                .with("reply", &reply.data)
        };
        Ok((value.map_err(unreadable)?, reply.into_other_blocks()))
    }
}
