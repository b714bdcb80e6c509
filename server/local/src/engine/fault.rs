//! A failed engine call, as the bridge reports it.

use std::fmt::Display;

use crate::Error;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub code: &'static str,
    pub message: String,
}

impl Fault {
    pub(super) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub(super) fn internal(cause: impl Display) -> Self {
        Self::new("internal", format!("the local engine failed: {cause}"))
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Invalid(_) => "invalid_params",
            Error::NotFound(_) => "not_found",
            _ => "internal",
        };
        Self::new(code, error.to_string())
    }
}
