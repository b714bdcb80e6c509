//! What a tool is, and all the kinds of tool.

mod arguments;
pub(crate) mod builtin;
mod call;
mod catalogue;
mod custom;
mod process;
mod registry;
mod remote;
mod schema;
mod tool;
mod zerolang;

pub(crate) use self::{
    call::{Call, Effect, Workspace},
    catalogue::built_in_tools,
    custom::Reloader,
    registry::Registry,
    remote::Platform,
    tool::Declaration,
};
pub use self::{custom::ToolsFile, tool::Tool};
