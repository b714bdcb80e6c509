//! One line for all windows of an install. The service routes replies by install, so a second
//! socket would take the first one's replies. One process holds the line and relays for the rest.

mod channel;
mod follower;
mod relay;
mod seat;
mod wire;

use std::{path::Path, time::Duration};

use seat::{Seat, Seating};
use tokio::time::{Instant, sleep};

use super::line::Line;
use crate::{Failure, Result};

const HEARTBEAT: Duration = Duration::from_secs(2);
/// A holder that is silent this long has been suspended, as by Ctrl-Z, and is replaced.
const LONGEST_SILENCE: Duration = Duration::from_secs(10);
/// Longer than a holder can take to dial.
const ELECTION_DEADLINE: Duration = Duration::from_secs(25);

/// Joins the line that the files at `base` tell of, or else opens it with `dial`.
pub(super) async fn join_or_hold(
    base: &Path,
    dial: impl Future<Output = Result<Line>>,
) -> Result<Line> {
    let seating = Seating::at(base);
    let give_up = Instant::now() + ELECTION_DEADLINE;
    while Instant::now() < give_up {
        match seating.claim() {
            Ok(Some(lock)) => {
                let line = dial.await?;
                return Ok(match Seat::take(seating, lock) {
                    Ok(seat) => relay::start(line, seat),
                    Err(_) => line,
                });
            }
            Ok(None) => {}
            // Where no file can be locked, as in a read-only sandbox, nobody can share either.
            Err(_) => return dial.await,
        }
        if let Some(line) = follower::join(&seating).await {
            return Ok(line);
        }
        sleep(Duration::from_millis(10)).await;
    }
    seating.vacate();
    Err(Failure::connection_lost("the window that holds it does not answer"))
}
