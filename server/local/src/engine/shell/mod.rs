//! `bash`: an interpreted shell over a world's files. It starts no process and has no network.

mod binary;
mod fs;
mod zm;

use std::sync::Arc;

use bashkit::{Bash, ExecResult, PosixFs, StreamData};
use parking_lot::Mutex;
use serde_json::json;

use self::{fs::WorldFs, zm::Zm};
use super::{Fault, Outcome, World};
use crate::store::files::SOURCE;

const MAX_OUTPUT_BYTES: usize = 1 << 20;

pub fn run(world: World, command: &str) -> Outcome {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let result = runtime.map_err(Fault::internal)?.block_on(interpret(world, command));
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
        .fs(Arc::new(PosixFs::new(WorldFs(world.clone(), binary::DamageGuard::new(command)))))
        .rootfs(false)
        .follow_symlinks(false)
        .cwd(SOURCE)
        .env("HOME", SOURCE)
        .builtin("zm", Box::new(Zm(world)))
        .builtin("tee", Box::new(binary::Tee))
        .before_tool(Box::new(binary::keep_nul))
        .build();
    // A script that hits a limit gives no result, so its output so far is kept on the side.
    let so_far = Arc::new(Mutex::new([Vec::new(), Vec::new()]));
    let sink = Arc::clone(&so_far);
    let keep = move |stdout: &StreamData, stderr: &StreamData| {
        for (kept, chunk) in sink.lock().iter_mut().zip([stdout, stderr]) {
            kept.extend(chunk.as_bytes().iter().take(MAX_OUTPUT_BYTES - kept.len()));
        }
    };
    shell.exec_streaming(command, Box::new(keep)).await.unwrap_or_else(|error| {
        let [stdout, mut stderr] = std::mem::take(&mut *so_far.lock());
        stderr.extend(format!("bash: {error}\n").bytes());
        let stdout_truncated = stdout.len() == MAX_OUTPUT_BYTES;
        ExecResult { stdout: stdout.into(), stdout_truncated, ..ExecResult::err(stderr, 2) }
    })
}
