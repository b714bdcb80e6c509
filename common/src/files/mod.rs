//! Creating, replacing and deleting files.

mod staged;
pub mod sweep;

use std::{
    fs::{self, File, TryLockError},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

pub use staged::{Staged, rename, replace_program};

/// Who may read a new file or folder.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Private,
    /// Whoever the umask allows.
    Usual,
}

/// Creates `folder` and any that are missing above it.
#[cfg_attr(not(unix), allow(unused_variables, unused_mut))]
pub fn create_folder(folder: &Path, access: Access) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    if access == Access::Private {
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    }
    let missing: Vec<_> = folder.ancestors().take_while(|it| !it.is_dir()).collect();
    for folder in missing.into_iter().rev() {
        builder.recursive(true).create(folder)?;
        give_to_folders_owner(folder);
    }
    Ok(())
}

/// Opens a file to read and write. A missing one is created, private and empty.
pub fn open_private(path: &Path) -> io::Result<File> {
    create_folder(folder_of(path), Access::Private)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.read(true).write(true).create(true).truncate(false).open(path)?;
    give_to_folders_owner(path);
    Ok(file)
}

/// Takes the lock on a file, until the result is dropped. Its holder may have been suspended, so
/// the wait has a limit.
pub fn lock(path: &Path, timeout: Duration) -> io::Result<File> {
    let (file, deadline) = (open_private(path)?, Instant::now() + timeout);
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                thread::sleep(Duration::from_millis(2));
            }
            Err(error) => return Err(error.into()),
        }
    }
}

/// Replaces a private file atomically. For state that can be made again after a power cut.
pub fn write_private(path: &Path, content: &[u8]) -> io::Result<()> {
    stage_private(path, content)?.rename(path)
}

/// Replaces a private file atomically, and returns once it is on the disk.
pub fn write_private_synced(path: &Path, content: &[u8]) -> io::Result<()> {
    let staged = stage_private(path, content)?;
    staged.file().sync_all()?;
    staged.rename(path)?;
    sync_folder_of(path)
}

fn stage_private(path: &Path, content: &[u8]) -> io::Result<Staged> {
    create_folder(folder_of(path), Access::Private)?;
    let staged = Staged::beside(path, Access::Private)?;
    staged.file().write_all(content)?;
    Ok(staged)
}

/// Makes a rename survive a power cut. Windows cannot open a folder for this.
pub fn sync_folder_of(file: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder_of(file))?.sync_all() } else { Ok(()) }
}

/// A file that is already gone is no error.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// Under `sudo -E`, root writes in a user's home. That user must be able to open what it leaves.
#[cfg_attr(not(unix), allow(unused_variables))]
pub fn give_to_folders_owner(path: &Path) {
    #[cfg(unix)]
    if rustix::process::geteuid().is_root()
        && let Ok(folder) = fs::metadata(folder_of(path))
    {
        use std::os::unix::fs::{MetadataExt, lchown};
        if folder.uid() != 0 {
            // Some mounts have one fixed owner, and there the file is the user's already.
            lchown(path, Some(folder.uid()), Some(folder.gid())).ok();
        }
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// What is in a folder, in order. A folder that cannot be read has nothing.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|child| child.path()).collect();
    paths.sort();
    paths
}

/// `path` with every link followed, dangling ones included.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let real = follow_links(path)?;
    let plain = real.to_str().filter(|_| cfg!(windows)).and_then(without_verbatim_prefix);
    Ok(plain.map_or(real, PathBuf::from))
}

/// Windows resolves to the form `\\?\C:\`, which no other path starts with or equals. The standard
/// library adds that prefix again to a path that is too long without it.
fn without_verbatim_prefix(path: &str) -> Option<String> {
    match path.strip_prefix(r"\\?\")? {
        on_drive if on_drive.get(1..3) == Some(r":\") => Some(on_drive.into()),
        other => Some(format!(r"\\{}", other.strip_prefix(r"UNC\")?)),
    }
}

fn follow_links(path: &Path) -> io::Result<PathBuf> {
    match (fs::canonicalize(path), path.parent(), path.file_name()) {
        // A loop of links is another kind of error, so this recursion ends.
        (Err(error), Some(parent), Some(name)) if error.kind() == ErrorKind::NotFound => {
            match fs::read_link(path) {
                Ok(target) => follow_links(&parent.join(target)),
                Err(_) => Ok(follow_links(parent)?.join(name)),
            }
        }
        (resolved, ..) => resolved,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resolved_windows_path_starts_with_its_folders_at_any_length() {
        let long = format!(r"C:\game\{}", "a".repeat(300));
        for (resolved, plain) in [
            (&*format!(r"\\?\{long}"), Some(&*long)),
            (r"\\?\UNC\server\share\game", Some(r"\\server\share\game")),
            (r"\\?\Volume{1}\game", None),
            (r"C:\game", None),
        ] {
            assert_eq!(without_verbatim_prefix(resolved).as_deref(), plain);
        }
    }
}
