//! MCP, on rmcp.

mod client;
mod handler;
mod messages;
mod prompts;
mod stdio;

pub use stdio::serve_stdio;
