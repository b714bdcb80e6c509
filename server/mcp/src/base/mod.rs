//! What every other layer builds on.

mod bindings;
mod browser;
mod destination;
pub(crate) mod disk;
mod failure;
mod file_notes;
mod json;
pub(crate) mod luau;
mod names;
pub(crate) mod origin;
pub(crate) mod output;
pub(crate) mod payload;
pub(crate) mod project;
mod project_file;
mod project_folder;
mod retry;
mod selection;
pub(crate) mod settings;

pub(crate) use bindings::{Binding, Bindings, FolderIdentity};
pub use browser::open_in_browser;
pub use destination::Destination;
pub(crate) use destination::MAIN_BRANCH;
pub use failure::{Failure, Kind, Result};
pub(crate) use failure::{Outlook, Ran, excerpt, fail, failure};
pub use file_notes::FileNote;
pub(crate) use file_notes::abridged;
pub(crate) use json::{Json, pick, without_nulls};
pub(crate) use names::{digest, is_same_name, random_id, random_token};
pub use output::{Output, decode_image};
pub(crate) use payload::Payload;
pub use project::Project;
pub use project_file::{PROJECT_FILE, ProjectFile};
pub use project_folder::ProjectFolder;
pub(crate) use retry::Retries;
pub use selection::{Selection, Toolset};
pub(crate) use settings::{CredentialSource, Credentials, variable};
pub use settings::{Route, Settings};

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Takes how much of a call is done, of how much, and a message.
pub(crate) type OnProgress = dyn Fn(f64, Option<f64>, &str) + Send + Sync;
