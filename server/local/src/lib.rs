//! The ZeroMind service and a headless engine, on loopback.

mod app;
mod engine;
mod error;
mod http;
mod hub;
mod outbox;
mod server;
mod store;

pub use engine::{Coverage, TestCase, TestRun, TestedFile, WORKER_COMMAND, run_worker};
pub use error::{Error, Result};
pub use server::{Embedded, Standalone, embed};
pub use store::check as check_database;
