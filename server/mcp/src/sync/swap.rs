//! Changes a file of the folder so that a save at any moment survives.
//!
//! A check before the change would miss a save just after it. So the file is swapped first, and what
//! came out is checked. If that is not what was listed, it is put back.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use walkdir::WalkDir;
use zeromind_common::files;

use super::content::{Hash, is_version};
use super::copies::Copies;
use super::reconcile::Transfer;
use crate::base::digest;

const SPARE_PREFIX: &str = ".zeromind-swap-";
pub(super) const ASIDE_EXTENSION: &str = "aside";

pub(super) enum Swapped {
    Done,
    /// The file is not as it was listed, and stays.
    Changed,
    /// There was no keeping the old version, which stays.
    NoCopy(io::Error),
}

/// Where a new version waits beside its file, and where the old one is after the swap.
pub(super) fn spare_of(file: &Path, path: &str) -> PathBuf {
    file.with_file_name(format!("{SPARE_PREFIX}{}", digest(path)))
}

pub(super) fn is_leftover(file: &Path) -> bool {
    file.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(SPARE_PREFIX.as_bytes()))
}

/// The transfer's new version, if it has one, is waiting in the spare file. None is left afterwards.
pub(super) fn carry_out(file: &Path, transfer: &Transfer, copies: &Copies) -> io::Result<Swapped> {
    let Transfer { path, old, new, is_by_preference, .. } = transfer;
    let spare = &spare_of(file, path);
    let keep = || copies.take(spare, path, *is_by_preference);
    let Some(old) = *old else {
        return add(spare, file).inspect_err(|_| _ = fs::remove_file(spare));
    };
    // Nearly every save is seen here already, and then no program ever sees the wrong version.
    if !is_version(file, old) {
        return files::remove(spare).map(|()| Swapped::Changed);
    }
    let is_undisturbed = match new {
        Some(_) => exchange(spare, file).inspect_err(|_| _ = fs::remove_file(spare)),
        None => files::rename(file, spare).map(|()| true),
    };
    let outcome = match is_undisturbed {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Swapped::Changed),
        Ok(false) => return keep().map(|()| Swapped::Changed),
        Err(error) => return Err(error),
        Ok(true) if !is_version(spare, old) => Swapped::Changed,
        Ok(true) => match keep() {
            Ok(()) => return Ok(Swapped::Done),
            Err(error) => Swapped::NoCopy(error),
        },
    };
    if !put_back(spare, file, *new)? {
        keep()?;
    }
    Ok(outcome)
}

fn add(spare: &Path, file: &Path) -> io::Result<Swapped> {
    if rename_if_free(spare, file)? || (remove_if_hollow(file)? && rename_if_free(spare, file)?) {
        return Ok(Swapped::Done);
    }
    files::remove(spare).map(|()| Swapped::Changed)
}

/// False if the file has been saved yet again. That save then stays, and the spare has the earlier version.
fn put_back(spare: &Path, file: &Path, ours: Option<Hash>) -> io::Result<bool> {
    if rename_if_free(spare, file)? {
        return Ok(true);
    }
    let Some(ours) = ours.filter(|ours| is_version(file, *ours)) else { return Ok(false) };
    exchange(spare, file)?;
    if is_version(spare, ours) {
        return files::remove(spare).map(|()| true);
    }
    exchange(spare, file).map(|_| false)
}

/// Where the disk cannot do this in one step, a save may take the name between the two. It then stays
/// in place of the spare's content, and the answer is false.
fn exchange(spare: &Path, file: &Path) -> io::Result<bool> {
    if let Some(exchanged) = rename_in_one_step(spare, file, IfTaken::Exchange) {
        return exchanged.map(|()| true);
    }
    let aside = spare.with_extension(ASIDE_EXTENSION);
    files::rename(file, &aside)?;
    let is_placed =
        rename_if_free(spare, file).inspect_err(|_| _ = rename_if_free(&aside, file))?;
    files::rename(&aside, spare).map(|()| is_placed)
}

/// False if something has the name already.
pub(super) fn rename_if_free(from: &Path, to: &Path) -> io::Result<bool> {
    let in_one_step = rename_in_one_step(from, to, IfTaken::Fail);
    let renamed = in_one_step.unwrap_or_else(|| match fs::hard_link(from, to) {
        Ok(()) => fs::remove_file(from),
        // Some disks, such as exFAT, have no links either.
        Err(_) if to.symlink_metadata().is_err() => files::rename(from, to),
        Err(_) => Err(ErrorKind::AlreadyExists.into()),
    });
    match renamed {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        renamed => renamed.map(|()| true),
    }
}

enum IfTaken {
    Exchange,
    Fail,
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
fn rename_in_one_step(_: &Path, _: &Path, _: IfTaken) -> Option<io::Result<()>> {
    None
}

/// `None` if the disk has no such rename.
#[cfg(any(target_os = "linux", target_vendor = "apple"))]
fn rename_in_one_step(from: &Path, to: &Path, if_taken: IfTaken) -> Option<io::Result<()>> {
    use rustix::{
        fs::{CWD, RenameFlags},
        io::Errno,
    };
    let flags = match if_taken {
        IfTaken::Exchange => RenameFlags::EXCHANGE,
        IfTaken::Fail => RenameFlags::NOREPLACE,
    };
    match rustix::fs::renameat_with(CWD, from, CWD, to, flags) {
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => None,
        renamed => Some(renamed.map_err(Into::into)),
    }
}

/// Makes way for a file where there are only empty folders.
fn remove_if_hollow(path: &Path) -> io::Result<bool> {
    if !path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        return Ok(false);
    }
    let mut inside = WalkDir::new(path).contents_first(true).into_iter();
    let removed = inside.try_for_each(|entry| fs::remove_dir(entry?.path()));
    removed.map(|()| true).map_err(|_| io::Error::other("a folder of that name is in the way"))
}

/// Returns once these new files are on the disk. After a power cut, an empty one would pass for an edit.
pub(super) fn flush(new_files: &[PathBuf]) -> io::Result<()> {
    const THREADS: usize = 16;
    let flush_one = |file: &PathBuf| File::options().write(true).open(file)?.sync_data();
    if new_files.len() <= 1 {
        return new_files.iter().try_for_each(flush_one);
    }
    #[cfg(target_os = "linux")]
    if new_files.len() > 4 * THREADS {
        return Ok(rustix::fs::syncfs(File::open(&new_files[0])?)?);
    }
    std::thread::scope(|scope| {
        let shares = new_files.chunks(new_files.len().div_ceil(THREADS));
        let threads: Vec<_> =
            shares.map(|share| scope.spawn(move || share.iter().try_for_each(flush_one))).collect();
        threads.into_iter().try_for_each(|thread| {
            thread.join().unwrap_or_else(|crash| std::panic::resume_unwind(crash))
        })
    })
}
