//! MCP, on rmcp.

mod client;
mod codex;
mod handler;
mod messages;
mod prompts;
mod resources;
mod stdio;
mod tasks;

pub use stdio::serve_stdio;
