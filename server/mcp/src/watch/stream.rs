//! A shell command with the user's own streams: bytes in, bytes out, and its status.

use std::{sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use rmcp::model::ContentBlock;
use serde::Deserialize;
use serde_json::Value;

use super::{Caller, Watchers};
use crate::base::{Failure, Result, fail, luau};
use crate::engine::{AttachedWorld, Repetition};

const FUNCTIONS: &str = include_str!("stream.luau");
/// For input that an engine may want, but has not asked for.
const INPUT_PATIENCE: Duration = Duration::from_millis(250);

/// The user's end of a command's streams.
pub trait Streams {
    /// False if the input is known to be empty.
    fn may_have_input(&self) -> bool;
    /// The next piece of the input, which is empty at its end. Nothing is read before the first call.
    /// A call that is dropped loses nothing.
    fn read(&mut self) -> impl Future<Output = std::io::Result<Vec<u8>>>;
    fn write(&mut self, stdout: &[u8], stderr: &[u8]) -> std::io::Result<()>;
}

/// What `stream.luau` returns.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StreamTurn {
    handle: Value,
    /// How many bytes of the input the command has been given.
    taken: usize,
    has_ended_input: bool,
    /// Only the local engine says.
    wants_input: Option<bool>,
    /// Pieces, with spaces between them.
    stdout_base64: String,
    stderr_base64: String,
    exit_code: Option<i64>,
    /// The rest are from an engine that has no streams.
    takes_no_input: bool,
    stdout: String,
    stdout_hex: String,
    stderr: String,
}

impl StreamTurn {
    fn printed(&self) -> Option<[Vec<u8>; 2]> {
        let decoded = |pieces: &str| {
            let pieces = pieces.split_whitespace().map(|piece| BASE64_STANDARD.decode(piece).ok());
            Some(pieces.collect::<Option<Vec<_>>>()?.concat())
        };
        let stdout = [
            decoded(&self.stdout_base64)?,
            hex::decode(&self.stdout_hex).ok()?,
            self.stdout.clone().into(),
        ];
        Some([
            stdout.concat(),
            [decoded(&self.stderr_base64)?, self.stderr.clone().into()].concat(),
        ])
    }
}

impl Watchers {
    /// Gives the command's status, and what the service said besides.
    pub async fn stream_shell(
        self: &Arc<Self>,
        caller: &Arc<dyn Caller>,
        target: &Arc<AttachedWorld>,
        command: &str,
        streams: &mut impl Streams,
        timeout: Duration,
    ) -> Result<(i64, Vec<ContentBlock>)> {
        let begin = |may_have_input| format!("begin({}, {may_have_input})", luau::string(command));
        let (mut call, mut has_begun) = (begin(streams.may_have_input()), false);
        let (mut remarks, mut unsent, mut is_read_to_end) =
            (Vec::new(), Vec::new(), !streams.may_have_input());
        let mut is_input_open = streams.may_have_input();
        loop {
            let code = format!("{FUNCTIONS}\nreturn {call}");
            let answer = self
                .shell_reply::<StreamTurn>(caller, target, &code, Repetition::Harmful, timeout)
                .await;
            let (turn, said) =
                answer.map_err(|failure| if has_begun { lost(failure.cause) } else { failure })?;
            remarks.extend(said);
            if turn.takes_no_input {
                if matches!(tokio::time::timeout(4 * INPUT_PATIENCE, streams.read()).await, Ok(Ok(piece)) if !piece.is_empty())
                {
                    let remedy = "Send the data with `zeromind upload`, or add </dev/null if the command needs none.";
                    fail!(
                        Unsupported,
                        "This engine's shell takes no stdin, so the command did not run.",
                        "{remedy}"
                    );
                }
                call = begin(false);
                continue;
            }
            let [stdout, stderr] =
                turn.printed().ok_or_else(|| lost("its output is not base64"))?;
            streams
                .write(&stdout, &stderr)
                .map_err(|error| lost(format!("stdout cannot be written: {error}")))?;
            if let Some(status) = turn.exit_code {
                return Ok((status, remarks));
            }
            if turn.handle.is_null() {
                return Err(Failure::outcome_unknown("The engine's reply has no exit status"));
            }
            unsent.drain(..turn.taken.min(unsent.len()));
            is_input_open &= !turn.has_ended_input;
            if unsent.is_empty() && !is_read_to_end && turn.wants_input != Some(false) {
                let patience =
                    if turn.wants_input.is_some() { Duration::MAX } else { INPUT_PATIENCE };
                if let Ok(piece) = tokio::time::timeout(patience, streams.read()).await {
                    unsent =
                        piece.map_err(|error| lost(format!("stdin cannot be read: {error}")))?;
                    is_read_to_end = unsent.is_empty();
                }
            }
            let handle = turn
                .handle
                .as_str()
                .map_or_else(|| turn.handle.as_f64().unwrap_or(0.0).to_string(), luau::string);
            let (input, is_last) = (luau::bytes(&unsent), is_input_open && is_read_to_end);
            (call, has_begun) =
                (format!("turn({handle}, {input}, {is_last}, {is_input_open})"), true);
        }
    }
}

fn lost(cause: impl std::fmt::Display) -> Failure {
    Failure::outcome_unknown(format!(
        "The command was started, but could not be followed ({cause})"
    ))
}
