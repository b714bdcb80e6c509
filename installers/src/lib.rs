//! Plans, applies and undoes our entries in the configs of coding agents.
//!
//! It runs one way: a [`Harness`] says where things go, a [`Survey`] says what is there and whose it
//! is, a [`Planner`] turns that into the actions of a [`Plan`], the editors in [`edit`] compute each
//! file's new text, and only the [`Applier`] writes.

mod apply;
mod change;
pub mod edit;
mod error;
mod files;
mod git;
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
mod snapshot;
mod stamp;
mod survey;
mod version;

pub use apply::{Applier, plan_and_apply, yield_to_plugin};
pub use change::Effect;
pub use error::Error;
pub use harness::{GENERIC, HARNESSES, Harness, snippets};
pub use launch::{Additions, Doubt, Launch, Launcher, Service, is_placeholder};
pub use machine::{Machine, Scope};
pub use plan::{Action, Options, Plan, Planner, Reach};
pub use program::Program;
pub use receipt::Subject;
pub use survey::{Agent, Survey};
