//! The world's files with the errors of a POSIX system. Whatever the store itself turns down is
//! one of our limits, and so a refusal. Paths are absolute and normalised.

use std::{
    collections::BTreeMap,
    fmt::Display,
    io::{self, ErrorKind},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::{escape, hazards::Hazards, refusal::Refusal};
use crate::engine::{World, path};
use crate::store::files::{Entry, Files, MAX_FILE_BYTES, is_within, parent};

/// An escape takes three bytes, so this much is certainly too large for one file.
const MAX_APPENDED_BYTES: usize = 3 * MAX_FILE_BYTES;
/// How far the store may lag behind a script, for other processes and in case this one is killed.
const FLUSH_INTERVAL: Duration = Duration::from_millis(250);
pub const NULL: &str = "/dev/null";

pub struct Disk {
    world: World,
    pub refusal: Refusal,
    pub hazards: Hazards,
    /// What has been appended to each file and not yet stored, since the store rewrites a file
    /// whole. It is still encoded: a chunk may end in the middle of an escape.
    appended: Mutex<BTreeMap<String, Vec<u8>>>,
    flushed_at: Mutex<Instant>,
}

impl Disk {
    pub fn new(world: World, hazards: Hazards) -> Self {
        Self {
            world,
            refusal: Refusal::default(),
            hazards,
            appended: Mutex::default(),
            flushed_at: Instant::now().into(),
        }
    }

    /// The world, with everything that the shell has written.
    pub fn world(&self) -> io::Result<&World> {
        self.flush("/").map(|()| &self.world)
    }

    /// Stores what was appended to the files at or under `path`.
    pub fn flush(&self, path: &str) -> io::Result<()> {
        let mut appended = self.appended.lock();
        let due: Vec<_> = appended.extract_if(.., |file, _| is_within(file, path)).collect();
        let results = due.into_iter().map(|(file, tail)| {
            self.or_refuse(self.world.write(|files| {
                let mut content = files.read(&file)?;
                content.append(&mut escape::decode(tail));
                files.write(&file, &content)
            }))
        });
        results.fold(Ok(()), Result::and)
    }

    pub fn flush_if_due(&self) -> io::Result<()> {
        let mut flushed_at = self.flushed_at.lock();
        if flushed_at.elapsed() > FLUSH_INTERVAL {
            self.flush("/")?;
            *flushed_at = Instant::now();
        }
        Ok(())
    }

    pub fn or_refuse<T>(&self, result: Result<T, impl Display>) -> io::Result<T> {
        result.map_err(|error| self.refusal.raise(error))
    }

    fn look<T>(&self, path: &str, job: impl FnOnce(&Files) -> crate::Result<T>) -> io::Result<T> {
        self.flush(path)?;
        self.or_refuse(self.world.read(job))
    }

    /// One transaction. After a refusal nothing changes any more.
    pub fn change(&self, job: impl FnOnce(&Files) -> crate::Result<()>) -> io::Result<()> {
        self.refusal.check()?;
        self.or_refuse(self.world()?.write(job))
    }

    /// The normal form of `name`, seen from `folder`. One that no file can have stays as it is.
    pub fn resolve(&self, folder: &str, name: &str) -> io::Result<String> {
        if name.is_empty() {
            return Err(failure(ErrorKind::NotFound));
        }
        let whole = if name.starts_with('/') { name.into() } else { format!("{folder}/{name}") };
        let normal = |path: &str| path::parse(path).unwrap_or_else(|_| path.into());
        // Normalising would hide that `missing/../a`, `file/.` and `file/` lead nowhere.
        for (at, _) in whole.match_indices('/').filter(|(at, _)| *at > 0) {
            let (before, rest) = (normal(&whole[..at]), &whole[at + 1..]);
            if matches!(rest.split('/').next(), Some("." | "..")) && at > folder.len() {
                self.folder(&before)?;
            } else if rest.is_empty() && self.find(&before)?.is_some_and(|it| !it.is_folder()) {
                return Err(failure(ErrorKind::NotADirectory));
            }
        }
        Ok(normal(&whole))
    }

    pub fn find(&self, path: &str) -> io::Result<Option<Entry>> {
        if self.appended.lock().contains_key(path) {
            self.flush(path)?;
        }
        self.or_refuse(self.world.read(|files| files.stat(path)))
    }

    pub fn entry(&self, path: &str) -> io::Result<Entry> {
        self.find(path)?.ok_or_else(|| failure(ErrorKind::NotFound))
    }

    pub fn is_folder(&self, path: &str) -> io::Result<bool> {
        Ok(self.find(path)?.is_some_and(|entry| entry.is_folder()))
    }

    /// Fails unless `path` is a folder.
    pub fn folder(&self, path: &str) -> io::Result<()> {
        if self.entry(path)?.is_folder() { Ok(()) } else { Err(failure(ErrorKind::NotADirectory)) }
    }

    pub fn children(&self, folder: &str) -> io::Result<Vec<Entry>> {
        self.folder(folder)?;
        self.hazards.note_read(folder);
        self.look(folder, |files| files.children(folder))
    }

    /// `path` and all that is under it, each folder directly before its content.
    pub fn tree(&self, path: &str) -> io::Result<Vec<Entry>> {
        let mut entries = vec![self.entry(path)?];
        self.hazards.note_read(path);
        if path == "/" {
            // A walk of the root would miss the folders that every world has.
            for child in self.children(path)? {
                entries.append(&mut self.tree(&child.path)?);
            }
        } else if entries[0].is_folder() {
            entries.append(&mut self.look(path, |files| files.walk(path))?);
            entries.sort_by_cached_key(|entry| entry.path.replace('/', "\0"));
        }
        Ok(entries)
    }

    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match path {
            NULL => Ok(Vec::new()),
            "/dev/zero" | "/dev/random" | "/dev/urandom" => Err(self
                .refusal
                .raise(format!("{path} has no end; take a part with head -c COUNT {path}"))),
            _ if self.entry(path)?.is_folder() => Err(failure(ErrorKind::IsADirectory)),
            _ => {
                self.hazards.note_read(path);
                self.look(path, |files| files.read(path))
            }
        }
    }

    /// Fails unless something can be created at `path`.
    pub fn check_parent(&self, path: &str) -> io::Result<()> {
        self.or_refuse(path::parse(path))?;
        self.folder(parent(path))
    }

    pub fn write(&self, path: &str, content: &[u8]) -> io::Result<()> {
        if path == NULL {
            return Ok(());
        }
        self.check_can_be_file(path)?;
        self.change(|files| files.write(path, content))
    }

    fn check_can_be_file(&self, path: &str) -> io::Result<()> {
        self.check_parent(path)?;
        if self.is_folder(path)? { Err(failure(ErrorKind::IsADirectory)) } else { Ok(()) }
    }

    pub fn append(&self, path: &str, encoded: &[u8]) -> io::Result<()> {
        self.refusal.check()?;
        if path == NULL {
            return Ok(());
        }
        let is_open = self.appended.lock().contains_key(path);
        if !is_open && self.find(path)?.is_none_or(|entry| entry.is_folder()) {
            self.check_can_be_file(path)?;
            // Another shell may have created it meanwhile.
            self.change(|files| {
                files.stat(path)?.map_or_else(|| files.write(path, b""), |_| Ok(()))
            })?;
        }
        if encoded.is_empty() {
            return Ok(());
        }
        let mut appended = self.appended.lock();
        appended.entry(path.into()).or_default().extend_from_slice(encoded);
        let is_full = appended.values().map(Vec::len).sum::<usize>() > MAX_APPENDED_BYTES;
        drop(appended);
        if is_full { self.flush("/") } else { Ok(()) }
    }

    pub fn make_folder(&self, path: &str, with_parents: bool) -> io::Result<()> {
        match self.find(path)? {
            Some(entry) if with_parents && entry.is_folder() => return Ok(()),
            Some(_) => return Err(failure(ErrorKind::AlreadyExists)),
            None if with_parents => self.make_folder(parent(path), true)?,
            None => {}
        }
        self.check_parent(path)?;
        self.change(|files| files.make_folder(path))
    }

    pub fn remove(&self, path: &str, recursive: bool) -> io::Result<()> {
        if self.entry(path)?.is_folder() && !recursive && !self.children(path)?.is_empty() {
            return Err(failure(ErrorKind::DirectoryNotEmpty));
        }
        self.change(|files| files.remove(path, recursive))
    }

    pub fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let is_folder = self.entry(from)?.is_folder();
        self.check_parent(to)?;
        if is_within(to, from) {
            return Err(io::Error::other("cannot move it onto or into itself"));
        }
        match self.find(to)?.map(|old| old.is_folder()) {
            Some(true) if !is_folder => Err(failure(ErrorKind::IsADirectory)),
            Some(false) if is_folder => Err(failure(ErrorKind::NotADirectory)),
            Some(true) if !self.children(to)?.is_empty() => {
                Err(failure(ErrorKind::DirectoryNotEmpty))
            }
            _ => self.change(|files| files.rename(from, to)),
        }
    }
}

/// What `entry`, of the tree at `root`, is called if the root is called `name`.
pub fn name_under(name: &str, root: &Entry, entry: &Entry) -> String {
    match entry.path[root.path.len()..].trim_start_matches('/') {
        "" => name.into(),
        rest => format!("{}/{rest}", name.strip_suffix('/').unwrap_or(name)),
    }
}

/// An error in the words of the GNU tools, on every host.
pub fn failure(kind: ErrorKind) -> io::Error {
    let words = match kind {
        ErrorKind::NotFound => "No such file or directory",
        ErrorKind::NotADirectory => "Not a directory",
        ErrorKind::IsADirectory => "Is a directory",
        ErrorKind::DirectoryNotEmpty => "Directory not empty",
        ErrorKind::AlreadyExists => "File exists",
        _ => return kind.into(),
    };
    io::Error::new(kind, words)
}
