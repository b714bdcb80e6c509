//! Waiting for another process to free the database.

use std::{
    cell::Cell,
    thread::sleep,
    time::{Duration, Instant},
};

/// About a minute.
const MAX_ATTEMPTS: i32 = 60_000;

thread_local! {
    static WAITED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    static WHILE_WAITING: Cell<fn()> = const { Cell::new(|| ()) };
}

/// How long this thread has waited so far.
pub fn time_waited() -> Duration {
    WAITED.get()
}

/// Has this thread call `tell` several times a second while it waits.
pub fn while_waiting(tell: fn()) {
    WHILE_WAITING.set(tell);
}

/// SQLite's own pauses grow to 100 ms, and so lose to a writer in a loop.
pub(super) fn wait_for_turn(attempts: i32) -> bool {
    let started = Instant::now();
    sleep(Duration::from_micros(if attempts < 100 { 100 } else { 1000 }));
    if attempts % 200 == 199 {
        WHILE_WAITING.get()();
    }
    WAITED.set(WAITED.get() + started.elapsed());
    attempts < MAX_ATTEMPTS
}
