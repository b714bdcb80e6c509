//! `bash`: an interpreted shell over a world's files. It starts no process and has no network.

mod fs;
mod zm;

use std::sync::Arc;

use bashkit::{Bash, ExecResult, PosixFs};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::oneshot;

use self::{fs::WorldFs, zm::Zm};
use super::{Fault, Outcome, World, spawn_interpreter};
use crate::store::files::SOURCE;

#[derive(Deserialize)]
pub struct Params {
    command: String,
}

pub async fn run(world: World, params: Params) -> Outcome {
    let (reply, answer) = oneshot::channel();
    spawn_interpreter("shell", move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
        reply.send(runtime.map(|runtime| runtime.block_on(interpret(world, &params.command)))).ok();
    })?;
    let result = answer.await.map_err(Fault::internal)?.map_err(Fault::internal)?;
    let mut reply = json!({
        "stdout": result.stdout.text_lossy(),
        "stderr": result.stderr.text_lossy(),
        "exit_code": result.exit_code,
    });
    if result.stdout_truncated || result.stderr_truncated {
        reply["truncated"] = true.into();
    }
    Ok(reply)
}

async fn interpret(world: World, command: &str) -> ExecResult {
    let mut shell = Bash::builder()
        .fs(Arc::new(PosixFs::new(WorldFs(world.clone()))))
        .rootfs(false)
        .follow_symlinks(false)
        .cwd(SOURCE)
        .env("HOME", SOURCE)
        .builtin("zm", Box::new(Zm(world)))
        .build();
    let result = shell.exec(command).await;
    result.unwrap_or_else(|error| ExecResult::err(format!("bash: {error}\n"), 2))
}
