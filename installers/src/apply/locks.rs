//! Our own lock, and the one that a harness takes on its config.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use zeromind_common::{OrLog, files::open_private};

use crate::error::Cause;

const LOCK_TIMEOUT: Duration = Duration::from_secs(3);
/// A harness holds its lock for one write, so one this old was left by a crash.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

/// Waits for other runs of ours. The lock lasts until the file is closed.
pub fn own(config_dir: &Path) -> io::Result<File> {
    let file = open_private(&config_dir.join("setup.lock"))?;
    file.lock()?;
    Ok(file)
}

/// A lock that is held by creating a folder.
pub struct Folder(PathBuf);

impl Folder {
    /// Gives `None` when the folder around it is gone, and with it anything to lock.
    pub fn take(path: &Path) -> Result<Option<Self>, Cause> {
        let deadline = Instant::now() + LOCK_TIMEOUT;
        loop {
            match create_marked(path) {
                Ok(()) => return Ok(Some(Self(path.into()))),
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error.into()),
                Err(_) if is_abandoned(path) => fs::remove_dir(path)?,
                Err(_) if Instant::now() > deadline => return Err(Cause::Locked),
                Err(_) => thread::sleep(Duration::from_millis(20)),
            }
        }
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        fs::remove_dir(&self.0).or_log("release an agent's lock");
    }
}

/// Removes a lock that a killed run of ours left. The caller holds [`own`], so no such run lives.
pub fn remove_ours(path: &Path) {
    if fs::metadata(path).is_ok_and(|lock| lock.permissions().readonly()) {
        fs::remove_dir(path).or_log("release an agent's lock");
    }
}

/// Ours is read-only from its first moment, which tells it from the harness's own.
#[cfg_attr(not(unix), allow(unused_mut))]
fn create_marked(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o500);
    builder.create(path)
}

fn is_abandoned(path: &Path) -> bool {
    let modified = fs::metadata(path).and_then(|lock| lock.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER))
}
