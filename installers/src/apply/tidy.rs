//! Clearing what killed runs left, and keeping the backups few.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use zeromind_common::files::{children, folder_of, sweep};

use super::locks;
use crate::{HARNESSES, Machine, receipt::Receipt};

/// For each file, besides the one that an uninstall would restore.
const KEPT_BACKUPS: usize = 3;

/// A file is in the receipt before anything is staged beside it, so these are all the places.
pub fn clear_leftovers(machine: &Machine, receipt: &Receipt) {
    let backups = Receipt::backups(&machine.config_dir);
    let written = receipt.files.keys().chain(receipt.programs.keys()).map(|it| folder_of(it));
    let folders: BTreeSet<_> = written.chain([&*machine.config_dir, &*backups]).collect();
    folders.into_iter().for_each(sweep::abandoned);
    // A harness's lock is taken before the receipt knows of it.
    let recorded = receipt.files.values().filter_map(|record| record.lock.clone());
    let known = HARNESSES.iter().filter_map(|harness| harness.lock(machine));
    recorded.chain(known).for_each(|lock| locks::remove_ours(&lock));
}

pub fn drop_old_backups(machine: &Machine, receipt: &Receipt) {
    let originals: BTreeSet<_> =
        receipt.files.values().filter_map(|it| it.original.as_deref()).collect();
    let mut by_file = BTreeMap::<String, Vec<PathBuf>>::new();
    for path in children(&Receipt::backups(&machine.config_dir)) {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        // A backup's name is a digest of its text, a dash, and what it is a backup of.
        if let Some((_, file)) = name.split_once('-').filter(|_| !originals.contains(&*name)) {
            by_file.entry(file.into()).or_default().push(path);
        }
    }
    by_file.into_values().for_each(|backups| sweep::keep_newest(backups, KEPT_BACKUPS));
}
