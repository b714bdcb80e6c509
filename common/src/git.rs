//! Where a repository begins.

use std::path::Path;

/// The nearest folder, at or above `folder`, that has a `.git`. In a worktree that is a file.
pub fn root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// The root of the project that `folder` is in. A home that is under Git is no one project.
pub fn project_root<'f>(folder: &'f Path, home: &Path) -> Option<&'f Path> {
    root(folder).filter(|root| !(folder.starts_with(home) && home.starts_with(root)))
}
