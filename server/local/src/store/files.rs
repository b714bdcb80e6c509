//! A world's working files. Paths are absolute and normalised; `/` separates their parts.

mod commits;
mod steps;
mod tree;
mod undo;

use rusqlite::{Connection, params};

use self::steps::Occupant;
use super::blobs::{self, Blob};
use super::sql::{Sql, now, record};
use crate::{Error, Result};

pub use self::{
    commits::{Commit, STAGED},
    steps::StepTag,
    tree::{Change, Tree, changes},
    undo::{Direction, Step},
};

pub const SOURCE: &str = "/source";
/// Never published, shown on a page or copied to another account.
pub const PRIVATE: &str = "/tmp";
pub const MAX_FILE_BYTES: usize = 64 << 20;
pub const MAX_PATH_CHARACTERS: usize = 1024;
/// Folders that every world has without a row of their own.
const PERMANENT: [&str; 3] = ["/", SOURCE, PRIVATE];

const ENTRIES: &str = "SELECT path, blob, size, modified FROM entries";
/// Rows at or under path `?2`. `0` follows `/`, so the range can use an index.
const WITHIN: &str = "path >= ?2 AND path < ?2 || '0' AND (path = ?2 OR path > ?2 || '/')";

record!(Entry { path: String, blob: Option<Blob>, size: Option<i64>, modified: i64 });

impl Entry {
    fn permanent(path: &str) -> Self {
        Self { path: path.into(), blob: None, size: None, modified: 0 }
    }

    pub fn is_folder(&self) -> bool {
        self.blob.is_none()
    }

    pub fn name(&self) -> &str {
        name(&self.path)
    }
}

