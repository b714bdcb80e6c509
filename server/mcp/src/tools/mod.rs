//! What a tool is, and all the kinds of tool.

mod arguments;
pub(crate) mod builtin;
mod bundled;
mod call;
mod custom;
mod declared;
mod hosted;
mod instructions;
mod process;
mod registry;
mod schema;
mod tool;
mod zerolang;

pub(crate) use self::{
    bundled::built_in_tools,
    call::{Call, Effect, Workspace},
    custom::Reloader,
    hosted::served_tools,
    instructions::instructions,
    registry::Registry,
    tool::Declaration,
};
pub use self::{custom::ToolsFile, tool::Tool};
