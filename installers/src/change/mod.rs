//! What one request makes of one file, and of its record in the receipt. Nothing here decides
//! whether to ask.

pub(crate) mod diff;
mod draft;
mod entry;
pub(crate) mod groups;
mod request;
mod resolve;

use std::path::Path;

use serde::Serialize;

use crate::receipt::{Receipt, Record};
use crate::snapshot::Text;

pub(crate) use request::{Intent, Request};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Create,
    Update,
    Delete,
    Unchanged,
    /// Left in place for another harness.
    Shared,
    /// Left in place because the user has edited it.
    Edited,
}

#[derive(Clone, PartialEq)]
pub(crate) struct FileState {
    /// `None` when there is no file.
    pub text: Option<Text>,
    pub record: Record,
}

pub(crate) struct Change {
    pub before: FileState,
    pub after: FileState,
    pub effect: Effect,
    /// The name under which to keep the old text, unless we wrote all of it.
    pub backup: Option<String>,
    /// The backup that the file is restored from. It is deleted afterwards.
    pub restored: Option<String>,
    /// Whether text that we did not write is removed from our block or file.
    pub discards_text: bool,
}

impl FileState {
    pub fn new(text: Option<Text>, receipt: &Receipt, real_path: &Path) -> Self {
        Self { text, record: receipt.files.get(real_path).cloned().unwrap_or_default() }
    }

    pub fn text(&self) -> Option<&str> {
        self.text.as_deref().map(String::as_str)
    }
}
