//! Files that only this user can read, replaced atomically.

use std::{
    fs,
    io::{self, Write},
    path::Path,
    time::Duration,
};

use serde::{Serialize, de::DeserializeOwned};
use tempfile::NamedTempFile;

pub(crate) fn create_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// For state that can be made again after a power cut.
pub(crate) fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    staged(path, content)?.persist(path)?;
    Ok(())
}

pub(crate) fn write_synced(path: &Path, content: &[u8]) -> io::Result<()> {
    let file = staged(path, content)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> io::Result<()> {
    write(path, &serde_json::to_vec(value)?)
}

/// Nothing when the file is missing or unreadable, which suits caches.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// A file to take locks on.
pub(crate) fn lock_file(path: &Path) -> io::Result<fs::File> {
    path.parent().map(create_folder).transpose()?;
    fs::File::options().create(true).write(true).truncate(false).open(path)
}

/// Deletes the files in `folder` that nobody has written for a day.
pub(crate) fn sweep(folder: &Path) {
    const DAY: Duration = Duration::from_secs(24 * 60 * 60);
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let modified = entry.metadata().and_then(|metadata| metadata.modified());
        if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > DAY)) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// A short name for `key` that is safe in a path.
pub(crate) fn digest(key: impl AsRef<[u8]>) -> String {
    use sha2::Digest;
    hex::encode(&sha2::Sha256::digest(key)[..8])
}

fn staged(path: &Path, content: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    create_folder(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(content)?;
    Ok(file)
}
