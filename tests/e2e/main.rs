//! End-to-end tests: they drive the built binary as users and harnesses do.

#![allow(clippy::unwrap_used)]

mod local;
mod support;
