//! Who holds the line: a lock that dies with its process, and a note of where to find it.

use std::{
    fs::{self, TryLockError},
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use zeromind_common::files;

use super::channel::{self, Listener};
use crate::private_files;

/// The note is private, so whoever shows its token is this user.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Holder {
    pub address: PathBuf,
    pub token: String,
    pid: u32,
}

#[derive(Clone)]
pub(super) struct Seating {
    lock: PathBuf,
    note: PathBuf,
}

impl Seating {
    pub fn at(base: &Path) -> Self {
        Self { lock: base.with_extension("lock"), note: base.with_extension("holder") }
    }

    /// The lock, unless another process has it.
    pub fn claim(&self) -> io::Result<Option<fs::File>> {
        let file = files::open_private(&self.lock)?;
        match file.try_lock() {
            Ok(()) => {
                self.remove_note();
                Ok(Some(file))
            }
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn holder(&self) -> Option<Holder> {
        private_files::read_json(&self.note)
    }

    /// Unseats a holder that has stopped answering, unless someone else already has.
    pub fn evict(&self, holder: &Holder) {
        if self.holder().as_ref() == Some(holder) {
            self.vacate();
        }
    }

    /// A lock cannot be taken from a process that lives, but its file can be replaced.
    pub fn vacate(&self) {
        self.remove_note();
        let _ = fs::remove_file(&self.lock);
    }

    fn remove_note(&self) {
        if let Some(holder) = self.holder() {
            let _ = fs::remove_file(&self.note);
            channel::remove(&holder.address);
        }
    }
}

pub(super) struct Seat {
    seating: Seating,
    pub holder: Holder,
    pub listener: Listener,
    _lock: fs::File,
}

impl Seat {
    pub fn take(seating: Seating, lock: fs::File) -> io::Result<Self> {
        let (listener, address) = Listener::bind(seating.note.parent().unwrap_or(&seating.note))?;
        let holder = Holder { address, token: crate::random_token()?, pid: std::process::id() };
        private_files::write_json(&seating.note, &holder)?;
        Ok(Self { seating, holder, listener, _lock: lock })
    }

    pub fn is_still_ours(&self) -> bool {
        self.seating.holder().as_ref() == Some(&self.holder)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        if self.is_still_ours() {
            self.seating.remove_note();
        }
    }
}
