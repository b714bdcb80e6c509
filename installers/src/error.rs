//! What can stop an action. No message quotes a user's file, which may hold secrets.

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::edit::Refusal;

#[derive(Debug, thiserror::Error)]
#[error("{}{}: {cause}", path.display(), cause.position())]
pub struct Error {
    pub path: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("{}. The file is untouched; correct it and run this again", .0.cause)]
    Refused(#[from] Refusal),
    #[error("{0}. Check this path and its permissions, and run this again")]
    Io(#[from] io::Error),
    #[error("not a regular file. Move it away and run this again")]
    NotAFile,
    #[error("larger than the {0} MiB that we edit. Trim it and run this again")]
    TooLarge(u64),
    #[error("not UTF-8 text. Save it as UTF-8 and run this again")]
    NotUtf8,
    #[error("read-only. Make it writable, or add what `zeromind install generic` prints")]
    ReadOnly,
    #[error("holds text that we did not write, so it was kept. `install --force` replaces it")]
    NotOurs,
    #[error("names a remote server `zeromind`, so it was kept. `install --force` replaces it")]
    Remote,
    #[error(
        "its `zeromind` entry runs a command of your own, so it was kept. `install --force` replaces it"
    )]
    OwnCommand,
    #[error(
        "starts with a byte order mark, which this harness cannot read. Save it as UTF-8 without a BOM and run this again"
    )]
    Bom,
    #[error(
        "this is where your own config lies, not a project's. Run this in a project's folder, or without `--project`"
    )]
    NoProject,
    #[error(
        "creating it would stop another harness from loading `{0}`. Move that file's servers here and run this again"
    )]
    WouldHide(String),
    #[error(
        "this harness would expand part of {0} as a variable. Use a value without `$` or `{{` and run this again"
    )]
    WouldExpand(String),
    #[error(
        "a link leads from here to {}, which is not among the project's files. Remove the link, or install with `--global`", .0.display()
    )]
    LeavesProject(PathBuf),
    #[error("{} must be an absolute path. Correct it, or unset it", .0.join(" or "))]
    Relative(Vec<String>),
    #[error(
        "its `zeromind` entry is nested too deeply to be put back later. Remove that entry and run this again"
    )]
    Unrecordable,
    #[error("another program holds this lock. Run this again in a moment")]
    Locked,
    #[error("another program changed it just now, and its change was kept. Run this again")]
    Raced,
    #[error("a newer zeromind wrote this receipt (version {0}). Update zeromind")]
    NewerReceipt(u32),
    #[error("this receipt is damaged at line {0}. Restore it or delete it, and run this again")]
    DamagedReceipt(usize),
    #[error("this path is not Unicode, so no config can name it. Move it and run this again")]
    NotUnicode,
}

impl Cause {
    fn position(&self) -> String {
        match self {
            Self::Refused(refusal) => format!(":{}", refusal.line),
            Self::Bom => ":1".into(),
            _ => String::new(),
        }
    }

    pub(crate) fn at(self, path: &Path) -> Error {
        Error { path: path.into(), cause: self }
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
