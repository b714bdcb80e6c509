//! The world's files, as bashkit's file system.

use std::{
    collections::HashMap,
    io::{self, ErrorKind},
    path::{MAIN_SEPARATOR, Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use bashkit::{DirEntry, FileSystem, FileSystemExt, FileType, Metadata, Result, async_trait};
use parking_lot::Mutex;

use super::disk::{Disk, NULL, failure};
use super::escape::{self, View};
use crate::store::files::Entry;

pub struct WorldFs {
    pub disk: Arc<Disk>,
    pub view: View,
    /// The content of each `<(…)` that an outer interpreter has handed to this one, by its path.
    pub substituted: HashMap<String, Vec<u8>>,
    /// Whether the reader is the interpreter, for a script or a `<`, and not a bundled command.
    pub is_for_interpreter: bool,
    /// The name that the running builtin is about to read as a script.
    pub expected_script: Mutex<Option<String>>,
}

impl WorldFs {
    fn locate(&self, path: &Path) -> io::Result<String> {
        let name = String::from_utf8(self.view.decode(with_slashes(path).into()));
        let not_text = |_| self.disk.refusal.raise("a file name is not UTF-8; choose another");
        self.disk.resolve("", &name.map_err(not_text)?)
    }

    /// Scripts in files have the same pitfalls as any other.
    fn admit_if_script(&self, path: &str, content: &[u8]) -> std::result::Result<(), String> {
        let expected = self.expected_script.lock().take();
        let is_expected =
            expected.is_some_and(|it| it.rsplit('/').next() == path.rsplit('/').next());
        // Nothing tells `./file` from `< file`, so a file that looks like a script counts as one.
        if is_expected || content.starts_with(b"#!") || path.ends_with(".sh") {
            let admitted = self.disk.hazards.admit(&escape::encode(content));
            let hint = if is_expected { "" } else { ". To only read it, use cat" };
            admitted.map_err(|reason| format!("{path}: {reason}{hint}"))?;
        }
        Ok(())
    }

    fn locate_output(&self, path: &Path) -> io::Result<String> {
        let path = self.locate(path)?;
        if self.is_for_interpreter {
            let is_new = || matches!(self.disk.find(&path), Ok(None));
            self.disk.or_refuse(self.disk.hazards.check_write(&path, is_new))?;
        }
        Ok(path)
    }

    fn no_links<T>(&self) -> Result<T> {
        Err(io::Error::new(ErrorKind::Unsupported, "a world has no links; use cp").into())
    }
}

/// bashkit joins paths with the host's separator.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

fn metadata(entry: &Entry) -> Metadata {
    let modified = SystemTime::UNIX_EPOCH + Duration::from_millis(entry.modified.unsigned_abs());
    Metadata {
        file_type: if entry.is_folder() { FileType::Directory } else { FileType::File },
        // `test -s` holds for a folder.
        size: entry.size.unwrap_or(1).unsigned_abs(),
        // No mode is stored, so any script can be run by its path.
        mode: 0o755,
        modified,
        created: modified,
    }
}

impl FileSystemExt for WorldFs {}

#[async_trait]
impl FileSystem for WorldFs {
    async fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        let path = self.locate(path)?;
        let substituted = self.substituted.get(&path).cloned();
        let content = substituted.map_or_else(|| self.disk.read(&path), Ok)?;
        if self.is_for_interpreter {
            self.disk.or_refuse(self.admit_if_script(&path, &content))?;
            self.disk.or_refuse(self.disk.hazards.check_content(&content))?;
        }
        Ok(self.view.encode(content))
    }

    async fn write_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        Ok(self.disk.write(&self.locate_output(path)?, &self.view.decode(content.into()))?)
    }

    async fn append_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        let path = self.locate_output(path)?;
        Ok(match self.view {
            View::Raw => self.disk.append(&path, escape::encode(content).as_bytes()),
            _ => self.disk.append(&path, content),
        }?)
    }

    async fn mkdir(&self, path: &Path, recursive: bool) -> Result<()> {
        Ok(self.disk.make_folder(&self.locate(path)?, recursive)?)
    }

    async fn remove(&self, path: &Path, recursive: bool) -> Result<()> {
        Ok(self.disk.remove(&self.locate(path)?, recursive)?)
    }

    async fn stat(&self, path: &Path) -> Result<Metadata> {
        let path = self.locate(path)?;
        if self.is_for_interpreter {
            self.disk.or_refuse(self.disk.hazards.check_look(&path))?;
        }
        if path == NULL || self.substituted.contains_key(&path) {
            return Ok(Metadata { file_type: FileType::Fifo, ..Metadata::default() });
        }
        Ok(metadata(&self.disk.entry(&path)?))
    }

    async fn read_dir(&self, path: &Path) -> Result<Vec<DirEntry>> {
        let entries = self.disk.children(&self.locate(path)?)?;
        let describe = |entry: &Entry| DirEntry {
            name: self.view.encode_text(entry.name()),
            metadata: metadata(entry),
        };
        Ok(entries.iter().map(describe).collect())
    }

    async fn exists(&self, path: &Path) -> Result<bool> {
        Ok(self.stat(path).await.is_ok())
    }

    async fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        Ok(self.disk.rename(&self.locate(from)?, &self.locate(to)?)?)
    }

    async fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        Ok(self.disk.write(&self.locate(to)?, &self.disk.read(&self.locate(from)?)?)?)
    }

    async fn symlink(&self, _target: &Path, _link: &Path) -> Result<()> {
        self.no_links()
    }

    async fn read_link(&self, _path: &Path) -> Result<PathBuf> {
        self.no_links()
    }

    async fn chmod(&self, path: &Path, _mode: u32) -> Result<()> {
        self.stat(path).await.map(drop)
    }

    async fn set_modified_time(&self, path: &Path, time: SystemTime) -> Result<()> {
        let path = self.locate(path)?;
        self.disk.find(&path)?.ok_or_else(|| failure(ErrorKind::NotFound))?;
        let time = chrono::DateTime::<chrono::Utc>::from(time).timestamp_millis().max(0);
        Ok(self.disk.change(|files| files.set_modified(&path, time))?)
    }
}
