//! A world's working files. Paths are absolute and normalised; `/` separates their parts.

mod history;

use rusqlite::{Connection, params};

use super::sql::{Sql, now, record};
use crate::{Error, Result};

pub const SOURCE: &str = "/source";
const MAX_FILE_BYTES: usize = 64 << 20;
/// Folders that every world has without a row of their own.
const PERMANENT: [&str; 3] = ["/", SOURCE, "/tmp"];

const ENTRIES: &str = "SELECT path, length(content) AS size, modified FROM files";
/// Rows of world `?1` at or under path `?2`. `0` follows `/`, so the range can use the index.
const WITHIN: &str =
    "world = ?1 AND path >= ?2 AND path < ?2 || '0' AND (path = ?2 OR path > ?2 || '/')";

record!(Entry { path: String, size: Option<i64>, modified: i64 });

impl Entry {
    fn permanent(path: &str) -> Self {
        Self { path: path.into(), size: None, modified: 0 }
    }

    pub fn is_folder(&self) -> bool {
        self.size.is_none()
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}

pub struct Files<'a> {
    pub db: &'a Connection,
    pub world: &'a str,
}

impl Files<'_> {
    pub fn stat(&self, path: &str) -> Result<Option<Entry>> {
        if PERMANENT.contains(&path) {
            return Ok(Some(Entry::permanent(path)));
        }
        self.db.first(&format!("{ENTRIES} WHERE world = ? AND path = ?"), [self.world, path])
    }

    pub fn entry(&self, path: &str) -> Result<Entry> {
        self.stat(path)?.ok_or_else(|| Error::NotFound(format!("no such file or folder: {path}")))
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        if self.entry(path)?.is_folder() {
            return Err(is_a_folder(path));
        }
        let sql = "SELECT path, content FROM files WHERE world = ? AND path = ?";
        self.db.one::<(String, Vec<u8>)>(sql, [self.world, path]).map(|(_, content)| content)
    }

    /// Everything under a folder, at any depth, in the order of the paths.
    pub fn walk(&self, folder: &str) -> Result<Vec<Entry>> {
        self.under(folder, "")
    }

    pub fn children(&self, folder: &str) -> Result<Vec<Entry>> {
        let mut entries = self.under(folder, "AND instr(substr(path, length(?2) + 2), '/') = 0")?;
        if folder == "/" {
            entries.retain(|entry| !PERMANENT.contains(&entry.path.as_str()));
            entries.extend(PERMANENT[1..].iter().map(|path| Entry::permanent(path)));
        }
        Ok(entries)
    }

    fn under(&self, folder: &str, condition: &str) -> Result<Vec<Entry>> {
        if !self.entry(folder)?.is_folder() {
            return Err(is_a_file(folder));
        }
        let sql = format!("{ENTRIES} WHERE {WITHIN} AND path <> ?2 {condition} ORDER BY path");
        self.db.all(&sql, [self.world, folder.trim_end_matches('/')])
    }

    /// Creates missing parents too.
    pub fn write(&self, path: &str, content: &[u8]) -> Result<()> {
        if content.len() > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(Error::Invalid(format!("{path} would be over {limit} MiB; split it")));
        }
        match self.stat(path)? {
            Some(entry) if entry.is_folder() => return Err(is_a_folder(path)),
            Some(_) => {}
            None => self.make_folder(parent(path))?,
        }
        self.put(path, Some(content))
    }

    /// Creates missing parents too.
    pub fn make_folder(&self, path: &str) -> Result<()> {
        match self.stat(path)? {
            Some(entry) if entry.is_folder() => Ok(()),
            Some(_) => Err(is_a_file(path)),
            None => self.make_folder(parent(path)).and_then(|()| self.put(path, None)),
        }
    }

    fn put(&self, path: &str, content: Option<&[u8]>) -> Result<()> {
        let sql =
            "INSERT OR REPLACE INTO files (world, path, content, modified) VALUES (?, ?, ?, ?)";
        self.db.run(sql, params![self.world, path, content, now()]).map(drop)
    }

    pub fn set_modified(&self, path: &str, time: i64) -> Result<()> {
        let sql = "UPDATE files SET modified = ? WHERE world = ? AND path = ?";
        self.db.run(sql, params![time, self.world, path]).map(drop)
    }

    /// A permanent folder is only emptied.
    pub fn remove(&self, path: &str, recursive: bool) -> Result<()> {
        if path == "/" {
            return Err(Error::Invalid("the root cannot be removed; name what is in it".into()));
        }
        if self.entry(path)?.is_folder() && !recursive && !self.children(path)?.is_empty() {
            return Err(Error::Invalid(format!("{path} is a folder that is not empty")));
        }
        self.db.run(&format!("DELETE FROM files WHERE {WITHIN}"), [self.world, path]).map(drop)
    }

    /// As POSIX does it: a file replaces a file, and a folder replaces an empty folder.
    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        if PERMANENT.contains(&from) {
            return Err(Error::Invalid(format!("{from} cannot be moved; name what is in it")));
        }
        let moved = self.entry(from)?;
        if from == to {
            return Ok(());
        }
        if to.starts_with(&format!("{from}/")) {
            return Err(Error::Invalid(format!("cannot move {from} into itself")));
        }
        match self.stat(to)? {
            Some(old) if old.is_folder() == moved.is_folder() => self.remove(to, false)?,
            Some(old) if old.is_folder() => return Err(is_a_folder(to)),
            Some(_) => return Err(is_a_file(to)),
            None => self.make_folder(parent(to))?,
        }
        let sql =
            format!("UPDATE files SET path = ?3 || substr(path, length(?2) + 1) WHERE {WITHIN}");
        self.db.run(&sql, [self.world, from, to]).map(drop)
    }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map(|(parent, _)| parent).filter(|p| !p.is_empty()).unwrap_or("/")
}

fn is_a_folder(path: &str) -> Error {
    Error::Invalid(format!("{path} is a folder, not a file"))
}

fn is_a_file(path: &str) -> Error {
    Error::Invalid(format!("{path} is a file, not a folder"))
}
