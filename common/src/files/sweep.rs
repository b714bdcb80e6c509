//! Deleting what we no longer need. A file that cannot be deleted waits for the next sweep.

use std::{
    cmp::Reverse,
    fs::{self, File},
    path::{Path, PathBuf},
    time::Duration,
};

use super::{Staged, children};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Deletes the temporary files that a killed run of ours left in `folder`.
pub fn abandoned(folder: &Path) {
    for child in fs::read_dir(folder).into_iter().flatten().flatten() {
        if !child.file_name().to_str().is_some_and(Staged::is_name) {
            continue;
        }
        let path = child.path();
        match child.file_type() {
            // `zeromind update` unpacks a download in a folder, which cannot be locked.
            Ok(kind) if kind.is_dir() && is_older_than(&path, DAY) => {
                drop(fs::remove_dir_all(path))
            }
            Ok(kind) if kind.is_file() => {
                if let Ok(file) = File::open(&path)
                    && file.try_lock().is_ok()
                {
                    fs::remove_file(path).ok();
                }
            }
            _ => {}
        }
    }
}

/// Deletes the files in `folder` that nobody has written for a day.
pub fn day_old(folder: &Path) {
    for path in children(folder).into_iter().filter(|path| is_older_than(path, DAY)) {
        fs::remove_file(path).ok();
    }
}

/// Deletes the folders in `folder` that nobody has changed for that long, with all that they hold.
pub fn folders_older_than(folder: &Path, age: Duration) {
    for path in children(folder).into_iter().filter(|path| is_older_than(path, age)) {
        fs::remove_dir_all(path).ok();
    }
}

/// Deletes all but the newest `count` of these files.
pub fn keep_newest(paths: Vec<PathBuf>, count: usize) {
    for (path, _) in newest_first(paths).into_iter().skip(count) {
        fs::remove_file(path).ok();
    }
}

/// Deletes the oldest files in `folder` until the rest take at most `max_bytes`.
pub fn keep_within(folder: &Path, max_bytes: u64) {
    let mut total = 0;
    for (path, metadata) in newest_first(children(folder)) {
        total += metadata.len();
        if total > max_bytes {
            fs::remove_file(path).ok();
        }
    }
}

fn newest_first(paths: Vec<PathBuf>) -> Vec<(PathBuf, fs::Metadata)> {
    let with_metadata = |path: PathBuf| fs::metadata(&path).ok().map(|metadata| (path, metadata));
    let mut files: Vec<_> = paths.into_iter().filter_map(with_metadata).collect();
    files.sort_by_key(|(_, metadata)| Reverse(metadata.modified().ok()));
    files
}

fn is_older_than(path: &Path, limit: Duration) -> bool {
    let modified = fs::metadata(path).and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > limit))
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;
    use crate::files::Access;

    #[test]
    fn only_a_temporary_file_that_nobody_holds_is_abandoned() {
        let folder = tempfile::tempdir().unwrap();
        let [left, users] =
            [".zeromind-a1B2c3", ".zeromind-notes.md"].map(|it| folder.path().join(it));
        fs::write(&left, "").unwrap();
        fs::write(&users, "").unwrap();
        let live = Staged::beside(&left, Access::Private).unwrap();
        abandoned(folder.path());
        assert!(!left.exists() && users.exists());
        live.rename(&left).unwrap();
    }

    #[test]
    fn the_oldest_files_go_first() {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["new", "older", "oldest", "stale"].map(|name| folder.path().join(name));
        for (path, hours) in paths.iter().zip([0, 1, 2, 25]) {
            fs::write(path, [0; 10]).unwrap();
            let file = File::options().write(true).open(path).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_hours(hours)).unwrap();
        }
        day_old(folder.path());
        assert_eq!(children(folder.path()), paths[..3]);
        keep_within(folder.path(), 25);
        assert_eq!(children(folder.path()), paths[..2]);
        keep_newest(children(folder.path()), 1);
        assert_eq!(children(folder.path()), paths[..1]);
    }
}
