//! How a run ends, whatever ran.

use std::time::Duration;

use rmcp::model::ContentBlock;

use crate::base::{Failure, Kind, Output, Result, failure};

/// How much of a failed program's output an agent is shown.
const SHOWN_BYTES: usize = 4000;

pub(crate) struct Finished {
    /// None if a signal ended it.
    pub exit_code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Finished {
    pub fn into_output(self) -> Result<Output> {
        let cause = match self.exit_code {
            Some(0) => return Ok(text(&self.stdout)),
            Some(code) => format!("The program exited with code {code}."),
            None => "The program crashed or was killed.".to_owned(),
        };
        Err(failure!(ExecutionFailed, "{cause}", "See its stderr.")
            .with("exit_code", self.exit_code)
            .with("stderr", ending(&self.stderr))
            .with("stdout", ending(&self.stdout)))
    }
}

pub(crate) fn text(bytes: &[u8]) -> Output {
    Output::Blocks(vec![ContentBlock::text(String::from_utf8_lossy(bytes))])
}

/// A program says last why it failed.
fn ending(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(SHOWN_BYTES)..]).into_owned()
}

pub(crate) fn timed_out(deadline: Duration) -> Failure {
    let ms = deadline.as_millis();
    let cause = format!("It was stopped after {ms} ms, perhaps with part of its work done.");
    Failure::new(Kind::Timeout, cause).advise("Check before repeating it.")
}

pub(crate) fn too_large(max_output: usize) -> Failure {
    failure!(
        OutputTooLarge,
        "It was stopped for giving more than {max_output} bytes.",
        "Ask for less."
    )
}
