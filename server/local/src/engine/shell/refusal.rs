//! Ends the whole call when the shell cannot do what bash would. A mere exit status would not do,
//! since a pipeline or `$(…)` hides it.

use std::{
    fmt::Display,
    io,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
};

use parking_lot::Mutex;

#[derive(Default)]
pub struct Refusal {
    reason: OnceLock<String>,
    /// The cancellation flags of the running interpreters, outermost first.
    pub interpreters: Mutex<Vec<Arc<AtomicBool>>>,
}

impl Refusal {
    /// The first reason is the one that is reported. It should name the next step.
    pub fn raise(&self, reason: impl Display) -> io::Error {
        let reason = self.reason.get_or_init(|| reason.to_string());
        self.interpreters.lock().iter().for_each(|flag| flag.store(true, Ordering::Relaxed));
        io::Error::other(reason.clone())
    }

    pub fn reason(&self) -> Option<&str> {
        self.reason.get().map(String::as_str)
    }

    pub fn check(&self) -> io::Result<()> {
        self.reason().map_or(Ok(()), |reason| Err(io::Error::other(reason)))
    }
}
