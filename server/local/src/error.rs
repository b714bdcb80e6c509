//! Why a request or a change to the store failed.

use std::{fmt::Display, path::Path};

use rusqlite::ErrorCode;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Unauthorized(&'static str),
    #[error("{0}")]
    Forbidden(&'static str),
    #[error("{0}")]
    NotFound(String),
    #[error("too many {what}; try again in {seconds} seconds")]
    RateLimited { what: &'static str, seconds: i64 },
    #[error("{0}")]
    Unavailable(String),
    #[error("{0}")]
    Damaged(String),
    #[error("the local database failed: {0}")]
    Database(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    pub(crate) fn damaged(database: &Path, sign: impl Display) -> Self {
        Self::Damaged(format!(
            "the local database is damaged ({sign}). Stop your agents, and restore a backup of it, or \
             move it away to start afresh. It is {}",
            database.display()
        ))
    }

    /// Says what the user can do, where SQLite's error is about the file and not about the request.
    pub(crate) fn naming_database(self, database: &Path) -> Self {
        let Self::Database(cause) = &self else { return self };
        match cause.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Self::damaged(database, cause)
            }
            Some(ErrorCode::DatabaseBusy) => Self::Unavailable(format!(
                "another process has held {} for a minute; close that one",
                database.display()
            )),
            _ => self,
        }
    }

    /// The one answer for both what is absent and what is someone else's.
    pub(crate) fn missing(what: &str, id: &str) -> Self {
        Self::NotFound(format!("there is no {what} {id:?} that you can use; check the id"))
    }
}

/// Refuses text of more than `limit` characters.
pub(crate) fn at_most<'a>(
    field: &str,
    text: impl Into<Option<&'a str>>,
    limit: usize,
) -> Result<()> {
    match text.into().and_then(|text| text.chars().nth(limit)) {
        Some(_) => Err(Error::Invalid(format!("{field} takes at most {limit} characters"))),
        None => Ok(()),
    }
}

/// Refuses blank text, and text of more than `limit` characters.
pub(crate) fn filled(field: &str, text: &str, limit: usize) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::Invalid(format!("{field} must not be empty")));
    }
    at_most(field, text, limit)
}
