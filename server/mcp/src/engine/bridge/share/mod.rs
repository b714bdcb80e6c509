//! One channel for all windows of an install. The service routes replies by install, so a second
//! socket would take the first one's replies. One window leads, and relays for the rest.
//!
//! | A window that | Becomes | Until |
//! |---|---|---|
//! | gets the lock | the leader: it dials, listens, and writes a note of where | its channel closes, or the note is gone |
//! | finds the lock taken, and a note | a follower: its calls go through the leader | the leader has gone, or is silent and is evicted |
//! | cannot lock a file at all | a window on its own: it dials | its channel closes |
//!
//! Each of these ends in a new election.

mod election;
mod follower;
mod leader;
mod socket;
mod wire;

use std::{path::Path, time::Duration};

use tokio::time::{Instant, sleep};
use zeromind_common::OrLog;

use self::election::{Election, Lease};
use super::channel::Channel;
use crate::base::{Failure, Result};

const HEARTBEAT: Duration = Duration::from_secs(2);
/// A leader that is silent this long has been suspended, as by Ctrl-Z, and is replaced.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than a leader can take to dial.
const ELECTION_TIMEOUT: Duration = Duration::from_secs(25);

/// Joins the channel that the files at `base` tell of, or else opens it with `dial`.
pub(super) async fn join_or_lead(
    base: &Path,
    dial: impl Future<Output = Result<Channel>>,
) -> Result<Channel> {
    let election = Election::at(base);
    let give_up = Instant::now() + ELECTION_TIMEOUT;
    while Instant::now() < give_up {
        match election.claim() {
            Ok(Some(lock)) => {
                let channel = dial.await?;
                return Ok(match Lease::take(election, lock).or_log("share the connection") {
                    Some(lease) => leader::start(channel, lease),
                    None => channel,
                });
            }
            Ok(None) => {}
            // Where no file can be locked, as in a read-only sandbox, nobody can share either.
            Err(_) => return dial.await,
        }
        if let Some(leader) = election.leader() {
            if leader.version.unwrap_or(1) != wire::VERSION {
                let cause = "another window holds it, and runs another version of ZeroMind";
                return Err(Failure::connection_lost(cause).advise("Restart your other agents."));
            }
            if let Some(channel) = follower::join(&election, leader).await {
                return Ok(channel);
            }
        }
        sleep(Duration::from_millis(10)).await;
    }
    election.vacate();
    Err(Failure::connection_lost("the window that holds it does not answer"))
}
