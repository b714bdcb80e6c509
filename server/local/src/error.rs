//! Why a request or a change to the store failed.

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
    #[error("the local database failed: {0}")]
    Database(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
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
