//! The MCP server and its client for the service.

mod folders;

pub use folders::config_dir;
