//! A failed engine call, as the bridge reports it.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::Error;

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub code: String,
    pub message: String,
}

impl Fault {
    pub(super) fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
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
