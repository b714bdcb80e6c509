//! End-to-end tests: they drive the built binary as users and harnesses do.

#![allow(clippy::unwrap_used, clippy::disallowed_methods)]

mod account;
mod call;
mod doctor;
mod help;
mod hooks;
mod hosted;
#[cfg(unix)]
mod hostile;
mod install;
mod local;
#[cfg(unix)]
mod manual;
mod own;
mod server;
mod support;
mod sync;
#[cfg(unix)]
mod update;
#[cfg(unix)]
mod wizard;
