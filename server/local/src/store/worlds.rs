//! Worlds: creation, names and the trash.

use rusqlite::{Connection, Transaction, params};

use super::files::PRIVATE;
use super::sql::{DAY, Sql, Time, new_id, now, record};
use super::words;
use crate::{Error, Result, error::filled};

pub const RETENTION_DAYS: i64 = 30;

const SELECT: &str = "
    SELECT guid, name, is_public, owner AS owner_user_id, install AS created_by_install_id, score,
           pulls AS pulled_into_count, created AS created_at, updated AS updated_at,
           deleted AS deleted_at
    FROM worlds";

record!(World {
    guid: String,
    name: String,
    is_public: bool,
    owner_user_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    created_by_install_id: Option<String>,
    score: i64,
    pulled_into_count: i64,
    created_at: Time,
    updated_at: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    deleted_at: Option<Time>,
});

record!(File { path: String, size: i64, preview: Vec<u8> });

#[derive(Default)]
pub struct NewWorld<'a> {
    pub name: &'a str,
    pub owner: &'a str,
    pub public: bool,
    pub install: Option<&'a str>,
    pub forked_from: Option<&'a str>,
}

const NAME_LIMIT: usize = 200;

pub fn create(tx: &Transaction, world: &NewWorld) -> Result<World> {
    let guid = new_id("wld");
    check_name(tx, world.owner, &guid, world.name)?;
    let id: i64 = tx.one(
        "INSERT INTO worlds (guid, name, owner, is_public, install, forked_from, created, updated)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7) RETURNING id",
        params![
            guid,
            world.name,
            world.owner,
            world.public,
            world.install,
            world.forked_from,
            now()
        ],
    )?;
    index_name(tx, id, world.name)?;
    visible(tx, world.owner, &guid)
}

pub fn rename(tx: &Transaction, user: &str, guid: &str, name: &str) -> Result<World> {
    owned(tx, user, guid)?;
    check_name(tx, user, guid, name)?;
    set_name(tx, guid, name)?;
    visible(tx, user, guid)
}

fn set_name(tx: &Transaction, guid: &str, name: &str) -> Result<()> {
    let id = tx.one("UPDATE worlds SET name = ? WHERE guid = ? RETURNING id", [name, guid])?;
    index_name(tx, id, name)
}

fn index_name(tx: &Transaction, id: i64, name: &str) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO world_text (rowid, name) VALUES (?, ?)";
    tx.run(sql, params![id, words::searchable_name(name)]).map(drop)
}

fn check_name(db: &Connection, owner: &str, guid: &str, name: &str) -> Result<()> {
    filled("name", name, NAME_LIMIT)?;
    namesake(db, owner, guid, name)?.map_or(Ok(()), |other| {
        Err(Error::Invalid(format!(
            "you already have a world named {name:?} ({other}); use that one, or choose another name"
        )))
    })
}

/// Another live world of the owner's that has this name.
fn namesake(db: &Connection, owner: &str, guid: &str, name: &str) -> Result<Option<String>> {
    let sql =
        "SELECT guid FROM worlds WHERE owner = ? AND name = ? AND guid <> ? AND deleted ISNULL";
    db.first(sql, [owner, name, guid])
}

/// `stem` and `suffix`, with a number after them if the owner has a world of that name.
pub(super) fn free_name(
    db: &Connection,
    owner: &str,
    guid: &str,
    stem: &str,
    suffix: &str,
) -> Result<String> {
    let (mut ending, mut number) = (suffix.to_owned(), 1);
    loop {
        let name = stem.chars().take(NAME_LIMIT - ending.len()).collect::<String>() + &ending;
        if namesake(db, owner, guid, &name)?.is_none() {
            return Ok(name);
        }
        number += 1;
        ending = format!("{suffix}-{number}");
    }
}

/// A live world that is public or the user's own.
pub fn visible(db: &Connection, user: &str, guid: &str) -> Result<World> {
    let mut world: World = db
        .first(&format!("{SELECT} WHERE guid = ? AND audience IN ('*', ?)"), [guid, user])?
        .ok_or_else(|| Error::missing("world", guid))?;
    world.created_by_install_id.take_if(|_| world.owner_user_id != user);
    Ok(world)
}

/// A live world, whoever owns it.
pub fn live(db: &Connection, guid: &str) -> Result<World> {
    db.first(&format!("{SELECT} WHERE guid = ? AND deleted ISNULL"), [guid])?
        .ok_or_else(|| Error::missing("world", guid))
}

pub fn name(db: &Connection, guid: &str) -> Result<String> {
    db.one("SELECT name FROM worlds WHERE guid = ?", [guid])
}

/// A live world of the user's own.
pub fn owned(db: &Connection, user: &str, guid: &str) -> Result<World> {
    let world = live(db, guid)?;
    (world.owner_user_id == user).then_some(world).ok_or_else(|| Error::missing("world", guid))
}

pub fn list(db: &Connection, user: &str) -> Result<Vec<World>> {
    db.all(&format!("{SELECT} WHERE owner = ? AND deleted ISNULL ORDER BY id"), [user])
}

pub fn trash(tx: &Transaction, user: &str) -> Result<Vec<World>> {
    purge(tx)?;
    tx.all(&format!("{SELECT} WHERE owner = ? AND deleted NOTNULL ORDER BY deleted DESC"), [user])
}

/// Moves a world into the trash or out of it. Doing either twice changes nothing.
/// A world whose name was taken meanwhile comes back with a number after it.
pub fn set_trashed(tx: &Transaction, user: &str, guid: &str, trashed: bool) -> Result<World> {
    purge(tx)?;
    let audience: String = tx
        .first(
            "UPDATE worlds SET deleted = iif(?, coalesce(deleted, ?), NULL)
             WHERE guid = ? AND owner = ? RETURNING audience",
            params![trashed, now(), guid, user],
        )?
        .ok_or_else(|| Error::missing("world", guid))?;
    tx.run("UPDATE assets SET audience = ? WHERE world = ? AND published", [&audience, guid])?;
    if !trashed {
        set_name(tx, guid, &free_name(tx, user, guid, &live(tx, guid)?.name, "")?)?;
    }
    tx.one(&format!("{SELECT} WHERE guid = ?"), [guid])
}

/// Erases the worlds whose time in the trash is up, with all that belongs to them.
pub(super) fn purge(tx: &Transaction) -> Result<()> {
    tx.run("DELETE FROM worlds WHERE deleted < ?", [now() - RETENTION_DAYS * DAY]).map(drop)
}

/// The first `limit` files outside the private folder, each with its first `preview` bytes.
pub fn files(db: &Connection, guid: &str, limit: i64, preview: i64) -> Result<Vec<File>> {
    db.all(
        "SELECT path, size, coalesce(substr(content, 1, ?), x'') AS preview
         FROM entries JOIN blobs ON id = blob
         WHERE world = ? AND path NOT GLOB ? || '/*' ORDER BY path LIMIT ?",
        params![preview, guid, PRIVATE, limit],
    )
}
