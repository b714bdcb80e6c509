//! The record of the last sync: for each file, the hash that both sides then had.
//!
//! The file is a header and then a line of JSON for each change, so that a save in a large folder
//! costs one line. A later line about the same thing takes the place of an earlier one.

use std::{
    collections::BTreeSet,
    fs,
    io::{self, BufRead, BufReader, ErrorKind, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};
use zeromind_common::files;

use super::listing::{Base, Synced};
use crate::base::{Failure, Result, fail};

const FORMAT_VERSION: u32 = 2;
/// The file is rewritten when its outdated lines outnumber a quarter of its files by this many.
const SPARE_LINES: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
struct StateHeader {
    version: u32,
    /// Version 1 knew its folder by this.
    #[serde(default, skip_serializing)]
    folder: String,
}

/// A line that is about no one file.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Fact {
    /// How often the folder has told the local engine that it synced.
    SyncCount(i64),
    /// At this revision the world had just the files of the record. Any later line about a file ends that.
    MirroredRevision(i64),
    /// A digest of each note about a file that is left out, and that the user has been shown.
    Told(BTreeSet<String>),
}

#[derive(Default)]
pub(super) struct SyncState {
    file: PathBuf,
    pub files: Base,
    pub sync_count: i64,
    pub mirrored_revision: Option<i64>,
    pub told: BTreeSet<String>,
    /// How many lines the file has after its header. `None` if it must be rewritten.
    lines: Option<usize>,
    /// The file's length and time as we left it. Another process may have gone on with it.
    seen: Option<(u64, SystemTime)>,
}

/// How a record of version 1 says which folder it is of.
pub(super) fn folder_in_header(file: &Path) -> Option<String> {
    let line = BufReader::new(fs::File::open(file).ok()?).lines().next()?.ok()?;
    Some(serde_json::from_str::<StateHeader>(&line).ok()?.folder)
}

impl SyncState {
    /// Loads `file`, unless it is loaded and unchanged. One that is missing or damaged is no loss:
    /// with no last sync, nothing is overwritten.
    pub fn load(&mut self, file: PathBuf) -> Result<()> {
        let seen = look(&file);
        if (&file, seen) == (&self.file, self.seen) {
            return Ok(());
        }
        *self = Self { file, ..Self::default() };
        let text = match fs::read(&self.file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            text => text.map_err(|error| Failure::file(&self.file, error))?,
        };
        // A kill may have cut the last line short. It was then never acted on.
        let whole = &text[..memchr::memrchr(b'\n', &text).unwrap_or(0)];
        let mut lines = str::from_utf8(whole).unwrap_or_default().split('\n');
        let header: StateHeader =
            lines.next().and_then(|line| serde_json::from_str(line).ok()).unwrap_or_default();
        if header.version > FORMAT_VERSION {
            fail!(NewerFormat, "A newer zeromind has synced this folder.", "Update zeromind.");
        }
        match self.replay(lines) {
            Ok(count) => {
                self.lines =
                    (header.version == FORMAT_VERSION && text.ends_with(b"\n")).then_some(count)
            }
            Err(_) => *self = Self { file: self.file.clone(), ..Self::default() },
        }
        self.seen = seen;
        Ok(())
    }

    fn replay<'t>(&mut self, lines: impl Iterator<Item = &'t str>) -> serde_json::Result<usize> {
        let (mut count, mut changes) = (0, Vec::<(String, Synced)>::new());
        for line in lines {
            count += 1;
            if line.starts_with('[') {
                changes.push(serde_json::from_str(line)?);
                self.mirrored_revision = None;
            } else {
                self.learn(serde_json::from_str(line)?);
            }
        }
        // Of equal keys, the last stays.
        self.files = changes.into_iter().collect();
        self.files.retain(|_, synced| *synced != Synced::default());
        Ok(count)
    }

    fn learn(&mut self, fact: Fact) {
        match fact {
            Fact::SyncCount(count) => self.sync_count = count,
            Fact::MirroredRevision(revision) => self.mirrored_revision = Some(revision),
            Fact::Told(notes) => self.told = notes,
        }
    }

    pub fn record(&mut self, changes: Vec<(String, Synced)>, facts: Vec<Fact>) -> Result<()> {
        if changes.is_empty() && facts.is_empty() {
            return Ok(());
        }
        let lines = self.lines.take().map(|lines| lines + changes.len() + facts.len());
        let appended = [as_lines(&changes), as_lines(&facts)].concat();
        for (path, synced) in changes {
            self.mirrored_revision = None;
            if synced == Synced::default() {
                self.files.remove(&path);
            } else {
                self.files.insert(path, synced);
            }
        }
        facts.into_iter().for_each(|fact| self.learn(fact));
        let written = match lines.filter(|lines| *lines <= self.files.len() * 5 / 4 + SPARE_LINES) {
            Some(lines) => self.append(&appended).map(|()| lines),
            None => self.rewrite(),
        };
        self.lines = Some(written.map_err(|error| Failure::file(&self.file, error))?);
        self.seen = look(&self.file);
        Ok(())
    }

    fn append(&self, lines: &[u8]) -> io::Result<()> {
        let mut file = files::open_private(&self.file)?;
        file.seek(SeekFrom::End(0))?;
        file.write_all(lines)
    }

    fn rewrite(&self) -> io::Result<usize> {
        let header = StateHeader { version: FORMAT_VERSION, ..StateHeader::default() };
        let mut facts = vec![Fact::SyncCount(self.sync_count), Fact::Told(self.told.clone())];
        facts.extend(self.mirrored_revision.map(Fact::MirroredRevision));
        let whole = [as_lines([header]), as_lines(&self.files), as_lines(&facts)].concat();
        files::write_private(&self.file, &whole).map(|()| self.files.len() + facts.len())
    }
}

fn look(file: &Path) -> Option<(u64, SystemTime)> {
    let metadata = fs::metadata(file).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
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
