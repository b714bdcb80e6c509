//! `zeromind bash -c`: runs a command in a world's shell, with that command's streams and status.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use zeromind_mcp::{Failure, Kind, Server, ShellRun};

use crate::backend::Selection;
use crate::one_call::{DestinationFlags, Progress};
use crate::report::{escaped, print_data, printable};

/// As in `timeout` and `docker run`: the status is the runner's, not the command's.
const UNKNOWN_STATUS: u8 = 125;

#[derive(clap::Args)]
pub struct Args {
    /// The command line. It sees the world's files, and gets no stdin
    #[arg(short, value_name = "COMMAND")]
    command: String,
    #[command(flatten)]
    destination: DestinationFlags,
}

pub fn run(Args { command, destination }: Args) -> anyhow::Result<ExitCode> {
    let work = async |server: &Server, invocation| server.run_shell(&command, invocation).await;
    destination.run(&Selection::DEFAULT, Progress::default(), work, |outcome| {
        outcome.map_or_else(print_failure, |run| Ok(print_run(&run)))
    })
}

fn print_run(ShellRun { stdout, stderr, exit_code, remarks }: &ShellRun) -> ExitCode {
    // The reader of a pipe may have had enough, which leaves the command's status as it is.
    io::stdout().write_all(stdout.as_bytes()).and_then(|()| io::stdout().flush()).ok();
    io::stderr().write_all(stderr.as_bytes()).ok();
    for remark in remarks.iter().filter_map(|block| block.as_text()) {
        eprintln!("{}", escaped(&remark.text));
    }
    u8::try_from(*exit_code).unwrap_or(1).into()
}

fn print_failure(failure: Failure) -> anyhow::Result<ExitCode> {
    print_data(failure.to_json());
    if !failure.is(Kind::OutcomeUnknown) {
        return Err(failure.into());
    }
    eprintln!("error: {}", printable(&failure.to_string()));
    Ok(UNKNOWN_STATUS.into())
}
