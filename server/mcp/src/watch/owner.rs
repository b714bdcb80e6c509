//! Tells other processes whether the server behind a state file still runs.
//!
//! The server holds a lock, which the system releases however the process ends.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use tempfile::NamedTempFile;
use zeromind_common::files;

use crate::base::{Project, Settings};

pub(super) struct Owner {
    project_folder: PathBuf,
    lock: Option<NamedTempFile>,
    project: Option<Project>,
}

impl Owner {
    pub fn new(project_folder: PathBuf) -> Self {
        Self { project_folder, lock: None, project: None }
    }

    pub fn move_to(&mut self, project_folder: PathBuf) {
        (self.project_folder, self.project) = (project_folder, None);
    }

    pub fn let_go(&mut self) {
        self.lock = None;
    }

    /// Where the hooks find this server's watchers.
    pub fn project(&mut self, settings: &Settings) -> &Project {
        self.project.get_or_insert_with(|| {
            let project = Project::at(settings, &self.project_folder);
            project.forget_old_watchers();
            project
        })
    }

    /// The name of the locked file, which no sweep will take during the next day.
    pub fn claim(&mut self, folder: &Path) -> io::Result<PathBuf> {
        let lock = match self.lock.take().filter(|lock| lock.path().exists()) {
            Some(lock) => lock,
            None => {
                files::create_folder(folder, files::Access::Private)?;
                let lock = tempfile::Builder::new().prefix("lock_").tempfile_in(folder)?;
                files::give_to_folders_owner(lock.path());
                // Where a file system has no locks, `is_gone` cannot take one either.
                lock.as_file().lock().ok();
                lock
            }
        };
        let lock = self.lock.insert(lock);
        lock.as_file().set_modified(SystemTime::now())?;
        Ok(lock.path().file_name().unwrap_or_default().into())
    }
}

pub(super) fn is_gone(lock: &Path) -> bool {
    match File::open(lock) {
        Ok(file) => file.try_lock_shared().is_ok(),
        Err(error) => error.kind() == io::ErrorKind::NotFound,
    }
}
