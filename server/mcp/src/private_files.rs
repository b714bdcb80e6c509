//! Small JSON files of ours, and their names.

use std::{fs, io, path::Path};

use serde::{Serialize, de::DeserializeOwned};
use zeromind_common::files;

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> io::Result<()> {
    files::write_private(path, &serde_json::to_vec(value)?)
}

/// Nothing when the file is missing or unreadable, which suits caches.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// A short name for `key` that is safe in a path.
pub(crate) fn digest(key: impl AsRef<[u8]>) -> String {
    use sha2::Digest;
    hex::encode(&sha2::Sha256::digest(key)[..8])
}
