//! The pauses between the tries of one request.

use std::time::Duration;

use super::{Failure, Result};

const PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];

pub(crate) struct Retries {
    only_reads: bool,
    /// A longer `Retry-After` is the agent's to sit out, or not.
    longest_pause: Duration,
    used: usize,
}

impl Retries {
    pub fn new(only_reads: bool, longest_pause: Duration) -> Self {
        Self { only_reads, longest_pause, used: 0 }
    }

    /// Waits for the next try, or gives the failure back if there is to be none.
    pub async fn pause_after(&mut self, failure: Failure) -> Result<()> {
        let pause = PAUSES.get(self.used).map(|usual| failure.retry_after().unwrap_or(*usual));
        match pause.filter(|pause| *pause <= self.longest_pause) {
            Some(pause) if failure.may_retry(self.only_reads) => tokio::time::sleep(pause).await,
            _ => return Err(failure),
        }
        self.used += 1;
        Ok(())
    }
}
