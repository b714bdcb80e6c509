//! The versions that a sync takes away. Each sync keeps them under their own paths, in a new folder.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    time::Duration,
};

use zeromind_common::files::{self, Access, sweep};

use crate::base::{Failure, failure, random_id};

const KEPT_FOR: Duration = Duration::from_hours(31 * 24);

#[derive(Clone)]
pub(super) struct Copies {
    /// For the versions that lose to a preference. Only the user deletes these.
    pub backups: PathBuf,
    pub replaced: PathBuf,
}

impl Copies {
    /// Neither folder exists until it is needed.
    pub fn new(store: &Path) -> Self {
        let name = format!("{}-{}", chrono::Utc::now().format("%Y%m%d-%H%M%S"), random_id());
        Self {
            backups: store.join("backups").join(&name),
            replaced: store.join("replaced").join(name),
        }
    }

    /// A name for a version of `path` that no other copy has.
    pub fn place_for(&self, path: &str, is_by_preference: bool) -> io::Result<PathBuf> {
        let folder = if is_by_preference { &self.backups } else { &self.replaced };
        let mut place = folder.clone();
        place.extend(path.split('/'));
        files::create_folder(files::folder_of(&place), Access::Private)?;
        while place.exists() {
            place.as_mut_os_string().push("~");
        }
        Ok(place)
    }

    /// Moves the file itself if it can, so that a program which still has it open writes into the copy.
    pub fn take(&self, file: &Path, path: &str, is_by_preference: bool) -> io::Result<()> {
        let place = self.place_for(path, is_by_preference)?;
        match files::rename(file, &place) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                let copied = File::create_new(&place).and_then(|mut copy| {
                    io::copy(&mut File::open(file)?, &mut copy)?;
                    copy.sync_all()
                });
                copied
                    .inspect_err(|_| _ = fs::remove_file(&place))
                    .and_then(|()| fs::remove_file(file))
            }
            moved => moved,
        }
    }

    pub fn sweep(&self) {
        if self.replaced.exists() {
            sweep::folders_older_than(files::folder_of(&self.replaced), KEPT_FOR);
        }
    }

    pub fn cannot_keep(&self, path: &str, error: &io::Error) -> Failure {
        let folder = files::folder_of(files::folder_of(&self.replaced)).display();
        failure!(
            FileError,
            "The sync has stopped, since it cannot keep a copy of {path} in {folder}: {error}.",
            "Make room there. You may delete the copies in its folders replaced and backups."
        )
    }
}
