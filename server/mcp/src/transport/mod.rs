//! MCP, on rmcp.

mod client;
mod codex;
mod current;
mod handler;
mod http;
mod messages;
mod prompts;
mod resources;
mod roots;
mod shared_key;
mod stdio;
mod stdout;
mod tasks;

pub use http::{Loopback, serve_http};
pub use stdio::serve_stdio;
