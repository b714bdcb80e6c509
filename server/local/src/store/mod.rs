//! Everything that the stack keeps, in one SQLite database that several processes may share.

pub mod assets;
pub mod blobs;
mod chunks;
pub mod engage;
pub mod files;
pub mod forks;
pub mod identity;
pub mod inspect;
pub mod installed;
mod open;
pub mod packages;
pub mod query;
pub mod search;
mod sql;
pub mod waiting;
mod words;
pub mod worlds;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;
use rusqlite::{Connection, Transaction, TransactionBehavior};
use zeromind_common::OrLog;

use crate::{Error, Result};

pub use self::{
    open::{Seed, check},
    sql::new_id,
};

/// The account of the machine's owner.
pub const OWNER: &str = "usr_owner";
/// The account that publishes the starter modules. Nothing links to it.
const BUILT_IN: &str = "usr_zeromind";

const IDLE_CONNECTIONS: usize = 4;

#[derive(Clone)]
pub struct Store {
    pool: Arc<Pool>,
    may_write: bool,
}

struct Pool {
    folder: PathBuf,
    starters: Seed,
    idle: Mutex<Vec<Connection>>,
    /// Writers of this process queue here, because SQLite makes its own wait by sleeping.
    writer: Mutex<()>,
}

impl Store {
    /// Touches no file until the first read or write. `starters` fill a new database.
    pub fn new(folder: PathBuf, starters: Seed) -> Self {
        let pool = Pool { folder, starters, idle: Mutex::default(), writer: Mutex::default() };
        Self { pool: Arc::new(pool), may_write: true }
    }

    pub fn folder(&self) -> &Path {
        &self.pool.folder
    }

    pub fn may_write(&self) -> bool {
        self.may_write
    }

    /// The same data, for code that must not change it.
    pub fn read_only(&self) -> Self {
        Self { pool: self.pool.clone(), may_write: false }
    }

    /// Moves all changes from SQLite's log into the database's own file, for a process that exits.
    pub fn close(&self) {
        let _turn = self.pool.writer.lock();
        let idle = std::mem::take(&mut *self.pool.idle.lock());
        idle.first().map(open::checkpoint);
    }

    /// Runs `job` on one snapshot of the data.
    pub fn read<T>(&self, job: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, |tx| job(tx))
    }

    /// Keeps all of `job`'s changes or, when it fails, none.
    pub fn write<T>(&self, job: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        if !self.may_write {
            return Err(Error::Forbidden("this call only reads, so it cannot change the world"));
        }
        let _turn = self.pool.writer.lock();
        let (value, has_freed) =
            self.transact(TransactionBehavior::Immediate, |tx| Ok((job(tx)?, blobs::sweep(tx)?)))?;
        if has_freed {
            self.with_connection(|db| open::give_space_back(db))
                .or_log("shrink the local database");
        }
        Ok(value)
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        job: impl FnOnce(&Transaction) -> Result<T>,
    ) -> Result<T> {
        self.with_connection(|db| {
            let tx = db.transaction_with_behavior(behavior)?;
            let value = job(&tx)?;
            tx.commit()?;
            Ok(value)
        })
    }

    fn with_connection<T>(&self, job: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let idle = self.pool.idle.lock().pop();
        let mut db =
            idle.map_or_else(|| open::connect(&self.pool.folder, self.pool.starters), Ok)?;
        let outcome =
            job(&mut db).map_err(|error| error.naming_database(&self.folder().join(open::FILE)));
        let mut idle = self.pool.idle.lock();
        if idle.len() < IDLE_CONNECTIONS {
            idle.push(db);
        }
        outcome
    }
}
