//! What an upload or a sync has to say of single files.

use serde::Serialize;
use serde_json::{Map, Value, json};

/// How many files of one list a result names.
const MAX_NAMED: usize = 50;

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct FileNote {
    pub path: String,
    pub reason: String,
}

impl FileNote {
    pub(crate) fn new(path: impl Into<String>, reason: impl ToString) -> Self {
        Self { path: path.into(), reason: reason.to_string() }
    }
}

/// The length of a list and its start, as fields of a result. An empty list gives none.
pub(crate) fn abridged(name: &str, list: &[impl Serialize]) -> Map<String, Value> {
    let fields = [
        (format!("{name}_count"), json!(list.len())),
        (name.into(), json!(list[..list.len().min(MAX_NAMED)])),
    ];
    fields.into_iter().filter(|_| !list.is_empty()).collect()
}
