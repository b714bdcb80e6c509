//! Opens the database, and creates or upgrades it on the way.

use std::{path::Path, time::Duration};

use rusqlite::{Connection, Transaction, TransactionBehavior, params};
use zeromind_common::files;

use super::assets::{self, NewAsset};
use super::sql::{Sql, now};
use super::worlds::{self, NewWorld};
use super::{BUILT_IN, OWNER};
use crate::{Error, Result};

/// Entry N takes a database from version N to N + 1. A released entry never changes.
const MIGRATIONS: &[&str] = &[include_str!("schema.sql"), include_str!("installed.sql")];

const FILE: &str = "zeromind.db";

pub fn connect(folder: &Path, starters: fn() -> Vec<NewAsset>) -> Result<Connection> {
    let path = folder.join(FILE);
    prepare(folder, &path, starters).map_err(|cause| cannot_open(&path, cause))
}

/// Reads the whole database in `folder`, if there is one, to see whether it is sound.
pub fn check(folder: &Path) -> Result<()> {
    let path = folder.join(FILE);
    let examine = || {
        let db = Connection::open(&path)?;
        pending_migrations(&db)?;
        match db.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? {
            verdict if verdict == "ok" => Ok(()),
            _ => Err(Error::Unavailable("it is damaged".into())),
        }
    };
    if path.exists() { examine().map_err(|cause| cannot_open(&path, cause)) } else { Ok(()) }
}

/// If another process is in the way, the log keeps the changes until that one exits.
pub fn checkpoint(db: &Connection) {
    db.busy_timeout(Duration::from_secs(1)).ok();
    db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").ok();
}

fn cannot_open(path: &Path, cause: Error) -> Error {
    Error::Unavailable(format!("cannot open {}: {cause}", path.display()))
}

fn pending_migrations(db: &Connection) -> Result<&'static [&'static str]> {
    db.busy_timeout(Duration::from_secs(60))?;
    let version: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    MIGRATIONS.get(version as usize..).ok_or_else(|| {
        Error::Unavailable(format!(
            "a newer zeromind wrote it (format {version}, and this one reads up to {}); \
             update zeromind",
            MIGRATIONS.len()
        ))
    })
}

/// SQLite gives its other files the mode and the owner of the database.
fn make_private(path: &Path) -> Result<()> {
    // Closing any handle of a database would drop the locks that this process holds on it.
    if !path.exists() {
        files::open_private(path)?;
    }
    #[cfg(unix)]
    for suffix in ["", "-wal", "-shm"] {
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o600);
        // The last two may be absent, and some file systems have no modes.
        std::fs::set_permissions(path.with_file_name([FILE, suffix].concat()), private).ok();
    }
    Ok(())
}

fn prepare(folder: &Path, path: &Path, starters: fn() -> Vec<NewAsset>) -> Result<Connection> {
    // The switch to WAL ignores the busy timeout, so racing first starts take turns here.
    let turn = files::open_private(&folder.join("open.lock"))?;
    turn.lock()?;

    make_private(path)?;
    let mut db = Connection::open(path)?;
    db.set_prepared_statement_cache_capacity(128);
    let pending = pending_migrations(&db)?;
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;
         PRAGMA temp_store = MEMORY; PRAGMA cache_size = -32768;
         PRAGMA journal_size_limit = 16777216;",
    )?;
    if !pending.is_empty() {
        let tx = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        pending.iter().try_for_each(|migration| tx.execute_batch(migration))?;
        if pending.len() == MIGRATIONS.len() {
            seed(&tx, &starters())?;
        }
        tx.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?;
        tx.commit()?;
    }
    Ok(db)
}

fn seed(tx: &Transaction, starters: &[NewAsset]) -> Result<()> {
    tx.run(
        "INSERT INTO users (id, username, created) VALUES (?1, 'owner', ?3), (?2, 'zeromind', ?3)",
        params![OWNER, BUILT_IN, now()],
    )?;
    let world = NewWorld { name: "starters", owner: BUILT_IN, public: true, ..Default::default() };
    let world = worlds::create(tx, &world)?.guid;
    assets::publish(tx, &world, env!("CARGO_PKG_VERSION"), starters)?;

    // The working files are what a fork copies.
    let add = "INSERT OR IGNORE INTO files (world, path, content, modified) VALUES (?, ?, ?, ?)";
    for asset in starters {
        for (path, content) in &asset.files {
            let path = format!("/source/{}/{path}", asset.name);
            for (end, _) in path.match_indices('/').skip(1) {
                tx.run(add, params![world, &path[..end], None::<&[u8]>, now()])?;
            }
            tx.run(add, params![world, path, content, now()])?;
        }
    }
    Ok(())
}
