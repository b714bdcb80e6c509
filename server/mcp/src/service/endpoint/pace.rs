//! Holds every request back once the service has said that there are too many.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::base::{Failure, Kind, Result};

const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(10 * 60);
/// After this long with no refusal, pauses start short again.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Pace(Mutex<Option<Pause>>);

#[derive(Clone, Copy)]
struct Pause {
    until: Instant,
    length: Duration,
}

impl Pace {
    /// With no pause `asked` for, each in a row is twice as long as the last.
    pub fn slow_down(&self, asked: Option<Duration>) {
        let (mut pause, now) = (self.0.lock(), Instant::now());
        let length = match (asked, *pause) {
            (Some(asked), _) => asked,
            // This request left before the pause began.
            (_, Some(last)) if now < last.until => return,
            (_, Some(last)) if now < last.until + FORGOTTEN_AFTER => last.length * 2,
            _ => SHORTEST_PAUSE,
        };
        let length = length.clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        *pause = Some(Pause { until: now + length, length });
    }

    /// Fails at once if the pause lasts beyond `patience`.
    pub async fn wait(&self, patience: Instant) -> Result<()> {
        let end = || self.0.lock().map(|pause| pause.until).filter(|it| *it > Instant::now());
        while let Some(until) = end() {
            if until > patience {
                let seconds = (until - Instant::now()).as_secs() + 1;
                let cause = "The service asks for fewer requests, and this one did not run.";
                let failure = Failure::new(Kind::Foreign("http_429".into()), cause);
                return Err(failure.advise(format!("Try again in {seconds} s.")).with_status(429));
            }
            sleep_until(until).await;
        }
        Ok(())
    }
}
