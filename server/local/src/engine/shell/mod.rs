//! `bash`: an interpreted shell over a world's files. It starts no process and has no network.
//!
//! It does what bash and the GNU tools do, or it refuses. `tests/interop/shell.test.js` compares
//! the two, and must cover every command and option that `commands` allows.

mod builtins;
mod commands;
mod disk;
mod escape;
mod fs;
mod interpreter;
mod invocation;
mod options;
mod pattern;
mod refusal;
mod script;

use std::sync::Arc;

use bashkit::{ExecOptions, StreamData};
use parking_lot::Mutex;
use serde_json::{Value, json};

use self::{disk::Disk, interpreter::Shell};
use super::{Fault, Outcome, Printed, World};

const MAX_OUTPUT_BYTES: usize = 1 << 20;
/// The status of a call that is refused, meets a limit or has a syntax error.
const FAILED: i32 = 2;

/// Blocks until the command has ended. It needs a large stack, and a thread without a runtime.
pub fn run(world: World, command: &str) -> Outcome {
    // Commands block this thread, so another one has to drive the timers.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_time()
        .build()
        .map_err(Fault::internal)?;
    let _inside = runtime.enter();
    let shell = Shell::new(Disk::new(world));

    // A script that is stopped gives no result, so its output so far is kept on the side.
    let so_far = Arc::new(Mutex::new(Printed::default()));
    let (sink, disk) = (Arc::clone(&so_far), Arc::clone(&shell.disk));
    let keep = move |stdout: &StreamData, stderr: &StreamData| {
        if disk.refusal.reason().is_none() {
            let mut sink = sink.lock();
            sink.stdout.extend(start_of(stdout));
            sink.stderr.extend(start_of(stderr));
        }
    };
    let result = shell.run(command, ExecOptions::new().streaming(Box::new(keep)));
    let flushed = shell.disk.flush("/");
    Ok(match result.and_then(|result| flushed.map(|()| result)) {
        Ok(result) => {
            reply(start_of(&result.stdout), start_of(&result.stderr), Ok(result.exit_code))
        }
        Err(error) => {
            let kind = if shell.disk.refusal.reason().is_some() { "refused: " } else { "" };
            let so_far = so_far.lock();
            reply(&so_far.stdout, &so_far.stderr, Err(format!("{kind}{error}")))
        }
    })
}

/// Enough of a stream to fill the reply and show that there was more, even if it is all escapes.
fn start_of(stream: &StreamData) -> &[u8] {
    &stream.as_bytes()[..stream.len().min(4 * MAX_OUTPUT_BYTES)]
}

fn reply(stdout: &[u8], stderr: &[u8], mut status: Result<i32, String>) -> Value {
    let streams = [stdout, stderr].map(|stream| escape::decode(stream.into()));
    let is_truncated = streams.iter().any(|stream| stream.len() > MAX_OUTPUT_BYTES);
    let [stdout, mut stderr] = streams.map(|stream| {
        String::from_utf8_lossy(&stream[..stream.len().min(MAX_OUTPUT_BYTES)]).into_owned()
    });
    if is_truncated && status.is_ok() {
        let limit = MAX_OUTPUT_BYTES >> 20;
        status = Err(format!(
            "refused: the command ran, but its output is over {limit} MiB; send it to a file"
        ));
    }
    let status = status.unwrap_or_else(|message| {
        let is_mid_line = !stderr.is_empty() && !stderr.ends_with('\n');
        stderr += &format!("{}bash: {message}\n", if is_mid_line { "\n" } else { "" });
        FAILED
    });
    let mut reply = json!({"stdout": stdout, "stderr": stderr, "exit_code": status});
    if is_truncated {
        reply["truncated"] = true.into();
    }
    reply
}