pub struct Files<'a> {
    pub db: &'a Connection,
    pub world: &'a str,
    /// The step that changes belong to.
    pub step: &'a StepTag,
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

    /// Nothing for a folder, or for what is absent.
    pub fn blob(&self, path: &str) -> Result<Option<Blob>> {
        Ok(self.stat(path)?.and_then(|entry| entry.blob))
    }

    /// The file's SHA-256, in hexadecimal.
    pub fn hash(&self, path: &str) -> Result<Option<String>> {
        self.blob(path)?.map(|blob| blobs::hash(self.db, blob)).transpose()
    }

    /// Each file under `/source`, by its path from there, with its hash.
    pub fn source_hashes(&self) -> Result<Vec<(String, [u8; 32])>> {
        let sql = format!(
            "SELECT substr(path, length(?2) + 2), hash FROM entries CROSS JOIN blobs ON id = blob
             WHERE world = ?1 AND {WITHIN}"
        );
        self.db.all(&sql, [self.world, SOURCE])
    }

    /// How often a folder has told this world that it synced.
    pub fn sync_count(&self, folder: &str) -> Result<i64> {
        let sql = "SELECT count FROM sync_counts WHERE world = ? AND folder = ?";
        Ok(self.db.first(sql, [self.world, folder])?.unwrap_or(0))
    }

    pub fn set_sync_count(&self, folder: &str, count: i64) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO sync_counts VALUES (?, ?, ?)";
        self.db.run(sql, params![self.world, folder, count]).map(drop)
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        blobs::content(self.db, self.entry(path)?.blob.ok_or_else(|| is_a_folder(path))?)
    }

    /// Everything under a folder, at any depth, in the order of the paths.
    pub fn walk(&self, folder: &str) -> Result<Vec<Entry>> {
        let sql = format!("{ENTRIES} WHERE world = ?1 AND {WITHIN} AND path <> ?2 ORDER BY path");
        self.db.all(&sql, [self.world, self.prefix(folder)?])
    }

    /// Leaps over what the subfolders hold, so its time does not grow with that.
    pub fn children(&self, folder: &str) -> Result<Vec<Entry>> {
        let prefix = self.prefix(folder)?;
        let next = format!("{ENTRIES} WHERE world = ? AND path >= ? AND path < ? ORDER BY path");
        let (mut children, mut from, end) =
            (Vec::new(), format!("{prefix}/"), format!("{prefix}0"));
        while let Some(entry) = self.db.first::<Entry>(&next, [self.world, &from, &end])? {
            match entry.path[prefix.len() + 1..].split_once('/') {
                Some((subfolder, _)) => from = format!("{prefix}/{subfolder}0"),
                None => {
                    from = format!("{}\u{1}", entry.path);
                    children.push(entry);
                }
            }
        }
        if folder == "/" {
            children.extend(PERMANENT[1..].iter().map(|path| Entry::permanent(path)));
        }
        Ok(children)
    }

    /// The paths that end in `ending`, in order.
    pub fn ending_in(&self, ending: &str) -> Result<Vec<String>> {
        let sql = "SELECT path FROM entries
                   WHERE world = ?1 AND substr(path, -length(?2)) = ?2 AND blob NOTNULL ORDER BY path";
        self.db.all(sql, [self.world, ending])
    }

    /// Each use of a tool looks for these, so they have an index.
    pub fn toolboxes(&self) -> Result<Vec<String>> {
        let sql = "SELECT path FROM entries INDEXED BY toolbox_entries
                   WHERE world = ? AND path GLOB '*.toolbox.luau' AND blob NOTNULL ORDER BY path";
        self.db.all(sql, [self.world])
    }

    /// How many files there are, and their bytes.
    pub fn totals(&self) -> Result<(i64, i64)> {
        let sql = "SELECT count(blob), coalesce(sum(size), 0) FROM entries WHERE world = ?";
        self.db.one(sql, [self.world])
    }

    /// What the paths in a folder have before their next slash.
    fn prefix<'p>(&self, folder: &'p str) -> Result<&'p str> {
        if !self.entry(folder)?.is_folder() {
            return Err(is_a_file(folder));
        }
        Ok(folder.trim_end_matches('/'))
    }

    /// Creates missing parents too.
    pub fn write(&self, path: &str, content: &[u8]) -> Result<()> {
        if content.len() > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(Error::Invalid(format!("{path} would be over {limit} MiB; split it")));
        }
        self.write_blob(path, blobs::store(self.db, content)?)
    }

    pub fn write_blob(&self, path: &str, blob: Blob) -> Result<()> {
        match self.stat(path)? {
            Some(entry) if entry.is_folder() => return Err(is_a_folder(path)),
            Some(entry) if entry.blob == Some(blob) => return self.set_modified(path, now()),
            Some(_) => {}
            None => self.make_folder(parent(path))?,
        }
        self.remember(path, Occupant::File(blob))?;
        self.put(path, Some(blob))
    }

    /// Creates missing parents too.
    pub fn make_folder(&self, path: &str) -> Result<()> {
        match self.stat(path)? {
            Some(entry) if entry.is_folder() => Ok(()),
            Some(_) => Err(is_a_file(path)),
            None => {
                self.make_folder(parent(path))?;
                self.remember(path, Occupant::Folder)?;
                self.put(path, None)
            }
        }
    }

    fn put(&self, path: &str, blob: Option<Blob>) -> Result<()> {
        let sql = "INSERT INTO entries
                   VALUES (?1, ?2, ?3, (SELECT length(content) FROM blobs WHERE id = ?3), ?4)
                   ON CONFLICT DO UPDATE SET blob = ?3, size = excluded.size, modified = ?4";
        self.db.run(sql, params![self.world, path, blob, now()]).map(drop)
    }

    pub fn set_modified(&self, path: &str, time: i64) -> Result<()> {
        let sql = "UPDATE entries SET modified = ? WHERE world = ? AND path = ?";
        self.db.run(sql, params![time, self.world, path]).map(drop)
    }

    /// A permanent folder is only emptied.
    pub fn remove(&self, path: &str, recursive: bool) -> Result<()> {
        if path == "/" {
            return Err(Error::Invalid("the root cannot be removed; name what is in it".into()));
        }
        let holds_files = self.entry(path)?.is_folder() && !self.is_empty(path)?;
        if holds_files && !recursive {
            return Err(Error::Invalid(format!("{path} is a folder that is not empty")));
        }
        if !holds_files && PERMANENT.contains(&path) {
            return Ok(());
        }
        self.remember(path, Occupant::Nothing)?;
        let sql = format!("DELETE FROM entries WHERE world = ?1 AND {WITHIN}");
        self.db.run(&sql, [self.world, path]).map(drop)
    }

    fn is_empty(&self, folder: &str) -> Result<bool> {
        let sql = format!("{ENTRIES} WHERE world = ?1 AND path > ?2 || '/' AND path < ?2 || '0'");
        Ok(self.db.first::<Entry>(&sql, [self.world, folder])?.is_none())
    }

    /// As POSIX does it: a file replaces a file, and a folder replaces an empty folder.
    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        if let Some(path) = [from, to].into_iter().find(|path| PERMANENT.contains(path)) {
            let remedy = "name what is in it";
            return Err(Error::Invalid(format!("{path} cannot be moved or replaced; {remedy}")));
        }
        let moved = self.entry(from)?;
        if from == to {
            return Ok(());
        }
        if is_within(to, from) {
            return Err(Error::Invalid(format!("cannot move {from} into itself")));
        }
        let sql = format!(
            "SELECT max(length(path)) - length(?2) FROM entries WHERE world = ?1 AND {WITHIN}"
        );
        let longest_rest: i64 = self.db.one(&sql, [self.world, from])?;
        if to.chars().count() + longest_rest as usize > MAX_PATH_CHARACTERS {
            return Err(Error::Invalid(format!(
                "a path in {from} would be over {MAX_PATH_CHARACTERS} characters; choose a shorter name"
            )));
        }
        match self.stat(to)? {
            Some(old) if old.is_folder() == moved.is_folder() => self.remove(to, false)?,
            Some(old) if old.is_folder() => return Err(is_a_folder(to)),
            Some(_) => return Err(is_a_file(to)),
            None => self.make_folder(parent(to))?,
        }
        self.remember_move(from, to)?;
        let sql = format!(
            "UPDATE entries SET path = ?3 || substr(path, length(?2) + 1)
             WHERE world = ?1 AND {WITHIN}"
        );
        self.db.run(&sql, [self.world, from, to]).map(drop)
    }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map(|(parent, _)| parent).filter(|p| !p.is_empty()).unwrap_or("/")
}

pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// The folders that hold `path`, from the nearest up, without the root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(end, _)| &path[..end]).filter(|folder| !folder.is_empty())
}

/// Whether `path` is `folder`, or lies under it.
pub fn is_within(path: &str, folder: &str) -> bool {
    let rest = path.strip_prefix(folder.trim_end_matches('/'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn is_a_folder(path: &str) -> Error {
    Error::Invalid(format!("{path} is a folder, not a file"))
}

fn is_a_file(path: &str) -> Error {
    Error::Invalid(format!("{path} is a file, not a folder"))
}
