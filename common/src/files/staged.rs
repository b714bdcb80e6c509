//! A temporary file that takes another's place by a rename.

use std::{
    fs::{self, File},
    io,
    path::Path,
    thread,
    time::Duration,
};

use tempfile::NamedTempFile;

use super::{Access, folder_of, give_to_folders_owner, sync_folder_of};
use crate::OrLog;

const RANDOM_CHARACTERS: usize = 6;
const WINDOWS_RETRY_PAUSES_MS: [u64; 5] = [10, 30, 100, 300, 1000];
const ACCESS_DENIED: i32 = 5;
const SHARING_VIOLATION: i32 = 32;

/// It is locked while it lives, so one that is not locked was left by a process that was killed.
pub struct Staged(NamedTempFile);

impl Staged {
    /// How its name starts.
    pub const PREFIX: &str = ".zeromind-";

    /// tempfile only names the file. Its own calls to Windows fail on a path of over 260 characters.
    #[cfg_attr(not(unix), allow(unused_variables))]
    pub fn beside(path: &Path, access: Access) -> io::Result<Self> {
        let (mut builder, mut options) = (tempfile::Builder::new(), File::options());
        builder.prefix(Self::PREFIX).rand_bytes(RANDOM_CHARACTERS);
        options.read(true).write(true).create_new(true);
        #[cfg(unix)]
        if access == Access::Private {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        loop {
            let file = builder.make_in(folder_of(path), |name| options.open(name))?;
            // Where a file system has no locks, a sweep cannot take one either.
            file.as_file().lock().ok();
            // A sweep may have come between the file's creation and its lock.
            if file.path().exists() {
                give_to_folders_owner(file.path());
                return Ok(Self(file));
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn file(&self) -> &File {
        self.0.as_file()
    }

    pub fn rename(mut self, path: &Path) -> io::Result<()> {
        rename(self.0.path(), path)?;
        self.0.disable_cleanup(true);
        Ok(())
    }

    pub(super) fn is_name(name: &str) -> bool {
        name.strip_prefix(Self::PREFIX).is_some_and(|random| {
            random.len() == RANDOM_CHARACTERS && random.chars().all(|c| c.is_ascii_alphanumeric())
        })
    }
}

/// On Windows a virus scanner or an indexer may hold either file for a moment.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let mut pauses = WINDOWS_RETRY_PAUSES_MS.into_iter();
    while let Err(error) = fs::rename(from, to) {
        let is_held = cfg!(windows)
            && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION));
        thread::sleep(Duration::from_millis(pauses.next().filter(|_| is_held).ok_or(error)?));
    }
    Ok(())
}

/// Puts a copy of `source` at `path`, where a program may be running. Other links to the old file
/// stay as they are.
pub fn replace_program(source: &Path, path: &Path) -> io::Result<()> {
    let staged = Staged::beside(path, Access::Usual)?;
    io::copy(&mut File::open(source)?, &mut staged.file())?;
    #[cfg(unix)]
    staged.file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    staged.file().set_modified(fs::metadata(source)?.modified()?)?;
    staged.file().sync_all()?;
    // Windows lets a running program be moved, but not replaced.
    if cfg!(windows) && path.exists() {
        let aside = Staged::beside(path, Access::Private)?.0.into_temp_path();
        fs::rename(path, &aside)?;
        let put_back = |_: &_| _ = fs::rename(&aside, path).or_log("put the old program back");
        return staged.rename(path).inspect_err(put_back);
    }
    staged.rename(path)?;
    sync_folder_of(path)
}
