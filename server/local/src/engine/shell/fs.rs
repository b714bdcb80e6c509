//! The world's files, as the shell's file system.

use std::{
    io::{self, ErrorKind},
    path::{MAIN_SEPARATOR, Path, PathBuf},
    time::{Duration, SystemTime},
};

use bashkit::{DirEntry, FileType, FsBackend, Metadata, Result, async_trait};

use super::binary::DamageGuard;
use crate::Error;
use crate::engine::{World, path};
use crate::store::files::{Entry, Files};

pub struct WorldFs(pub World, pub DamageGuard);

impl WorldFs {
    fn look<T>(&self, at: &Path, job: impl FnOnce(&Files, &str) -> crate::Result<T>) -> Result<T> {
        Ok(self.0.read(|files| job(files, &inside(at)?))?)
    }

    fn change(&self, at: &Path, job: impl FnOnce(&Files, &str) -> crate::Result<()>) -> Result<()> {
        Ok(self.0.write(|files| job(files, &inside(at)?))?)
    }
}

/// The shell joins paths with the host's separator.
pub fn inside(path: &Path) -> crate::Result<String> {
    path::parse(&path.to_string_lossy().replace(MAIN_SEPARATOR, "/"))
}

impl From<Error> for bashkit::Error {
    fn from(error: Error) -> Self {
        let is_missing = matches!(error, Error::NotFound(_));
        io::Error::new(if is_missing { ErrorKind::NotFound } else { ErrorKind::Other }, error)
            .into()
    }
}

fn metadata(entry: &Entry) -> Metadata {
    let modified = SystemTime::UNIX_EPOCH + Duration::from_millis(entry.modified.unsigned_abs());
    Metadata {
        file_type: if entry.is_folder() { FileType::Directory } else { FileType::File },
        size: entry.size.unwrap_or(0).unsigned_abs(),
        // No mode is stored, so any script can be run by its path.
        mode: 0o755,
        modified,
        created: modified,
    }
}

fn no_links<T>() -> Result<T> {
    Err(io::Error::new(ErrorKind::Unsupported, "a world has no links; use cp").into())
}

#[async_trait]
impl FsBackend for WorldFs {
    async fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.look(path, |files, path| files.read(path)).inspect(|content| self.1.note_read(content))
    }

    async fn write(&self, path: &Path, content: &[u8]) -> Result<()> {
        self.1.check_write(content)?;
        self.change(path, |files, path| files.write(path, content))
    }

    async fn append(&self, path: &Path, content: &[u8]) -> Result<()> {
        self.1.check_write(content)?;
        self.change(path, |files, path| {
            let before = files.stat(path)?.map(|_| files.read(path)).transpose()?;
            files.write(path, &[&before.unwrap_or_default(), content].concat())
        })
    }

    async fn mkdir(&self, path: &Path, _recursive: bool) -> Result<()> {
        self.change(path, |files, path| files.make_folder(path))
    }

    async fn remove(&self, path: &Path, recursive: bool) -> Result<()> {
        self.change(path, |files, path| files.remove(path, recursive))
    }

    async fn stat(&self, path: &Path) -> Result<Metadata> {
        self.look(path, |files, path| Ok(metadata(&files.entry(path)?)))
    }

    async fn read_dir(&self, path: &Path) -> Result<Vec<DirEntry>> {
        let entries = self.look(path, |files, path| files.children(path))?.into_iter();
        Ok(entries.map(|e| DirEntry { name: e.name().into(), metadata: metadata(&e) }).collect())
    }

    async fn exists(&self, path: &Path) -> Result<bool> {
        self.look(path, |files, path| Ok(files.stat(path)?.is_some()))
    }

    async fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        self.change(from, |files, from| files.rename(from, &inside(to)?))
    }

    async fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        self.change(from, |files, from| files.write(&inside(to)?, &files.read(from)?))
    }

    async fn symlink(&self, _target: &Path, _link: &Path) -> Result<()> {
        no_links()
    }

    async fn read_link(&self, _path: &Path) -> Result<PathBuf> {
        no_links()
    }

    async fn chmod(&self, path: &Path, _mode: u32) -> Result<()> {
        self.stat(path).await.map(drop)
    }

    async fn set_modified_time(&self, path: &Path, time: SystemTime) -> Result<()> {
        let time = chrono::DateTime::<chrono::Utc>::from(time).timestamp_millis().max(0);
        self.change(path, |files, path| files.set_modified(path, time))
    }
}
