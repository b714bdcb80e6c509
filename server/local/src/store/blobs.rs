//! The contents of files. Each is stored once, however many files, steps and commits have it.

use std::io::{self, BufReader, Read};

use rusqlite::{Connection, MAIN_DB, params};
use sha2::{Digest, Sha256};

use super::sql::Sql;
use crate::Result;

/// Two files have the same content exactly when they have the same blob.
pub type Blob = i64;

/// How much of a large content is in memory at a time.
pub const PIECE_BYTES: usize = 256 << 10;
const SMALL_CACHE_KIB: i64 = 512;

/// The caller gives the blob a use before its transaction ends.
pub fn store(db: &Connection, content: &[u8]) -> Result<Blob> {
    let hash = Sha256::digest(content);
    if let Some(blob) = find(db, &hash)? {
        return Ok(blob);
    }
    db.run("INSERT INTO blobs (hash, content) VALUES (?, ?)", params![&hash[..], content])?;
    Ok(db.last_insert_rowid())
}

/// For a content that is too large to hold in memory, and whose hash the caller has checked.
pub fn store_from(db: &Connection, hash: &[u8], length: usize, content: impl Read) -> Result<Blob> {
    if let Some(blob) = find(db, hash)? {
        return Ok(blob);
    }
    with_small_cache(db, || {
        db.run(
            "INSERT INTO blobs (hash, content) VALUES (?, zeroblob(?))",
            params![hash, length as i64],
        )?;
        let blob = db.last_insert_rowid();
        let mut stored = db.blob_open(MAIN_DB, "blobs", "content", blob, false)?;
        io::copy(&mut BufReader::with_capacity(PIECE_BYTES, content), &mut stored)?;
        Ok(blob)
    })
}

/// Hands the content to `take`, a piece at a time, until that gives false.
pub fn read_in_pieces(db: &Connection, blob: Blob, take: impl Fn(Vec<u8>) -> bool) -> Result<()> {
    with_small_cache(db, || {
        let stored = db.blob_open(MAIN_DB, "blobs", "content", blob, true)?;
        for start in (0..stored.len()).step_by(PIECE_BYTES) {
            let mut piece = vec![0; PIECE_BYTES.min(stored.len() - start)];
            stored.read_at_exact(&mut piece, start)?;
            if !take(piece) {
                break;
            }
        }
        Ok(())
    })
}

/// SQLite would otherwise fill its whole cache with pages that nobody needs again.
fn with_small_cache<T>(db: &Connection, job: impl FnOnce() -> Result<T>) -> Result<T> {
    let usual: i64 = db.pragma_query_value(None, "cache_size", |row| row.get(0))?;
    db.pragma_update(None, "cache_size", -SMALL_CACHE_KIB)?;
    let outcome = job();
    db.pragma_update(None, "cache_size", usual)?;
    outcome
}

fn find(db: &Connection, hash: &[u8]) -> Result<Option<Blob>> {
    db.first("SELECT id FROM blobs WHERE hash = ?", [hash])
}

pub fn content(db: &Connection, blob: Blob) -> Result<Vec<u8>> {
    db.one("SELECT content FROM blobs WHERE id = ?", [blob])
}

pub fn size(db: &Connection, blob: Blob) -> Result<i64> {
    db.one("SELECT length(content) FROM blobs WHERE id = ?", [blob])
}

/// The SHA-256, in hexadecimal.
pub fn hash(db: &Connection, blob: Blob) -> Result<String> {
    db.one("SELECT lower(hex(hash)) FROM blobs WHERE id = ?", [blob])
}

/// For a blob that has found no use after all.
pub fn release(db: &Connection, blob: Blob) -> Result<()> {
    db.run("INSERT OR IGNORE INTO loose_blobs VALUES (?)", [blob]).map(drop)
}

/// Deletes the blobs that have lost their last use, and says whether there were any.
pub(super) fn sweep(db: &Connection) -> Result<bool> {
    let mut deleted = 0;
    if db.first::<Blob>("SELECT id FROM loose_blobs", [])?.is_some() {
        deleted = db.run(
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
    Ok(deleted > 0)
}
