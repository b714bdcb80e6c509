//! The rules about files, variables and secrets that all parts of ZeroMind share.

pub mod child;
mod environment;
pub mod files;
pub mod loopback;
pub mod secrets;
pub mod signal;

pub use environment::{Environment, NotAbsolute, Os};
