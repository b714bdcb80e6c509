//! The ZeroMind service and a headless engine, on loopback.

mod app;
mod bridge;
mod engine;
mod error;
mod http;
mod server;
mod store;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::{Error, Result};
pub use server::{Embedded, Standalone, embed};
pub use store::check as check_database;

/// No lock here guards state that a panic could leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
