//! `zeromind bash -c`: runs a command in a world's shell, with that command's streams and status.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use serde_json::{Value, json};
use zeromind_mcp::Output;

use crate::one_call::{self, Destination, OneCall};
use crate::report::escaped;

/// As in `timeout` and `docker run`: the status is the runner's, not the command's.
const UNKNOWN_STATUS: u8 = 125;

#[derive(clap::Args)]
pub struct Args {
    /// The command line. It sees the world's files, and gets no stdin
    #[arg(short, value_name = "COMMAND", allow_hyphen_values = true)]
    command: String,
    #[command(flatten)]
    destination: Destination,
}

pub fn run(Args { command, destination }: Args) -> anyhow::Result<ExitCode> {
    // It is easy to forget that `zm` sees the world's files, and not the folder's.
    if ["zm add", "zm commit", "zm push"].iter().any(|it| command.contains(it))
        && let Ok(unsent @ 1..) = super::sync::unsent_changes(&destination)
    {
        eprintln!(
            "warning: zm does not see this folder's unsynced changes (files: {unsent}). To include them, run `zeromind sync` and then this command again."
        );
    }
    OneCall::new("bash", json!({ "command": command })).run(destination, |outcome| {
        let objects = one_call::objects(&outcome);
        // A command that became a task has its reply under `result`.
        let mut replies = objects.iter().flat_map(|it| [it, &it["result"]]);
        let Some(reply) = replies.find(|it| it["stdout"].is_string() || status_in(it).is_some())
        else {
            one_call::print(Ok(outcome?), None)?;
            eprintln!("The command ran, but the reply has no separate stdout or exit status, so it was printed as received.");
            return Ok(UNKNOWN_STATUS.into());
        };
        let stream = |name| reply[name].as_str().unwrap_or_default().as_bytes();
        // The reader of a pipe may have had enough, which leaves the command's status as it is.
        io::stdout().write_all(stream("stdout")).and_then(|()| io::stdout().flush()).ok();
        io::stderr().write_all(stream("stderr")).ok();
        if let Ok(Output::Blocks(blocks)) = &outcome {
            let texts = blocks.iter().filter_map(|it| Some(&it.as_text()?.text));
            let is_prose = |text: &&String| serde_json::from_str::<Value>(text).is_err();
            texts.filter(is_prose).for_each(|text| eprintln!("{}", escaped(text)));
        }
        match status_in(reply) {
            Some(status) if status != 0 => Ok(u8::try_from(status).unwrap_or(1).into()),
            _ => Ok(outcome.map(|_| ExitCode::SUCCESS)?),
        }
    })
}

fn status_in(reply: &Value) -> Option<i64> {
    reply["exit_code"].as_i64().or(reply["exitCode"].as_i64())
}
