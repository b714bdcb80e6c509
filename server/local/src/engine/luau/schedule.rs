//! The threads that are waiting for a time, and the clock that they wait by.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use mlua::Thread;

use crate::engine::wire::CallId;

const MAX_SLEEPERS: usize = 10_000;

enum Clock {
    /// It started then.
    Real(Instant),
    /// It stands still at this time, until a thread is woken early.
    Simulated(Duration),
}

pub struct Schedule {
    clock: Clock,
    /// By waking time, then by arrival; each with the job that it belongs to.
    sleepers: BTreeMap<(Duration, u64), (CallId, Thread)>,
    arrivals: u64,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { clock: Clock::Real(Instant::now()), sleepers: BTreeMap::new(), arrivals: 0 }
    }
}

impl Schedule {
    pub fn simulated() -> Self {
        Self { clock: Clock::Simulated(Duration::ZERO), ..Self::default() }
    }

    pub fn now(&self) -> Duration {
        match self.clock {
            Clock::Real(start) => start.elapsed(),
            Clock::Simulated(time) => time,
        }
    }

    pub fn add(&mut self, job: CallId, thread: Thread, pause: Duration) -> mlua::Result<()> {
        if self.sleepers.len() >= MAX_SLEEPERS {
            self.sleepers.retain(|_, (_, thread)| !thread.is_finished());
        }
        if self.sleepers.len() >= MAX_SLEEPERS {
            return Err(mlua::Error::runtime(format!(
                "{MAX_SLEEPERS} threads are already waiting; let one loop do the work of many"
            )));
        }
        self.arrivals += 1;
        self.sleepers.insert((self.now().saturating_add(pause), self.arrivals), (job, thread));
        Ok(())
    }

    pub fn remove(&mut self, belongs: impl Fn(CallId) -> bool) {
        self.sleepers.retain(|_, (job, _)| !belongs(*job));
    }

    /// The next thread whose time has come. A simulated clock leaps to that time.
    pub fn pop_due(&mut self) -> Option<(CallId, Thread)> {
        let now = self.now();
        let first = self.sleepers.first_entry()?;
        match &mut self.clock {
            Clock::Real(_) if first.key().0 > now => return None,
            Clock::Real(_) => {}
            Clock::Simulated(time) => *time = first.key().0,
        }
        Some(first.remove())
    }

    pub fn time_to_next(&self) -> Option<Duration> {
        self.sleepers.keys().next().map(|(time, _)| time.saturating_sub(self.now()))
    }

    /// Without those that have been cancelled.
    pub fn threads(&self) -> impl Iterator<Item = &(CallId, Thread)> {
        self.sleepers.values().filter(|(_, thread)| thread.is_resumable())
    }
}
