//! Plans, applies and undoes our entries in the configs of coding agents.
//!
//! It runs one way: a [`Harness`] says where things go, a [`Planner`] turns that into the actions
//! of a [`Plan`], the editors in [`edit`] compute each file's new text, and only [`apply`] writes.

mod apply;
pub mod edit;
mod error;
mod files;
mod harness;
pub mod inspect;
mod launch;
mod legacy;
mod locate;
mod machine;
mod onboarding;
mod plan;
mod program;
mod receipt;
mod stamp;
mod version;

pub use apply::{apply, yield_to_plugin};
pub use error::Error;
pub use harness::{GENERIC, HARNESSES, Harness, snippets};
pub use launch::{Additions, Doubt, Launch, Launcher, Service};
pub use machine::{Machine, Scope};
pub use plan::{Action, Agent, Effect, Options, Plan, Planner, Reach};
pub use program::Program;
pub use receipt::Subject;
