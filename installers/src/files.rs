//! Reading the files that we edit.

use std::{fs, io, path::Path};

use sha2::{Digest, Sha256};
use zeromind_common::capped;

use crate::error::Cause;

pub use zeromind_common::files::{children, real_path};

const MAX_MIB: u64 = 256;

/// A file's text, or `None` when there is no such file.
pub fn read(path: &Path) -> Result<Option<String>, Cause> {
    match capped::file(path, MAX_MIB) {
        Ok(bytes) => Ok(Some(zeromind_common::text(bytes)?)),
        Err(error) => match error.kind() {
            io::ErrorKind::NotFound => Ok(None),
            io::ErrorKind::InvalidInput => Err(Cause::NotAFile),
            io::ErrorKind::FileTooLarge => Err(Cause::TooLarge(MAX_MIB)),
            _ => Err(error.into()),
        },
    }
}

/// Whether `real_path` is among the files of the project in `folder`. A clone may hold any link, so
/// none may lead a write out of it or into Git's own files.
pub fn is_within(real_path: &Path, folder: &Path) -> bool {
    let below = real_path.strip_prefix(folder);
    below.is_ok_and(|below| !below.iter().any(|part| part.eq_ignore_ascii_case(".git")))
}

/// For choosing a place: a file that cannot be read is reported when it comes to be edited.
pub fn text_or_empty(path: &Path) -> String {
    read(path).ok().flatten().unwrap_or_default()
}

/// Whether a file has a second hard link.
#[cfg_attr(not(unix), allow(unused_variables))]
pub fn has_other_names(metadata: &fs::Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::nlink(metadata) > 1;
    #[cfg(not(unix))]
    false
}

pub fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}
