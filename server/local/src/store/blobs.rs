//! The contents of files. Each is stored once, however many files, steps and commits have it.

use rusqlite::{Connection, params};
use sha2::{Digest, Sha256};

use super::sql::Sql;
use crate::Result;

/// Two files have the same content exactly when they have the same blob.
pub type Blob = i64;

/// The caller gives the blob a use before its transaction ends.
pub fn store(db: &Connection, content: &[u8]) -> Result<Blob> {
    let hash = Sha256::digest(content);
    if let Some(blob) = db.first("SELECT id FROM blobs WHERE hash = ?", [&hash[..]])? {
        return Ok(blob);
    }
    db.run("INSERT INTO blobs (hash, content) VALUES (?, ?)", params![&hash[..], content])?;
    Ok(db.last_insert_rowid())
}

pub fn content(db: &Connection, blob: Blob) -> Result<Vec<u8>> {
    db.one("SELECT content FROM blobs WHERE id = ?", [blob])
}

/// The SHA-256, in hexadecimal.
pub fn hash(db: &Connection, blob: Blob) -> Result<String> {
    db.one("SELECT lower(hex(hash)) FROM blobs WHERE id = ?", [blob])
}

/// Deletes the blobs that have lost their last use.
pub(super) fn sweep(db: &Connection) -> Result<()> {
    if db.first::<Blob>("SELECT id FROM loose_blobs", [])?.is_some() {
        db.run(
            "DELETE FROM blobs WHERE id IN (
                 SELECT id FROM loose_blobs
                 WHERE NOT EXISTS (SELECT 1 FROM step_entries WHERE blob = id)
                   AND NOT EXISTS (SELECT 1 FROM entries WHERE blob = id)
                   AND NOT EXISTS (SELECT 1 FROM commit_files WHERE blob = id)
                   AND NOT EXISTS (SELECT 1 FROM version_files WHERE blob = id))",
            [],
        )?;
        db.run("DELETE FROM loose_blobs", [])?;
    }
    Ok(())
}
