//! The MCP server and its client for the service.
//!
//! It runs one way: transport, inventory, tools, watchers, engine connection, REST and bridge.

mod ambient;
mod approval;
mod browser;
mod conversation;
mod discovery;
mod engine;
mod failure;
mod inventory;
mod json;
mod luau;
mod output;
mod own;
mod platform;
mod private_files;
mod project;
mod service;
mod session;
mod settings;
mod tidy;
mod tools;
mod transport;
mod update;
mod watch;

pub use ambient::Ambient;
pub use approval::only_reads;
pub use browser::open_in_browser;
pub use conversation::Conversation;
pub use failure::{Failure, Result};
pub use inventory::{Selection, Tool, Toolset};
pub use json::Json;
pub use output::{Output, decode_image};
pub use own::ToolsFile;
pub use project::Project;
pub use service::http::client_for;
use session::Call;
pub use session::{Caller, Session};
pub use settings::Settings;
pub use tidy::{keep_tidy, tidy};
pub use tools::built_in_tools;
pub use transport::{Loopback, serve_http, serve_stdio};
pub use watch::{Record, StoredWatcher, Wake, WatcherState};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Unique enough for names; not a secret.
fn random_id() -> String {
    format!("{:012x}", (fastrand::u64(..) ^ u64::from(std::process::id())) & 0xffff_ffff_ffff)
}

fn random_token() -> std::io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)?;
    Ok(hex::encode(bytes))
}
