//! Which window leads: the one with a lock that dies with its process. A note says where it listens.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use zeromind_common::{OrLog, files};

use super::socket::{self, Listener};
use super::wire;
use crate::base::{disk, random_token};

/// The note is private, so whoever shows its token is this user.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Leader {
    pub address: PathBuf,
    pub token: String,
    pid: u32,
    /// The version of its messages. The first release wrote none.
    pub version: Option<u32>,
}

#[derive(Clone)]
pub(super) struct Election {
    lock: PathBuf,
    note: PathBuf,
}

impl Election {
    pub fn at(base: &Path) -> Self {
        Self { lock: base.with_extension("lock"), note: base.with_extension("holder") }
    }

    /// The lock, unless another process has it.
    pub fn claim(&self) -> io::Result<Option<fs::File>> {
        match files::lock(&self.lock, Duration::ZERO) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
            lock => lock.inspect(|_| self.remove_note()).map(Some),
        }
    }

    pub fn leader(&self) -> Option<Leader> {
        disk::read_json(&self.note)
    }

    /// Removes a leader that has stopped answering, unless someone else already has.
    pub fn evict(&self, leader: &Leader) {
        if self.leader().as_ref() == Some(leader) {
            self.vacate();
        }
    }

    /// A lock cannot be taken from a process that lives, but its file can be replaced.
    pub fn vacate(&self) {
        self.remove_note();
        files::remove(&self.lock).or_log("remove the leader's lock");
    }

    fn remove_note(&self) {
        if let Some(leader) = self.leader() {
            files::remove(&self.note).or_log("remove the leader's note");
            socket::remove(&leader.address);
        }
    }
}

pub(super) struct Lease {
    election: Election,
    pub leader: Leader,
    pub listener: Listener,
    _lock: fs::File,
}

impl Lease {
    pub fn take(election: Election, lock: fs::File) -> io::Result<Self> {
        let (listener, address) = Listener::bind(files::folder_of(&election.note))?;
        let (token, pid) = (random_token()?, std::process::id());
        let leader = Leader { address, token, pid, version: Some(wire::VERSION) };
        disk::write_json(&election.note, &leader)?;
        Ok(Self { election, leader, listener, _lock: lock })
    }

    pub fn is_still_ours(&self) -> bool {
        self.election.leader().as_ref() == Some(&self.leader)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.is_still_ours() {
            self.election.remove_note();
        }
    }
}
