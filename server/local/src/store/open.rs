//! Opens the database, and creates or upgrades it on the way.

use std::{
    fs::{DirBuilder, File},
    path::Path,
    time::Duration,
};

use rusqlite::{Connection, Transaction, TransactionBehavior, params};

use super::{
    BUILT_IN, OWNER,
    assets::{self, NewAsset},
    sql::{Sql, now},
    worlds::{self, NewWorld},
};
use crate::{Error, Result};

/// Entry N takes a database from version N to N + 1. A released entry never changes.
const MIGRATIONS: &[&str] = &[include_str!("schema.sql"), include_str!("installed.sql")];

pub fn connect(folder: &Path, starters: fn() -> Vec<NewAsset>) -> Result<Connection> {
    let path = folder.join("zeromind.db");
    prepare(folder, &path, starters)
        .map_err(|cause| Error::Unavailable(format!("cannot open {}: {cause}", path.display())))
}

fn prepare(folder: &Path, path: &Path, starters: fn() -> Vec<NewAsset>) -> Result<Connection> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;

    // The switch to WAL ignores the busy timeout, so racing first starts take turns here.
    let turn = File::create(folder.join("open.lock"))?;
    turn.lock()?;

    let mut db = Connection::open(path)?;
    db.busy_timeout(Duration::from_secs(60))?;
    db.set_prepared_statement_cache_capacity(128);
    let version: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let Some(pending) = MIGRATIONS.get(version as usize..) else {
        return Err(Error::Unavailable(format!(
            "a newer zeromind wrote it (format {version}, and this one reads up to {}); \
             update zeromind",
            MIGRATIONS.len()
        )));
    };
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;
         PRAGMA temp_store = MEMORY; PRAGMA cache_size = -32768;
         PRAGMA journal_size_limit = 16777216;",
    )?;
    if !pending.is_empty() {
        let tx = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        pending.iter().try_for_each(|migration| tx.execute_batch(migration))?;
        if version == 0 {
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
