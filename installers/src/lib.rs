//! Plans, applies and undoes our entries in the configs of coding agents.
//!
//! It runs one way: a [`Harness`] says where things go, a [`Planner`] turns that into the actions
//! of a [`Plan`], the editors in [`edit`] compute each file's new text, and only [`apply`] writes.

mod additions;
mod apply;
pub mod edit;
mod error;
mod files;
mod harness;
pub mod inspect;
mod launch;
mod launcher;
mod legacy;
mod locate;
mod machine;
mod onboarding;
mod plan;
mod program;
mod receipt;
mod stamp;

pub use additions::Additions;
pub use apply::{apply, yield_to_plugin};
pub use error::Error;
pub use harness::{GENERIC, HARNESSES, Harness, snippets};
pub use launch::{Launch, Service};
pub use launcher::Launcher;
pub use machine::{Machine, Scope};
pub use plan::{Action, Agent, Effect, Options, Plan, Planner, Reach};
pub use program::Program;
pub use receipt::Subject;

/// Of this release. Project entries are pinned to it, and guides are stamped with it.
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// How another release's version compares with ours. None for what is no version, such as `latest`.
fn compare_version(other: &str) -> Option<std::cmp::Ordering> {
    let parse = |text| semver::Version::parse(text).ok();
    Some(parse(other)?.cmp_precedence(&parse(VERSION)?))
}
