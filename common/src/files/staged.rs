//! A temporary file that takes another's place by a rename.

use std::{fs::File, io, path::Path};

use tempfile::NamedTempFile;

use super::{Access, folder_of, give_to_folders_owner};

const PREFIX: &str = ".zeromind-";
const RANDOM_CHARACTERS: usize = 6;

/// It is locked while it lives, so one that is not locked was left by a process that was killed.
pub struct Staged(NamedTempFile);

impl Staged {
    #[cfg_attr(not(unix), allow(unused_variables))]
    pub fn beside(path: &Path, access: Access) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX).rand_bytes(RANDOM_CHARACTERS);
        #[cfg(unix)]
        if access == Access::Usual {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        loop {
            let file = builder.tempfile_in(folder_of(path))?;
            // Where a file system has no locks, a sweep cannot take one either.
            file.as_file().lock().ok();
            // A sweep may have come between the file's creation and its lock.
            if file.path().exists() {
                give_to_folders_owner(file.path());
                return Ok(Self(file));
            }
        }
    }

    pub fn file(&self) -> &File {
        self.0.as_file()
    }

    pub fn rename(self, path: &Path) -> io::Result<()> {
        self.0.persist(path)?;
        Ok(())
    }

    /// Windows lets a running program be moved, but not replaced, so there the old one makes way.
    pub fn rename_over_program(self, path: &Path) -> io::Result<()> {
        if cfg!(windows) && path.exists() {
            let aside = Self::beside(path, Access::Private)?.0.into_temp_path();
            std::fs::rename(path, aside)?;
        }
        self.rename(path)
    }

    pub(super) fn is_name(name: &str) -> bool {
        name.strip_prefix(PREFIX).is_some_and(|random| {
            random.len() == RANDOM_CHARACTERS && random.chars().all(|c| c.is_ascii_alphanumeric())
        })
    }
}
