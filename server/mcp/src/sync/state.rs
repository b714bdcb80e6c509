//! What the last sync left: for each file, the hash that both sides then had.
//!
//! The file is a header and then a line of JSON for each change, so that a save in a large folder
//! costs one line. A later line about a path takes the place of an earlier one.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, ErrorKind, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};
use zeromind_common::files;

use super::{Hash, Side};
use crate::base::{Failure, Result, digest, fail};

const FORMAT_VERSION: u32 = 1;
/// The file is written anew when it has this many lines more than twice what it needs.
const SPARE_LINES: usize = 1000;

/// Stands for a file's size and times. While it is the same, so is the file.
pub(super) type Stamp = u64;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Synced {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<Hash>,
    /// Of the folder's file, when it had that hash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stamp: Option<Stamp>,
    /// A transfer was begun, which was to leave this side with this hash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub underway: Option<(Side, Option<Hash>)>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct StateHeader {
    version: u32,
    /// Tells a new clone from the folder that had the same path before it.
    #[serde(default)]
    folder: String,
}

#[derive(Default)]
pub(super) struct SyncState {
    file: PathBuf,
    header: StateHeader,
    pub files: BTreeMap<String, Synced>,
    /// How many lines the file has after its header. Nothing if it has to be written anew.
    lines: Option<usize>,
    /// The file's length and time as we left it. Another process may have gone on with it.
    seen: Option<(u64, SystemTime)>,
}

impl SyncState {
    pub fn new(file: PathBuf) -> Self {
        Self { file, ..Self::default() }
    }

    /// A file that is missing or damaged is no loss: with no last sync, nothing is overwritten.
    pub fn load(&mut self, root: &Path) -> Result<()> {
        let header = StateHeader { version: FORMAT_VERSION, folder: identity(root) };
        if header == self.header && self.seen == self.look() {
            return Ok(());
        }
        *self = Self { seen: self.look(), header, ..Self::new(self.file.clone()) };
        let text = match fs::read(&self.file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            text => text.map_err(|error| Failure::file(&self.file, error))?,
        };
        // A kill may have cut the last line short. It was then never acted on.
        let mut lines =
            text.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
        let found: StateHeader =
            lines.next().and_then(|it| serde_json::from_slice(it).ok()).unwrap_or_default();
        if found.version > FORMAT_VERSION {
            fail!(NewerFormat, "A newer zeromind has synced this folder.", "Update zeromind.");
        }
        let changes = lines.map(serde_json::from_slice).collect::<Result<Vec<_>, _>>();
        if let Some(changes) = changes.ok().filter(|_| found == self.header) {
            self.lines = text.ends_with(b"\n").then_some(changes.len());
            self.apply(changes);
        }
        Ok(())
    }

    /// Starts afresh, in memory. The file follows at the next `record`.
    pub fn forget(&mut self) {
        (self.files, self.lines, self.seen) = Default::default();
    }

    pub fn hash_at(&self, path: &str, stamp: Stamp) -> Option<&Hash> {
        self.files.get(path).filter(|synced| synced.stamp == Some(stamp))?.hash.as_ref()
    }

    /// Whether `path` is a synced file, or a folder with one in it.
    pub fn has_any_at(&self, path: &str) -> bool {
        let inside = format!("{path}/");
        let next = self.files.range(inside.clone()..).next();
        self.files.contains_key(path) || next.is_some_and(|(file, _)| file.starts_with(&inside))
    }

    pub fn record(&mut self, changes: Vec<(String, Synced)>) -> Result<()> {
        let lines = self.lines.take().map(|lines| lines + changes.len());
        let appended = as_lines(&changes);
        self.apply(changes);
        let written = match lines.filter(|lines| *lines <= 2 * self.files.len() + SPARE_LINES) {
            Some(lines) => self.append(&appended).map(|()| lines),
            None => {
                let whole = [as_lines([&self.header]), as_lines(&self.files)].concat();
                files::write_private(&self.file, &whole).map(|()| self.files.len())
            }
        };
        self.lines = Some(written.map_err(|error| Failure::file(&self.file, error))?);
        self.seen = self.look();
        Ok(())
    }

    fn apply(&mut self, changes: Vec<(String, Synced)>) {
        for (path, synced) in changes {
            if synced == Synced::default() {
                self.files.remove(&path);
            } else {
                self.files.insert(path, synced);
            }
        }
    }

    fn append(&self, lines: &[u8]) -> io::Result<()> {
        let mut file = files::open_private(&self.file)?;
        file.seek(SeekFrom::End(0))?;
        file.write_all(lines)
    }

    fn look(&self) -> Option<(u64, SystemTime)> {
        let metadata = fs::metadata(&self.file).ok()?;
        Some((metadata.len(), metadata.modified().ok()?))
    }
}

fn as_lines(values: impl IntoIterator<Item = impl Serialize>) -> Vec<u8> {
    let mut lines = Vec::new();
    for value in values {
        // Neither these values nor a vector can fail.
        serde_json::to_writer(&mut lines, &value).ok();
        lines.push(b'\n');
    }
    lines
}

fn identity(root: &Path) -> String {
    let metadata = fs::metadata(root).ok();
    let created = metadata.as_ref().and_then(|it| it.created().ok());
    #[cfg(unix)]
    let created = (created, metadata.map(|it| std::os::unix::fs::MetadataExt::ino(&it)));
    digest(format!("{created:?}"))
}
