//! The MCP server.

mod agent_text;
mod arguments;
mod deadlines;
mod embedded;
mod handshake;
mod identity;
mod listing;
mod replay;
