//! What is asked of one file, and what that makes of the file and of its record.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::Value;
use zeromind_common::files::Access;

use super::Effect;
use crate::error::Cause;
use crate::legacy::Repair;
use crate::receipt::{Part, Receipt, Record};

/// What a harness wants of a file, whatever the file holds by the time it is applied.
pub struct Request {
    pub harness: String,
    pub part: Part,
    pub intent: Intent,
    pub access: Access,
    pub lock: Option<PathBuf>,
    /// The project that the file belongs to.
    pub project: Option<PathBuf>,
    /// The real folder that a project's file has to stay in, wherever its links lead.
    pub bounds: Option<PathBuf>,
    /// Whether the file is written for a team.
    pub is_shared: bool,
    /// The entry with the user's additions, which is written where `part` is only recorded.
    pub whole_entry: Option<Value>,
}

pub enum Intent {
    /// `text` is that of a block or a whole file or, for an entry, what a new file starts with.
    /// Hooks that are not in the file are added only with `force`.
    Put {
        text: String,
        force: bool,
    },
    /// As `Put`, but only over what we wrote.
    Refresh {
        text: String,
    },
    Repair(Repair),
    Withdraw,
    /// As `Withdraw`, for a part that is ours by its looks and that the receipt lacks.
    Clear,
    /// Gives up the claim, and leaves the file as it is.
    Leave,
    /// As `Withdraw`, but only what is as we wrote it, and always with a backup.
    Yield,
}

/// A file's text, shared. Making an `Arc<str>` would copy it.
pub type Text = Arc<String>;

#[derive(Clone, PartialEq)]
pub struct State {
    /// `None` when there is no file.
    pub text: Option<Text>,
    pub record: Record,
}

pub struct Change {
    pub before: State,
    pub after: State,
    pub effect: Effect,
    /// The name under which to keep the old text, when it is not all our own doing.
    pub backup: Option<String>,
    /// The backup that the file is restored from, and which is then needed no more.
    pub restored: Option<String>,
    /// Whether text that we did not write goes from our block or file.
    pub discards_text: bool,
}

impl State {
    pub fn new(text: Option<Text>, receipt: &Receipt, real_path: &Path) -> Self {
        Self { text, record: receipt.files.get(real_path).cloned().unwrap_or_default() }
    }

    pub fn text(&self) -> Option<&str> {
        self.text.as_deref().map(String::as_str)
    }
}

impl Request {
    pub fn new(harness: &str, part: Part, intent: Intent) -> Self {
        Self {
            harness: harness.into(),
            part,
            intent,
            access: Access::Usual,
            lock: None,
            project: None,
            bounds: None,
            is_shared: false,
            whole_entry: None,
        }
    }

    pub fn scope(&self) -> crate::Scope {
        if self.project.is_some() { crate::Scope::Project } else { crate::Scope::User }
    }

    /// A clone may hold any link, so none may lead a write out of it or into Git's own files.
    pub fn is_in_bounds(&self, real: &Path) -> bool {
        self.bounds.as_ref().is_none_or(|bounds| {
            let below = real.strip_prefix(bounds);
            below.is_ok_and(|below| !below.iter().any(|part| part.eq_ignore_ascii_case(".git")))
        })
    }

    pub fn check_bounds(&self, real: &Path, change: &Change) -> Result<(), Cause> {
        if change.before == change.after || self.is_in_bounds(real) {
            return Ok(());
        }
        Err(Cause::LeavesProject(real.into()))
    }
}
