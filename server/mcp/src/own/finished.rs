//! How a run ends, whatever ran.

use std::time::Duration;

use rmcp::model::ContentBlock;

use crate::{Failure, Output, Result};

/// How much of a failed program's output an agent is shown.
const SHOWN_BYTES: usize = 4000;

pub(super) struct Finished {
    /// None if a signal ended it.
    pub exit_code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Finished {
    pub fn into_output(self) -> Result<Output> {
        let message = match self.exit_code {
            Some(0) => return Ok(text(&self.stdout)),
            Some(code) => format!("The program exited with code {code}. See its stderr."),
            None => "The program crashed or was killed. See its stderr.".to_owned(),
        };
        Err(Failure::new("execution_failed", message)
            .with("exit_code", self.exit_code)
            .with("stderr", ending(&self.stderr))
            .with("stdout", ending(&self.stdout)))
    }
}

pub(super) fn text(bytes: &[u8]) -> Output {
    Output::Blocks(vec![ContentBlock::text(String::from_utf8_lossy(bytes))])
}

/// A program says last why it failed.
fn ending(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(SHOWN_BYTES)..]).into_owned()
}

pub(super) fn timed_out(deadline: Duration) -> Failure {
    let message = format!(
        "It was stopped after {} ms, perhaps with part of its work done. Check before repeating it.",
        deadline.as_millis()
    );
    Failure::new("timeout", message)
}

pub(super) fn too_large(max_output: usize) -> Failure {
    let message = format!("It was stopped for giving more than {max_output} bytes. Ask for less.");
    Failure::new("output_too_large", message)
}
