//! `zeromind bash -c`: runs a command in a world's shell, with that command's streams and status.

use std::{
    io::{self, IsTerminal, Read, Write},
    process::ExitCode,
    thread,
    time::Duration,
};

use same_file::Handle;
use tokio::sync::mpsc::{Receiver, channel};
use zeromind_mcp::{Failure, Kind, Server, Streams};

use crate::backend::Selection;
use crate::one_call::{DestinationFlags, Progress};
use crate::report::{escaped, printable};

/// As in `timeout` and `docker run`: the status is the runner's, not the command's.
const UNKNOWN_STATUS: u8 = 125;
const INPUT_PIECE_BYTES: usize = 128 << 10;

#[derive(clap::Args)]
pub struct Args {
    /// The command line. It sees the world's files, and gets stdin unless that is a terminal
    #[arg(short, value_name = "COMMAND")]
    command: String,
    #[command(flatten)]
    destination: DestinationFlags,
}

pub fn run(Args { command, destination }: Args) -> anyhow::Result<ExitCode> {
    let work = async |server: &Server, invocation| {
        server.run_shell(&command, &mut OwnStreams::default(), invocation).await
    };
    destination.run(&Selection::DEFAULT, Progress::default(), work, |outcome| {
        let (status, remarks) = match outcome {
            Ok(ended) => ended,
            Err(failure) => return print_failure(failure),
        };
        for remark in remarks.iter().filter_map(|block| block.as_text()) {
            eprintln!("{}", escaped(&remark.text));
        }
        Ok(u8::try_from(status).unwrap_or(1).into())
    })
}

#[derive(Default)]
struct OwnStreams {
    /// A read of stdin cannot be cancelled, so a thread of its own does it.
    input: Option<Receiver<io::Result<Vec<u8>>>>,
}

impl Streams for OwnStreams {
    fn may_have_input(&self) -> bool {
        let is_null = || Some(Handle::stdin().ok()? == Handle::from_path("/dev/null").ok()?);
        !io::stdin().is_terminal() && is_null() != Some(true)
    }

    async fn read(&mut self) -> io::Result<Vec<u8>> {
        const SILENCE: Duration = Duration::from_secs(5);
        let is_first = self.input.is_none();
        let input = self.input.get_or_insert_with(|| {
            let (sender, receiver) = channel(1);
            thread::spawn(move || while sender.blocking_send(read_piece()).is_ok() {});
            receiver
        });
        if is_first {
            match tokio::time::timeout(SILENCE, input.recv()).await {
                Ok(piece) => return piece.unwrap_or(Ok(Vec::new())),
                Err(_) => {
                    eprintln!("Waiting for stdin. If the command needs none, add </dev/null.")
                }
            }
        }
        input.recv().await.unwrap_or(Ok(Vec::new()))
    }

    fn write(&mut self, stdout: &[u8], stderr: &[u8]) -> io::Result<()> {
        io::stderr().write_all(stderr).ok();
        match io::stdout().write_all(stdout).and_then(|()| io::stdout().flush()) {
            // The reader of a pipe may have had enough, which leaves the command's status as it is.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written,
        }
    }
}

fn read_piece() -> io::Result<Vec<u8>> {
    let mut piece = vec![0; INPUT_PIECE_BYTES];
    let length = io::stdin().read(&mut piece)?;
    piece.truncate(length);
    Ok(piece)
}

fn print_failure(failure: Failure) -> anyhow::Result<ExitCode> {
    // The failure may be that stdout cannot be written.
    writeln!(io::stdout(), "{}", escaped(&failure.to_json().to_string())).ok();
    if !failure.is(Kind::OutcomeUnknown) {
        return Err(failure.into());
    }
    eprintln!("error: {}", printable(&failure.to_string()));
    Ok(UNKNOWN_STATUS.into())
}
