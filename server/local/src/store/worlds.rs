//! Worlds: creation, forks and the trash.

use rusqlite::{Connection, Transaction, params};
use zeromind_common::secrets;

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
    filled("name", world.name, NAME_LIMIT)?;
    let guid = new_id("wld");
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
    tx.run(
        "INSERT INTO world_text (rowid, name) VALUES (?, ?)",
        params![id, words::searchable_name(world.name)],
    )?;
    visible(tx, world.owner, &guid)
}

pub fn fork(
    tx: &Transaction,
    user: &str,
    install: &str,
    source: &str,
    name: Option<&str>,
) -> Result<World> {
    let source = visible(tx, user, source)?;
    let suffix = "-fork";
    let stem: String = source.name.chars().take(NAME_LIMIT - suffix.len()).collect();
    let default_name = stem + suffix;
    let fork = NewWorld {
        name: name.unwrap_or(&default_name),
        owner: user,
        public: source.is_public,
        install: Some(install),
        forked_from: Some(&source.guid),
    };
    let fork = create(tx, &fork)?;
    let paths: Vec<String> = tx.all("SELECT path FROM files WHERE world = ?", [&source.guid])?;
    for path in paths {
        let content = || {
            let sql = "SELECT coalesce(content, x'') FROM files WHERE world = ? AND path = ?";
            tx.one::<Vec<u8>>(sql, [&source.guid, &path])
        };
        if source.owner_user_id == user || secrets::in_world_file(&path, &content()?).is_none() {
            tx.run(
                "INSERT INTO files (world, path, content, modified)
                 SELECT ?, path, content, modified FROM files WHERE world = ? AND path = ?",
                [&fork.guid, &source.guid, &path],
            )?;
        }
    }
    tx.run(
        "INSERT INTO installed SELECT ?, digest, asset FROM installed WHERE world = ?",
        [&fork.guid, &source.guid],
    )?;
    Ok(fork)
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
    tx.one(&format!("{SELECT} WHERE guid = ?"), [guid])
}

/// Erases the worlds whose time in the trash is up, with all that belongs to them.
fn purge(tx: &Transaction) -> Result<()> {
    tx.run("DELETE FROM worlds WHERE deleted < ?", [now() - RETENTION_DAYS * DAY]).map(drop)
}

/// A world's first `limit` files, each with its first `preview` bytes.
pub fn files(db: &Connection, guid: &str, limit: i64, preview: i64) -> Result<Vec<File>> {
    db.all(
        "SELECT path, length(content) AS size, coalesce(substr(content, 1, ?), x'') AS preview
         FROM files WHERE world = ? AND content NOTNULL ORDER BY path LIMIT ?",
        params![preview, guid, limit],
    )
}
