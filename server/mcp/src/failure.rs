//! The one error type: a stable code, a message with the next step, and any details.

use std::{fmt, io, path::Path};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub code: String,
    pub message: String,
    details: Box<Map<String, Value>>,
}

impl Failure {
    pub(crate) fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), details: Box::default() }
    }

    pub(crate) fn argument(message: impl Into<String>) -> Self {
        Self::new("invalid_argument", message)
    }

    pub(crate) fn file(path: &Path, error: io::Error) -> Self {
        let path = path.display();
        Self::new("file_error", format!("{path}: {error}. Check the path and its permissions."))
    }

    pub(crate) fn not_linked() -> Self {
        let message = "This installation is not linked to an account. Link first: call zm_link, \
                       or run `zeromind link`.";
        Self::new("not_linked", message)
    }

    pub(crate) fn read_only(what: &str) -> Self {
        Self::new(
            "read_only",
            format!("{what} can change things, and this server runs with --read-only."),
        )
    }

    pub(crate) fn connection_lost(cause: impl fmt::Display) -> Self {
        Self::new("connection_lost", format!("The connection to the engine was lost: {cause}"))
    }

    /// A request that was sent and got no answer.
    pub(crate) fn outcome_unknown(cause: impl fmt::Display) -> Self {
        let advice = "The outcome is unknown: the call may have run. Check before repeating it.";
        Self::new("outcome_unknown", format!("{cause}. {advice}"))
    }

    pub(crate) fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.details.insert(key.to_owned(), json!(value));
        self
    }

    pub(crate) fn with_all(mut self, details: Map<String, Value>) -> Self {
        self.details.extend(details);
        self
    }

    pub(crate) fn is(&self, code: &str) -> bool {
        self.code == code
    }

    /// Whether the engine could not be asked, as opposed to its having refused.
    pub(crate) fn is_outage(&self) -> bool {
        ["unreachable", "connection_lost", "no_active_session", "not_linked"].contains(&&*self.code)
    }

    pub(crate) fn http_status(&self) -> Option<u64> {
        self.details.get("status")?.as_u64()
    }

    pub fn to_json(&self) -> Value {
        let head =
            [("ok", json!(false)), ("error", json!(self.code)), ("message", json!(self.message))];
        let head = head.into_iter().map(|(key, value)| (key.to_owned(), value));
        Value::Object(head.chain(*self.details.clone()).collect())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// The start of someone else's text, short enough for a message.
pub(crate) fn excerpt(text: &str, limit: usize) -> String {
    let text = text.trim();
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
