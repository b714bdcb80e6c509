//! `bash`: an interpreted shell over a world's files. It starts no process and has no network.
//!
//! It does what bash and the GNU tools do, or it refuses. `tests/interop/shell.test.js` compares
//! the two, and must cover every command and option that `commands` allows.

mod builtins;
mod commands;
mod disk;
mod escape;
mod fs;
mod hazards;
mod interpreter;
mod invocation;
mod options;
mod pattern;
mod refusal;
mod script;

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use bashkit::{ExecOptions, ExecResult, StreamData};
use parking_lot::Mutex;
use serde_json::{Value, json};

use self::hazards::{Hazards, WITHHELD_INPUT};
use self::{disk::Disk, interpreter::Shell};
use super::wire::{ShellCommand, Streams};
use super::{Fault, Outcome, Printed, World};
use crate::store::files::MAX_FILE_BYTES;

/// An agent reads it.
const MAX_TEXT_BYTES: usize = 1 << 20;
/// The status of a call that is refused, meets a limit or has a syntax error.
const FAILED: i32 = 2;

pub fn may_read_input(script: &str) -> bool {
    script::may_read_input(script, commands::reads_input)
}

/// Blocks until the command has ended. It needs a large stack, and a thread without a runtime.
pub fn run(world: World, ShellCommand { line, streams }: &ShellCommand) -> Outcome {
    // Commands block this thread, so another one has to drive the timers.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_time()
        .build()
        .map_err(Fault::internal)?;
    let _inside = runtime.enter();
    let shell = Shell::new(Disk::new(world, Hazards::new(commands::reads_input)));

    // A script that is stopped gives no result, so its output so far is kept on the side.
    let so_far = Arc::new(Mutex::new(Printed::default()));
    let (sink, disk) = (Arc::clone(&so_far), Arc::clone(&shell.disk));
    let keep = move |stdout: &StreamData, stderr: &StreamData| {
        let Printed { stdout: kept_stdout, stderr: kept_stderr, .. } = &mut *sink.lock();
        for (kept, more) in [(kept_stdout, stdout), (kept_stderr, stderr)] {
            // Enough to fill a reply of text and show that there was more, even if it is all escapes.
            let room = (4 * MAX_TEXT_BYTES).saturating_sub(kept.len());
            kept.extend(
                more.as_bytes().iter().take(room).filter(|_| disk.refusal.reason().is_none()),
            );
        }
    };
    let mut options = ExecOptions::new().streaming(Box::new(keep));
    match streams {
        Streams::Bytes { input_base64: Some(input) } => {
            let input = BASE64_STANDARD.decode(input).map_err(Fault::internal)?;
            options = options.stdin(escape::encode(&input).into_bytes());
        }
        Streams::Bytes { input_base64: None } => options = options.stdin(Vec::from(WITHHELD_INPUT)),
        Streams::Text => {}
    }
    let result = shell.run(line, options);
    let flushed = shell.disk.flush("/");
    Ok(match result.and_then(|result| flushed.map(|()| result)) {
        Ok(ExecResult { stdout, stderr, exit_code, .. }) => {
            reply([stdout.into_bytes(), stderr.into_bytes()], Ok(exit_code), streams)
        }
        Err(error) => {
            let kind = if shell.disk.refusal.reason().is_some() { "refused: " } else { "" };
            let Printed { stdout, stderr, .. } = std::mem::take(&mut *so_far.lock());
            reply([stdout, stderr], Err(format!("{kind}{error}")), streams)
        }
    })
}

fn reply(printed: [Vec<u8>; 2], mut status: Result<i32, String>, streams: &Streams) -> Value {
    let limit = if matches!(streams, Streams::Text) { MAX_TEXT_BYTES } else { MAX_FILE_BYTES };
    let [mut stdout, mut stderr] = printed.map(escape::decode);
    let is_truncated = stdout.len().max(stderr.len()) > limit;
    stdout.truncate(limit);
    stderr.truncate(limit);
    if is_truncated && status.is_ok() {
        let limit = limit >> 20;
        status = Err(format!(
            "refused: the command ran, but its output is over {limit} MiB; send it to a file"
        ));
    }
    let status = status.unwrap_or_else(|message| {
        let is_mid_line = stderr.last().is_some_and(|last| *last != b'\n');
        stderr.extend(format!("{}bash: {message}\n", if is_mid_line { "\n" } else { "" }).bytes());
        FAILED
    });
    let [stdout, stderr] = [stdout, stderr].map(|bytes| match streams {
        Streams::Text => String::from_utf8_lossy(&bytes).into_owned(),
        Streams::Bytes { .. } => BASE64_STANDARD.encode(bytes),
    });
    let mut reply = json!({"stdout": stdout, "stderr": stderr, "exit_code": status});
    if is_truncated {
        reply["truncated"] = true.into();
    }
    reply
}
