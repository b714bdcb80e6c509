//! What can stop an action. No message quotes a user's file, which may hold secrets.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use zeromind_common::NotUtf8;

use crate::edit::Refusal;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}. {remedy}", self.problem())]
pub struct Error {
    pub path: PathBuf,
    cause: Cause,
    pub remedy: &'static str,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("{}", .0.cause)]
    Refused(#[from] Refusal),
    #[error("{0}")]
    Io(Arc<io::Error>),
    #[error("has a merge conflict")]
    MergeConflict { line: usize },
    #[error("not a regular file")]
    NotAFile,
    #[error("larger than the {0} MiB that ZeroMind edits")]
    TooLarge(u64),
    #[error("{0}")]
    NotUtf8(#[from] NotUtf8),
    #[error("read-only")]
    ReadOnly,
    #[error("holds text that ZeroMind did not write, so it was kept")]
    NotOurs,
    #[error("already has a remote server named `zeromind`, so it was not changed")]
    Remote,
    #[error("its `zeromind` entry runs a command of your own, so it was kept")]
    OwnCommand,
    #[error("its `zeromind` entry starts ZeroMind in the team's own way, so it was not changed")]
    TeamsOwnCommand,
    #[error("this may be a symbolic link that git checked out as text, and git could not be asked")]
    MayBeLink,
    #[error("starts with a byte order mark, which this agent cannot read")]
    Bom,
    #[error("this location holds your personal config, so it cannot be used as a project")]
    NoProject,
    #[error("creating this file would stop another agent from loading `{0}`")]
    WouldHide(String),
    #[error("this agent would expand part of {0} as a variable")]
    WouldExpand(String),
    #[error("this path follows a symbolic link to {}, which is outside the project's files", .0.display())]
    LeavesProject(PathBuf),
    #[error("{} must be an absolute path", .0.join(" or "))]
    Relative(Vec<String>),
    #[error(
        "its `zeromind` entry is nested too deeply for ZeroMind to save and restore on uninstall"
    )]
    Unrecordable,
    #[error("another program holds this lock")]
    Locked,
    #[error("another program changed it just now, and its change was kept")]
    Raced,
    #[error("this record of your setup was written by a newer ZeroMind (format version {0})")]
    NewerReceipt(u32),
    #[error("this record of your setup is damaged at line {0}")]
    DamagedReceipt(usize),
    #[error("this path is not Unicode, so no config can name it")]
    NotUnicode,
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        Self::Io(error.into())
    }
}

impl Error {
    pub(crate) fn is_unwritable(&self) -> bool {
        use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        match &self.cause {
            Cause::Io(error) => matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem),
            cause => matches!(cause, Cause::ReadOnly),
        }
    }

    /// The place and the cause, without the remedy.
    pub fn problem(&self) -> String {
        let (path, cause) = (self.path.display(), &self.cause);
        match cause {
            Cause::Refused(refusal) => format!("{path}:{}: {cause}", refusal.line),
            Cause::MergeConflict { line } => format!("{path}:{line}: {cause}"),
            Cause::Bom => format!("{path}:1: {cause}"),
            _ => format!("{path}: {cause}"),
        }
    }
}

impl Cause {
    pub(crate) fn at(self, path: &Path) -> Error {
        let remedy = match self {
            Self::Refused(_) => "The file is untouched; correct it and run this again",
            Self::Io(_) => "Check this path and its permissions, and run this again",
            Self::MergeConflict { .. } => "Resolve it and run this again",
            Self::NotAFile => "Move it away and run this again",
            Self::TooLarge(_) => "Trim it and run this again",
            Self::NotUtf8(_) => "Save it as UTF-8 and run this again",
            Self::ReadOnly => "Make it writable, or make the change by hand, and run this again",
            Self::NotOurs | Self::Remote | Self::OwnCommand => "`install --force` replaces it",
            Self::TeamsOwnCommand => "Edit it by hand, or replace it with `install --force`",
            Self::MayBeLink => {
                "Put git on PATH or, if it is no link, end the file with a new line. Then run this again"
            }
            Self::Bom => "Save it as UTF-8 without a BOM and run this again",
            Self::NoProject => "Run this in a project's folder, or without `--project`",
            Self::WouldHide(_) => {
                "Create this file yourself, move the other file's servers into it, and run this again"
            }
            Self::WouldExpand(_) => "Use a value without `$` or `{` and run this again",
            Self::LeavesProject(_) => "Remove the link, or install with `--global`",
            Self::Relative(_) => "Correct it, or unset it",
            Self::Unrecordable => "Remove that entry and run this again",
            Self::Locked => "Run this again in a moment",
            Self::Raced => "Run this again",
            Self::NewerReceipt(_) => "Update zeromind",
            Self::DamagedReceipt(_) => "Restore it or delete it, and run this again",
            Self::NotUnicode => "Move it and run this again",
        };
        Error { path: path.into(), cause: self, remedy }
    }
}

/// Names the file that a failure is about.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T, Error>;
}

impl<T, E: Into<Cause>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T, Error> {
        self.map_err(|cause| cause.into().at(path))
    }
}
