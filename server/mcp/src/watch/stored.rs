//! Follows a watcher of another process, through its state file.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{Record, UNWATCHED, WatcherState, check_id, fire_path, owner, record::because};
use crate::base::{Failure, Result, Settings, failure};

const READ_INTERVAL: Duration = Duration::from_millis(200);

pub struct StoredWatcher {
    path: PathBuf,
    /// As it was last read.
    pub record: Record,
}

impl StoredWatcher {
    pub fn open(settings: &Settings, id: &str) -> Result<Self> {
        check_id(id)?;
        let path = fire_path(settings, id);
        let record = read(&path)?.ok_or_else(|| {
            failure!(
                UnknownWatcher,
                "There is no watcher {id}: it was unwatched, or ended over a day ago.",
                "The wait tool lists the watchers when it is given no id."
            )
        })?;
        Ok(Self { path, record })
    }

    /// The record as it stands, which is `lost` if its server was killed.
    pub(crate) fn look(settings: &Settings, id: &str) -> Result<Record> {
        let mut watcher = Self::open(settings, id)?;
        watcher.refresh()?;
        Ok(watcher.record)
    }

    /// Also returns when nobody is left to end the watcher.
    pub async fn ended(&mut self) -> Result<()> {
        loop {
            self.refresh()?;
            if self.record.has_ended() {
                return Ok(());
            }
            tokio::time::sleep(READ_INTERVAL).await;
        }
    }

    fn refresh(&mut self) -> Result<()> {
        // Asked before the read, since a server writes its last states and only then lets go.
        let is_orphan = owner::is_gone(&self.path.with_file_name(&self.record.owner));
        match read(&self.path)? {
            Some(record) => self.record = record,
            None => drop(self.record.end(WatcherState::Cancelled, because(UNWATCHED))),
        }
        if is_orphan {
            let reason = "The server that ran this watcher was killed. Start a new watcher.";
            self.record.end(WatcherState::Lost, because(reason));
        }
        Ok(())
    }
}

fn read(path: &Path) -> Result<Option<Record>> {
    match fs::read(path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        record => record.map(Some).map_err(|error| Failure::file(path, error)),
    }
}
