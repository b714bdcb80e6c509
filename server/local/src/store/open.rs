//! Opens the database, and creates or upgrades it on the way.

use std::{path::Path, time::Duration};

use rusqlite::{Connection, Transaction, TransactionBehavior, functions::FunctionFlags, params};
use sha2::{Digest, Sha256};
use zeromind_common::{OrLog, files};

use super::files::{Files, StepTag};
use super::sql::{Sql, now};
use super::waiting::wait_for_turn;
use super::worlds::{self, NewWorld};
use super::{BUILT_IN, OWNER};
use crate::{Error, Result};

/// Entry N takes a database from version N to N + 1. A released entry never changes.
const MIGRATIONS: &[&str] = &[
    include_str!("schema.sql"),
    include_str!("installed.sql"),
    include_str!("history.sql"),
    include_str!("callers.sql"),
    include_str!("layout.sql"),
];

pub const FILE: &str = "zeromind.db";

/// Fills the world of the starter modules, in a database that is new or has been upgraded.
pub type Seed = fn(&Files) -> Result<()>;

pub fn connect(folder: &Path, starters: Seed) -> Result<Connection> {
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
            _ => Err(Error::damaged(&path, "a check of it has failed")),
        }
    };
    if path.exists() { examine().map_err(|cause| cannot_open(&path, cause)) } else { Ok(()) }
}

/// If another process is in the way, the log keeps the changes until that one exits.
pub fn checkpoint(db: &Connection) {
    db.busy_timeout(Duration::from_secs(1)).ok();
    db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").ok();
}

/// Shrinks the file, once enough of it is unused to be worth the moving of pages.
pub fn give_space_back(db: &Connection) -> Result<()> {
    const SPARE_BYTES: i64 = 4 << 20;
    let unused: i64 = db.one(
        "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size",
        [],
    )?;
    if unused > SPARE_BYTES {
        // It frees one page for each row that is asked for.
        db.prepare("PRAGMA incremental_vacuum")?
            .query_map([], |_| Ok(()))?
            .try_for_each(|row| row)?;
        db.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?;
    }
    Ok(())
}

fn cannot_open(path: &Path, cause: Error) -> Error {
    match cause.naming_database(path) {
        damaged @ Error::Damaged(_) => damaged,
        cause => Error::Unavailable(format!("cannot open {}: {cause}", path.display())),
    }
}

fn pending_migrations(db: &Connection) -> Result<&'static [&'static str]> {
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

fn prepare(folder: &Path, path: &Path, starters: Seed) -> Result<Connection> {
    // The switch to WAL ignores the busy timeout, so racing first starts take turns here.
    let turn = files::open_private(&folder.join("open.lock"))?;
    turn.lock()?;

    make_private(path)?;
    let mut db = Connection::open(path)?;
    db.busy_handler(Some(wait_for_turn))?;
    db.set_prepared_statement_cache_capacity(128);
    let pending = pending_migrations(&db)?;
    if pending.len() == MIGRATIONS.len() {
        // SQLite makes several system calls for each page of a large file.
        db.execute_batch("PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL")?;
    }
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;
         PRAGMA temp_store = MEMORY; PRAGMA cache_size = -32768;
         PRAGMA journal_size_limit = 16777216;",
    )?;
    if !pending.is_empty() {
        migrate(&mut db, pending, starters)?;
        make_shrinkable(&db).or_log("rebuild the local database so that it can shrink");
    }
    Ok(db)
}

/// An earlier release's database has to be rebuilt for this. Without room for that, it stays as it is.
fn make_shrinkable(db: &Connection) -> Result<()> {
    if db.one::<i64>("PRAGMA auto_vacuum", [])? == 0 {
        let rebuilt =
            db.execute_batch("PRAGMA temp_store = FILE; PRAGMA auto_vacuum = INCREMENTAL; VACUUM");
        db.execute_batch("PRAGMA temp_store = MEMORY").and(rebuilt)?;
    }
    Ok(())
}

fn migrate(db: &mut Connection, pending: &[&str], starters: Seed) -> Result<()> {
    db.create_scalar_function("sha256", 1, FunctionFlags::SQLITE_DETERMINISTIC, |call| {
        Ok(call.get::<Option<Vec<u8>>>(0)?.map(|content| Sha256::digest(content).to_vec()))
    })?;
    let tx = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    pending.iter().try_for_each(|migration| tx.execute_batch(migration))?;
    if pending.len() == MIGRATIONS.len() {
        add_built_in_accounts(&tx)?;
    }
    let world: String =
        tx.one("SELECT guid FROM worlds WHERE owner = ? ORDER BY id", [BUILT_IN])?;
    starters(&Files { db: &tx, world: &world, step: &StepTag::new("zeromind") })?;
    tx.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?;
    Ok(tx.commit()?)
}

fn add_built_in_accounts(tx: &Transaction) -> Result<()> {
    tx.run(
        "INSERT INTO users (id, username, created) VALUES (?1, 'owner', ?3), (?2, 'zeromind', ?3)",
        params![OWNER, BUILT_IN, now()],
    )?;
    let world = NewWorld { name: "starters", owner: BUILT_IN, public: true, ..Default::default() };
    worlds::create(tx, &world).map(drop)
}
