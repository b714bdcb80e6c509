//! The MCP server and its client for the service. docs/maintainers/architecture.md shows the layers.

mod base;
mod engine;
mod hooks;
mod server;
mod service;
mod sync;
mod tools;
mod transport;
mod watch;

pub use base::{
    Destination, Failure, Kind, Output, PROJECT_FILE, Project, ProjectFile, ProjectFolder, Result,
    Route, Selection, Settings, decode_image, open_in_browser,
};
pub use hooks::{Ambient, SessionNotes, only_reads};
pub use server::{Invocation, Server, SyncJob, keep_tidy, tidy};
pub use service::{Account, IdentitySource, LinkState, Linking, http_client};
pub use sync::{Side, SyncOptions, SyncReport, TestFolder, TestWatch, Travelled};
pub use tools::{Tool, ToolsFile};
pub use transport::{Loopback, serve_http, serve_stdio};
pub use watch::{Caller, StoredWatcher, Streams};
