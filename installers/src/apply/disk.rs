//! Writes that leave either the old file or the new one, and keep all else about it.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::Path,
};

use zeromind_common::files::{Access, Staged, remove, sync_folder_of};

use crate::{error::Cause, files};

/// Turns the file at `path` from `old` into `new`, where `None` is no file.
pub fn swap(
    path: &Path,
    old: Option<&str>,
    new: Option<&str>,
    access: Access,
) -> Result<(), Cause> {
    if old == new {
        return Ok(());
    }
    let staged = new.map(|text| stage(path, text, access)).transpose()?.flatten();
    // The slow part is done, so this look is as close to the rename as it can be.
    if files::read(path)?.as_deref() != old {
        return Err(Cause::Raced);
    }
    let Some(new) = new else { return Ok(remove(path)?) };
    Ok(match staged.map(|staged| staged.rename(path)) {
        Some(Ok(())) => sync_folder_of(path),
        // A file that is mounted by itself, as in a dev container, is busy.
        Some(Err(error)) if error.kind() != ErrorKind::ResourceBusy => Err(error),
        _ => overwrite(path, new),
    }?)
}

/// A synced file that can take the place of `path`. None if a rename could not keep that file's
/// other names, owner or ACL.
fn stage(path: &Path, text: &str, access: Access) -> io::Result<Option<Staged>> {
    let staged = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Some(Staged::beside(path, access)?),
        existing => stand_in(path, &existing?)?,
    };
    if let Some(staged) = &staged {
        staged.file().write_all(text.as_bytes())?;
        staged.file().sync_all()?;
    }
    Ok(staged)
}

fn stand_in(path: &Path, existing: &File) -> io::Result<Option<Staged>> {
    let metadata = existing.metadata()?;
    let staged = match Staged::beside(path, Access::Private) {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem
            ) =>
        {
            return Ok(None);
        }
        staged => staged?,
    };
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        if fchown(staged.file(), Some(metadata.uid()), Some(metadata.gid())).is_err() {
            return Ok(None);
        }
    }
    staged.file().set_permissions(metadata.permissions())?;
    let is_alike = extended_attributes(existing) == extended_attributes(staged.file());
    Ok((is_alike && !files::has_other_names(&metadata)).then_some(staged))
}

/// Each name with its value. Linux keeps a file's ACL among them.
#[cfg(unix)]
fn extended_attributes(file: &File) -> std::collections::BTreeMap<Vec<u8>, Vec<u8>> {
    use rustix::fs::{fgetxattr, flistxattr};
    const MAX_BYTES: usize = 64 << 10;
    let mut names = vec![0; MAX_BYTES];
    let length = flistxattr(file, &mut names[..]).unwrap_or(0);
    let with_value = |name: &[u8]| {
        let mut value = vec![0; MAX_BYTES];
        let length = fgetxattr(file, name, &mut value[..]).unwrap_or(0);
        value.truncate(length);
        (name.to_vec(), value)
    };
    names[..length]
        .split(|byte| *byte == 0)
        .filter(|name| !name.is_empty())
        .map(with_value)
        .collect()
}

#[cfg(not(unix))]
fn extended_attributes(_: &File) -> Vec<u8> {
    Vec::new()
}

/// A shorter text is padded with blank lines first, so that the file parses at every moment.
fn overwrite(path: &Path, text: &str) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    let mut padded = text.as_bytes().to_vec();
    padded.resize(text.len().max(file.metadata()?.len() as usize), b'\n');
    file.write_all(&padded)?;
    file.set_len(text.len() as u64)?;
    file.sync_all()
}

/// Windows cannot delete a running program, so there it goes among the temporary files.
pub fn remove_program(path: &Path, temp_dir: &Path) -> io::Result<()> {
    match remove(path) {
        Err(_) if cfg!(windows) => {
            fs::rename(path, tempfile::tempdir_in(temp_dir)?.path().join("old"))
        }
        removed => removed,
    }
}
