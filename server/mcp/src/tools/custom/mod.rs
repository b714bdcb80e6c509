//! The `own` toolset: the tools that a user declares in `tools.toml`.

mod entry;
mod file;
mod http;
mod program;
mod reload;
mod wasm;

pub use file::ToolsFile;
pub(crate) use reload::Reloader;
