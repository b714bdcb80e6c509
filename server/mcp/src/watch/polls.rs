//! Keeps the load on the engine down: equal polls are merged, and all share one rate.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::{Instant, sleep_until, timeout};

use super::Source;
use crate::base::{Destination, Failure, Result, failure};
use crate::engine::AttachedWorld;

/// Fifty polls a second.
const SPACING: Duration = Duration::from_millis(20);
const SHORTEST_DEADLINE: Duration = Duration::from_secs(2);
const LONGEST_DEADLINE: Duration = Duration::from_secs(30);

/// A world, its branch, and what is asked there.
type PollKey = (String, Option<String>, Source);

#[derive(Default)]
pub(super) struct Polls {
    shared: Mutex<HashMap<PollKey, Weak<SharedPoll>>>,
    next_turn: Mutex<Option<Instant>>,
}

pub(super) struct SharedPoll {
    target: Arc<AttachedWorld>,
    source: Source,
    latest: tokio::sync::Mutex<Latest>,
}

#[derive(Default)]
struct Latest {
    reading: Option<(Instant, Result<Value>)>,
    /// Doubles the deadline, so that a script that is only slow gets its answer in the end.
    misses: u32,
}

impl Polls {
    pub fn share(&self, target: Arc<AttachedWorld>, source: Source) -> Arc<SharedPoll> {
        let mut shared = self.shared.lock();
        shared.retain(|_, poll| poll.strong_count() > 0);
        let Destination { guid, branch, .. } = target.destination();
        let slot = shared.entry((guid, branch, source.clone())).or_default();
        let poll = slot
            .upgrade()
            .unwrap_or_else(|| Arc::new(SharedPoll { target, source, latest: Default::default() }));
        *slot = Arc::downgrade(&poll);
        poll
    }

    pub async fn turn(&self) {
        let turn = {
            let mut next = self.next_turn.lock();
            let turn = next.map_or_else(Instant::now, |next| next.max(Instant::now()));
            *next = Some(turn + SPACING);
            turn
        };
        sleep_until(turn).await;
    }

    /// A reading that was asked for after `since`: another watcher's, or else a new one.
    pub async fn read(&self, poll: &SharedPoll, since: Instant) -> (Instant, Result<Value>) {
        let mut latest = poll.latest.lock().await;
        if let Some(reading) = latest.reading.as_ref().filter(|(asked_at, _)| *asked_at > since) {
            return reading.clone();
        }
        self.turn().await;
        let asked_at = Instant::now();
        let deadline = LONGEST_DEADLINE.min(SHORTEST_DEADLINE * (1 << latest.misses.min(4)));
        let value = timeout(deadline, poll.source.read(&poll.target)).await;
        latest.misses += u32::from(value.is_err());
        latest.reading.insert((asked_at, value.unwrap_or_else(|_| Err(unanswered())))).clone()
    }
}

pub(super) fn unanswered() -> Failure {
    failure!(
        Timeout,
        "The engine did not answer the poll in time.",
        "Is the tab open and responsive?"
    )
}
