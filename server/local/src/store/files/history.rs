//! Staging and commits. Only the latest commit's files are kept.

use rusqlite::params;

use super::{Files, SOURCE, WITHIN};
use crate::Result;
use crate::store::sql::{Sql, now, record};

record!(Commit { id: String, message: String, pushed: bool });

/// A change, as `added`, `modified` or `deleted`, and its path.
type Change = (String, String);

impl Files<'_> {
    /// Stages all changes at or under `path`, and counts them.
    pub fn stage(&self, path: &str) -> Result<usize> {
        let run = |sql: String| self.db.run(&sql, [self.world, path]);
        run(format!("DELETE FROM staged WHERE {WITHIN}"))?;
        let written = run(format!(
            "INSERT INTO staged SELECT world, path, content FROM files f
             WHERE {WITHIN} AND content NOTNULL AND content IS NOT
                 (SELECT content FROM committed WHERE world = ?1 AND path = f.path)"
        ))?;
        let deleted = run(format!(
            "INSERT INTO staged SELECT world, path, NULL FROM committed c
             WHERE {WITHIN} AND NOT EXISTS
                 (SELECT 1 FROM files WHERE world = ?1 AND path = c.path AND content NOTNULL)"
        ))?;
        Ok(written + deleted)
    }

    pub fn staged(&self) -> Result<Vec<Change>> {
        self.db.all(
            "SELECT CASE WHEN s.content ISNULL THEN 'deleted' WHEN c.path ISNULL THEN 'added'
                    ELSE 'modified' END, s.path
             FROM staged s LEFT JOIN committed c USING (world, path)
             WHERE s.world = ? ORDER BY s.path",
            [self.world],
        )
    }

    pub fn unstaged(&self) -> Result<Vec<Change>> {
        let sql = format!(
            "WITH paths AS (
                 SELECT path FROM files WHERE {WITHIN}
                 UNION SELECT path FROM staged WHERE world = ?1
                 UNION SELECT path FROM committed WHERE world = ?1
             ), versions AS (
                 SELECT p.path, f.content AS new, iif(s.path ISNULL, c.content, s.content) AS old
                 FROM paths p
                 LEFT JOIN files f ON f.world = ?1 AND f.path = p.path
                 LEFT JOIN staged s ON s.world = ?1 AND s.path = p.path
                 LEFT JOIN committed c ON c.world = ?1 AND c.path = p.path
             )
             SELECT CASE WHEN new ISNULL THEN 'deleted' WHEN old ISNULL THEN 'added'
                    ELSE 'modified' END, path
             FROM versions WHERE new IS NOT old ORDER BY path"
        );
        self.db.all(&sql, [self.world, SOURCE])
    }

    /// Commits what is staged, and gives the commit's id.
    pub fn commit(&self, message: &str) -> Result<String> {
        for sql in [
            "INSERT OR REPLACE INTO committed SELECT world, path, content FROM staged WHERE world = ?",
            "DELETE FROM committed WHERE world = ? AND content ISNULL",
            "DELETE FROM staged WHERE world = ?",
        ] {
            self.db.run(sql, [self.world])?;
        }
        self.db.one(
            "INSERT INTO commits (world, id, message, created, pushed)
             VALUES (?, lower(hex(randomblob(6))), ?, ?, 0) RETURNING id",
            params![self.world, message, now()],
        )
    }

    /// Newest first.
    pub fn commits(&self) -> Result<Vec<Commit>> {
        let sql = "SELECT id, message, pushed FROM commits WHERE world = ? ORDER BY rowid DESC";
        self.db.all(sql, [self.world])
    }

    pub fn committed(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let sql = "SELECT path, content FROM committed WHERE world = ? ORDER BY path";
        self.db.all(sql, [self.world])
    }

    pub fn mark_pushed(&self) -> Result<()> {
        self.db.run("UPDATE commits SET pushed = 1 WHERE world = ?", [self.world]).map(drop)
    }
}
