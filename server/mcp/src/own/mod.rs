//! Tools of the user's own.

mod entry;
mod file;
mod finished;
mod http;
mod process;
mod program;
mod reload;
mod tree;
mod wasm;
pub(crate) mod zerolang;

pub use file::ToolsFile;
use finished::Finished;
pub(crate) use reload::Reloader;
