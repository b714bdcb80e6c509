//! Reading the files that we edit.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use sha2::{Digest, Sha256};

use crate::error::Cause;

const MAX_MIB: u64 = 256;

/// A file's text, or `None` when there is no such file.
pub fn read(path: &Path) -> Result<Option<String>, Cause> {
    let metadata = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        found => found?,
    };
    if !metadata.is_file() {
        return Err(Cause::NotAFile);
    }
    if metadata.len() > MAX_MIB << 20 {
        return Err(Cause::TooLarge(MAX_MIB));
    }
    String::from_utf8(fs::read(path)?).map(Some).map_err(|_| Cause::NotUtf8)
}

/// Where a write to `path` must land for its links to survive, dangling ones included.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    // Windows resolves to the form `\\?\C:\`, which no other path starts with or equals.
    Ok(dunce::simplified(&follow_links(path)?).into())
}

fn follow_links(path: &Path) -> io::Result<PathBuf> {
    match (fs::canonicalize(path), path.parent(), path.file_name()) {
        // A loop of links is another kind of error, so this recursion ends.
        (Err(error), Some(parent), Some(name)) if error.kind() == io::ErrorKind::NotFound => {
            match fs::read_link(path) {
                Ok(target) => follow_links(&parent.join(target)),
                Err(_) => Ok(follow_links(parent)?.join(name)),
            }
        }
        (resolved, ..) => resolved,
    }
}

/// For choosing a place: a file that cannot be read is reported when it comes to be edited.
pub fn text_or_empty(path: &Path) -> String {
    read(path).ok().flatten().unwrap_or_default()
}

/// What is in a folder, in order.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|child| child.path()).collect();
    paths.sort();
    paths
}

pub fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}
