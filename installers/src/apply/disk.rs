//! Writes that leave either the old file or the new one, whatever happens meanwhile.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use tempfile::{Builder, NamedTempFile};

use crate::{error::Cause, files};

const TEMPORARY: &str = ".zeromind-";

/// Turns the file at `path` from `old` into `new`, where `None` is no file.
pub fn swap(path: &Path, old: Option<&str>, new: Option<&str>, private: bool) -> Result<(), Cause> {
    if old == new {
        return Ok(());
    }
    let staged = new.map(|text| stage(path, text, private)).transpose()?;
    // The slow part is done, so this look is as close to the rename as it can be.
    if files::read(path)?.as_deref() != old {
        return Err(Cause::Raced);
    }
    match staged {
        Some(staged) => Ok(commit(staged, path)?),
        None => Ok(remove(path)?),
    }
}

pub fn write_private(path: &Path, text: &str) -> io::Result<()> {
    create_private_folder(folder_of(path))?;
    commit(stage(path, text, true)?, path)
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

pub fn copy_program(source: &Path, path: &Path) -> io::Result<()> {
    let staging = Builder::new().prefix(TEMPORARY).tempdir_in(folder_of(path))?;
    let staged = staging.path().join("new");
    // On one disk a second name does as well as a copy, and costs nothing.
    if fs::hard_link(source, &staged).is_err() {
        fs::copy(source, &staged)?;
        File::options().read(true).write(cfg!(windows)).open(&staged)?.sync_all()?;
    }
    // Windows lets a running program be moved, but not replaced.
    if cfg!(windows) && path.exists() {
        fs::rename(path, staging.path().join("old"))?;
    }
    fs::rename(staged, path)?;
    sync_folder(path)
}

/// Windows cannot delete a running program, so there it goes among the temporary files.
pub fn remove_program(path: &Path, temp_dir: &Path) -> io::Result<()> {
    match remove(path) {
        Err(_) if cfg!(windows) => {
            let aside = Builder::new().prefix(TEMPORARY).tempdir_in(temp_dir)?;
            fs::rename(path, aside.path().join("old"))
        }
        removed => removed,
    }
}

pub fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// A synced file beside `path` that holds `text`, with the mode and owner of the one at `path`.
#[cfg_attr(not(unix), allow(unused_variables))]
fn stage(path: &Path, text: &str, private: bool) -> io::Result<NamedTempFile> {
    let existing = fs::metadata(path).ok();
    let mut builder = Builder::new();
    #[cfg(unix)]
    if !private && existing.is_none() {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut staged = builder.prefix(TEMPORARY).tempfile_in(folder_of(path))?;
    if let Some(existing) = existing {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            fchown(staged.as_file(), Some(existing.uid()), Some(existing.gid()))?;
        }
        staged.as_file().set_permissions(existing.permissions())?;
    }
    staged.write_all(text.as_bytes())?;
    staged.as_file().sync_all()?;
    Ok(staged)
}

fn commit(staged: NamedTempFile, path: &Path) -> io::Result<()> {
    staged.persist(path)?;
    sync_folder(path)
}

/// Makes a rename last. Windows cannot open a folder for this.
fn sync_folder(file: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder_of(file))?.sync_all() } else { Ok(()) }
}
