//! The rules about files, variables and secrets that all parts of ZeroMind share.

pub mod capped;
pub mod child;
mod environment;
pub mod files;
pub mod git;
pub mod layout;
mod log;
pub mod loopback;
pub mod redact;
pub mod secrets;
pub mod shell;
pub mod signal;
mod text;

pub use environment::{Environment, NotAbsolute, Os};
pub use log::OrLog;
pub use text::{NotUtf8, text};

/// The service that is used unless `ZEROMIND_ISSUER` names another.
pub const HOSTED_ISSUER: &str = "https://origozero.ai";
