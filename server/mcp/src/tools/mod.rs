//! What a tool is, and all the kinds of tool.

mod arguments;
mod attaching;
pub(crate) mod builtin;
mod bundled;
mod call;
mod choice;
mod custom;
mod declaration;
mod declared;
mod forward;
mod hosted;
mod instructions;
mod process;
mod registry;
mod relay;
mod schema;
mod tool;
mod workspace;
mod world_names;
mod zerolang;

pub(crate) use self::{
    bundled::{built_in_tools, chooses_world},
    call::{Call, Effect},
    choice::{Choice, Turn, Wanted},
    custom::Reloader,
    declaration::{Declaration, Needs, OnHosted},
    hosted::served_tools,
    instructions::instructions,
    registry::Registry,
    workspace::{Role, Workspace},
};
pub use self::{custom::ToolsFile, tool::Tool};
