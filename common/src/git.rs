//! Where a repository begins, and asking git so that the repository can make it run nothing.

use std::{io, path::Path, time::Duration};

use crate::child;

const TIMEOUT: Duration = Duration::from_secs(30);
/// A folder that came as an archive has its author's `.git/config`, where these name programs.
const SAFE_OPTIONS: [&str; 5] =
    ["-c", "core.fsmonitor=false", "-c", "protocol.allow=never", "--no-optional-locks"];

/// The nearest folder, at or above `folder`, that has a `.git`. In a worktree that is a file.
pub fn root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// The root of the project that `folder` is in. A home that is under Git is no one project.
pub fn project_root<'f>(folder: &'f Path, home: &Path) -> Option<&'f Path> {
    root(folder).filter(|root| !(folder.starts_with(home) && home.starts_with(root)))
}

/// What `program`, which is git, prints in `folder`.
pub fn run(program: &Path, folder: &Path, arguments: &[&str], input: &str) -> io::Result<String> {
    let mut git = child::command(program);
    git.args(SAFE_OPTIONS).args(arguments).current_dir(folder);
    // A partial clone would fetch what it lacks, by whichever protocol its own config allows.
    git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
    match child::output_within(&mut git, input.as_bytes(), TIMEOUT)? {
        // A search that finds nothing ends with 1.
        (status, output) if matches!(status.code(), Some(0 | 1)) => {
            Ok(String::from_utf8_lossy(&output).into())
        }
        (status, _) => Err(io::Error::other(format!("it ended with {status}"))),
    }
}
