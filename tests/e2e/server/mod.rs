//! The MCP server.

mod agent_text;
mod arguments;
mod bridge;
mod credentials;
mod deadlines;
mod embedded;
mod handshake;
mod hosted;
mod http;
mod identity;
mod listing;
mod proxies;
mod replay;
mod replies;
mod resources;
mod rest;
mod sharing;
mod soak;
mod tabs;
mod tasks;
mod toolsets;
mod uploads;
mod waiting;
mod waking;
mod watchers;
mod worlds;
