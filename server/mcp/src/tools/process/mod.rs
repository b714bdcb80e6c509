//! Runs a program to its end, within a deadline and an output cap.

mod finished;
mod tree;

use std::{
    io,
    process::{Command, Stdio},
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    sync::Semaphore,
    time::timeout,
};

use self::tree::Tree;
use crate::base::{Failure, Result, failure};

pub(super) use finished::{Finished, text, timed_out, too_large};

/// How long the pipes may stay open after the exit, held by a process that left the tree.
const DRAIN_TIME: Duration = Duration::from_secs(1);

/// Each takes six descriptors, and macOS starts a process with room for 256.
static RUNNING: Semaphore = Semaphore::const_new(16);

/// Whatever the program started ends with it, also when this future is dropped.
pub(super) async fn run(
    mut command: Command,
    stdin: &[u8],
    deadline: Duration,
    max_output: usize,
) -> Result<Finished> {
    let _turn = RUNNING.acquire().await;
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let program = command.get_program().display().to_string();
    let failed = |error| cannot_run(&program, error);
    let mut tree = Tree::spawn(command.into()).map_err(failed)?;
    let (input, output, errors) = tree.take_pipes();
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());

    let feed = async {
        if let Some(mut input) = input {
            // A program is free to ignore its input.
            input.write_all(stdin).await.ok();
        }
        Ok(())
    };
    let mut pipes = Box::pin(async {
        let output = collect(output, &mut stdout, max_output);
        tokio::try_join!(feed, output, collect(errors, &mut stderr, max_output))
    });
    let mut is_drained = false;
    let exit = async {
        loop {
            tokio::select! {
                status = tree.wait() => return status.map_err(failed),
                read = &mut pipes, if !is_drained => read.map(|_| is_drained = true)?,
            }
        }
    };
    let status = timeout(deadline, exit).await;
    tree.end().await;
    let status = status.map_err(|_| timed_out(deadline))??;
    if !is_drained && let Ok(read) = timeout(DRAIN_TIME, &mut pipes).await {
        read?;
    }
    drop(pipes);
    Ok(Finished { exit_code: status.code(), stdout, stderr })
}

async fn collect(
    pipe: Option<impl AsyncRead + Unpin>,
    bytes: &mut Vec<u8>,
    max_output: usize,
) -> Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    while pipe.read_buf(bytes).await.map_err(|error| cannot_run("The program", error))? > 0 {
        if bytes.len() > max_output {
            return Err(too_large(max_output));
        }
    }
    Ok(())
}

fn cannot_run(program: &str, error: io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::NotFound => failure!(
            NotFound,
            "{program}, or its interpreter, was not found.",
            "Install it, or correct the path."
        ),
        io::ErrorKind::ArgumentListTooLong | io::ErrorKind::InvalidFilename => {
            Failure::argument("The arguments are too long for a command line.")
                .advise("Put the data in a file, and pass its path.")
        }
        _ => failure!(ExecutionFailed, "{program} could not be run: {error}."),
    }
}
