//! End-to-end tests: they drive the built binary as users and harnesses do.

#![allow(clippy::unwrap_used)]

mod install;
mod local;
mod server;
mod support;
