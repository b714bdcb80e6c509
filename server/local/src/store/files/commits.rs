//! Staging and commits. A commit stores what it changed, so its files are the latest of each path.

use rusqlite::params;

use super::{Change, Files, Tree};
use crate::Result;
use crate::store::blobs::Blob;
use crate::store::sql::{Sql, Time, now, record};

/// What is staged is stored as a commit after all others, under this number.
pub const STAGED: i64 = i64::MAX;

record!(Commit {
    number: i64,
    id: String,
    message: String,
    created: Time,
    pushed: bool,
    /// False for a commit that an earlier release made, and whose files it did not keep.
    has_files: bool,
});

impl Files<'_> {
    /// Newest first.
    pub fn commits(&self) -> Result<Vec<Commit>> {
        self.db.all("SELECT * FROM commits WHERE world = ? ORDER BY number DESC", [self.world])
    }

    pub fn tree_at(&self, number: i64) -> Result<Tree> {
        let files = self.db.all(
            "SELECT path, blob FROM (
                 SELECT path, blob, max(number) FROM commit_files
                 WHERE world = ? AND number <= ? GROUP BY path
             ) WHERE blob NOTNULL",
            params![self.world, number],
        )?;
        Ok(files.into_iter().collect())
    }

    /// What a commit changed, in the order of the paths.
    pub fn changes_of(&self, number: i64) -> Result<Vec<Change>> {
        self.db.all(
            "SELECT path, blob AS new, (
                 SELECT blob FROM commit_files
                 WHERE world = ?1 AND path = changed.path AND number < ?2 ORDER BY number DESC
             ) AS old
             FROM commit_files changed INDEXED BY commit_files_by_number
             WHERE world = ?1 AND number = ?2 ORDER BY path",
            params![self.world, number],
        )
    }

    /// Says what the next commit has at `path`.
    pub fn stage(&self, path: &str, blob: Option<Blob>) -> Result<()> {
        self.db.run(
            "DELETE FROM commit_files WHERE world = ? AND path = ? AND number = ?",
            params![self.world, path, STAGED],
        )?;
        let sql = "INSERT INTO commit_files SELECT ?1, ?2, ?3, ?4 WHERE ?4 IS NOT
                   (SELECT blob FROM commit_files WHERE world = ?1 AND path = ?2 ORDER BY number DESC)";
        self.db.run(sql, params![self.world, path, STAGED, blob]).map(drop)
    }

    /// Commits what is staged, and gives the commit's id.
    pub fn commit(&self, message: &str) -> Result<String> {
        let (number, id): (i64, String) = self.db.one(
            "INSERT INTO commits (world, id, message, created)
             VALUES (?, lower(hex(randomblob(6))), ?, ?) RETURNING number, id",
            params![self.world, message, now()],
        )?;
        self.db.run(
            "UPDATE commit_files INDEXED BY commit_files_by_number SET number = ?
             WHERE world = ? AND number = ?",
            params![number, self.world, STAGED],
        )?;
        Ok(id)
    }

    pub fn mark_pushed(&self) -> Result<()> {
        let sql = "UPDATE commits SET pushed = 1 WHERE world = ? AND NOT pushed";
        self.db.run(sql, [self.world]).map(drop)
    }
}
