//! What can stop an action. No message quotes a user's file, which may hold secrets.

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::edit::Refusal;

#[derive(Debug, thiserror::Error)]
#[error("{}. {remedy}", self.problem())]
pub struct Error {
    pub path: PathBuf,
    cause: Cause,
    pub remedy: &'static str,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("{}", .0.cause)]
    Refused(#[from] Refusal),
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("not a regular file")]
    NotAFile,
    #[error("larger than the {0} MiB that ZeroMind edits")]
    TooLarge(u64),
    #[error("not UTF-8 text")]
    NotUtf8,
    #[error("read-only")]
    ReadOnly,
    #[error("holds text that ZeroMind did not write, so it was kept")]
    NotOurs,
    #[error("names a remote server `zeromind`, so it was kept")]
    Remote,
    #[error("its `zeromind` entry runs a command of your own, so it was kept")]
    OwnCommand,
    #[error("starts with a byte order mark, which this agent cannot read")]
    Bom,
    #[error("this is where your own config lies, not a project's")]
    NoProject,
    #[error("creating it would stop another agent from loading `{0}`")]
    WouldHide(String),
    #[error("this agent would expand part of {0} as a variable")]
    WouldExpand(String),
    #[error("a link leads from here to {}, which is not among the project's files", .0.display())]
    LeavesProject(PathBuf),
    #[error("{} must be an absolute path", .0.join(" or "))]
    Relative(Vec<String>),
    #[error("its `zeromind` entry is nested too deeply to be put back later")]
    Unrecordable,
    #[error("another program holds this lock")]
    Locked,
    #[error("another program changed it just now, and its change was kept")]
    Raced,
    #[error("a newer zeromind wrote this receipt (version {0})")]
    NewerReceipt(u32),
    #[error("this receipt is damaged at line {0}")]
    DamagedReceipt(usize),
    #[error("this path is not Unicode, so no config can name it")]
    NotUnicode,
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
            Self::NotAFile => "Move it away and run this again",
            Self::TooLarge(_) => "Trim it and run this again",
            Self::NotUtf8 => "Save it as UTF-8 and run this again",
            Self::ReadOnly => "Make it writable, or make the change by hand, and run this again",
            Self::NotOurs | Self::Remote | Self::OwnCommand => "`install --force` replaces it",
            Self::Bom => "Save it as UTF-8 without a BOM and run this again",
            Self::NoProject => "Run this in a project's folder, or without `--project`",
            Self::WouldHide(_) => "Move that file's servers here and run this again",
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
