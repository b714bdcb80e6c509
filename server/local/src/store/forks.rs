//! Copying a world.

use rusqlite::{Connection, Transaction, params};
use zeromind_common::secrets;

use super::BUILT_IN;
use super::blobs::{self, Blob};
use super::files::{PRIVATE, is_within};
use super::sql::{DAY, Sql, new_id, now};
use super::worlds::{NewWorld, RETENTION_DAYS, World, create, free_name, purge, visible};
use crate::Result;

pub fn fork(
    tx: &Transaction,
    user: &str,
    install: &str,
    source: &str,
    name: Option<&str>,
) -> Result<World> {
    let source = visible(tx, user, source)?;
    let default_name = free_name(tx, user, "", &source.name, "-fork")?;
    let fork = NewWorld {
        name: name.unwrap_or(&default_name),
        owner: user,
        public: source.is_public,
        install: Some(install),
        forked_from: Some(&source.guid),
    };
    let fork = create(tx, &fork)?;
    let entries: Vec<(String, Option<Blob>)> =
        tx.all("SELECT path, blob FROM entries WHERE world = ?", [&source.guid])?;
    for (path, blob) in entries {
        if source.owner_user_id == user || is_for_others(tx, &path, blob)? {
            tx.run(
                "INSERT INTO entries SELECT ?, path, blob, size, modified FROM entries
                 WHERE world = ? AND path = ?",
                [&fork.guid, &source.guid, &path],
            )?;
        }
    }
    Ok(fork)
}

/// A copy of a world's files for its tests, which nobody sees. It starts in the trash with a day to go,
/// so that it is erased even if its process is killed.
pub fn hidden_copy(tx: &Transaction, source: &str) -> Result<String> {
    purge(tx)?;
    let (guid, deleted) = (new_id("wld"), now() - (RETENTION_DAYS - 1) * DAY);
    tx.run(
        "INSERT INTO worlds (guid, name, owner, is_public, created, updated, deleted)
         VALUES (?1, 'tests', ?2, 0, ?3, ?3, ?3)",
        params![guid, BUILT_IN, deleted],
    )?;
    tx.run(
        "INSERT INTO entries SELECT ?, path, blob, size, modified FROM entries WHERE world = ?",
        [&guid, source],
    )?;
    Ok(guid)
}

pub fn erase(tx: &Transaction, hidden_copy: &str) -> Result<()> {
    tx.run("DELETE FROM worlds WHERE guid = ? AND owner = ?", [hidden_copy, BUILT_IN]).map(drop)
}

/// Whether another account's fork gets an entry.
fn is_for_others(db: &Connection, path: &str, blob: Option<Blob>) -> Result<bool> {
    let content = blob.map(|blob| blobs::content(db, blob)).transpose()?.unwrap_or_default();
    Ok(!is_within(path, PRIVATE) && secrets::in_world_file(path, &content).is_none())
}
