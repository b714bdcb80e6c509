//! What a check found.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Fix;
use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Note,
    Failed,
}

/// It quotes nothing of the user's that could be a secret.
pub struct Finding {
    pub check: &'static str,
    pub status: Status,
    pub detail: String,
    /// The file that it is about.
    pub path: Option<PathBuf>,
    pub remedy: Option<String>,
    pub repair: Option<Fix>,
}

impl Finding {
    pub fn passed(check: &'static str, detail: impl Into<String>) -> Self {
        let detail = detail.into();
        Self { check, status: Status::Passed, detail, path: None, remedy: None, repair: None }
    }

    pub fn note(check: &'static str, detail: impl Into<String>) -> Self {
        Self { status: Status::Note, ..Self::passed(check, detail) }
    }

    pub fn failed(check: &'static str, detail: impl Into<String>, remedy: &str) -> Self {
        Self { status: Status::Failed, ..Self::passed(check, detail).advise(remedy) }
    }

    pub fn of_error(check: &'static str, error: &Error) -> Self {
        Self::failed(check, error.problem(), &format!("{}.", error.remedy)).about(&error.path)
    }

    pub fn advise(self, remedy: &str) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    /// The same finding, with `repair` in place of its remedy.
    pub fn fixed_by(self, repair: Fix) -> Self {
        Self { repair: Some(repair), ..self.advise("Run `zeromind doctor --fix`.") }
    }

    pub fn about(self, path: &Path) -> Self {
        Self { path: Some(path.into()), ..self }
    }
}
