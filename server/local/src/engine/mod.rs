//! The headless engine: Luau, files and a shell for each world. It renders nothing.
//!
//! Scripts and commands run in worker processes, so none can take the server down.

mod engines;
mod fault;
mod file_methods;
mod glob;
mod guides;
pub mod install;
mod luau;
mod manifest;
mod matcher;
mod modules;
mod params;
mod path;
mod printed;
mod shell;
mod spares;
mod starters;
mod supervisor;
pub mod sync_methods;
mod syntax;
mod testing;
mod wire;
mod worker;
mod world;
mod zm;

use self::{params::parse, printed::Printed};

pub use self::{
    engines::Engines,
    fault::Fault,
    luau::{Coverage, TestCase, TestedFile},
    starters::starters,
    testing::TestRun,
    wire::WORKER_COMMAND,
    worker::run_worker,
    world::World,
};

type Outcome = Result<serde_json::Value, Fault>;
