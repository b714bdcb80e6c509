//! Clears up after a sync that was killed in the middle of a swap.

use std::{io, path::Path};

use zeromind_common::files;

use super::content::is_version;
use super::copies::Copies;
use super::listing::Base;
use super::scan::Scan;
use super::swap::{ASIDE_EXTENSION, rename_if_free, spare_of};

/// A leftover may be the only place that has a user's version.
pub(super) fn recover(root: &Path, scan: &Scan, base: &Base, copies: &Copies) -> io::Result<()> {
    for (path, synced) in base {
        let Some((_, new)) = synced.underway else { continue };
        let file = scan.file_at(root, path);
        let spare = spare_of(&file, path);
        let aside = spare.with_extension(ASIDE_EXTENSION);
        if aside.exists() && !rename_if_free(&aside, &file)? {
            copies.take(&aside, path, false)?;
        }
        let is_only_a_download = || new.is_some_and(|new| is_version(&spare, new));
        if spare.exists() && !is_only_a_download() {
            copies.take(&spare, path, false)?;
        }
        files::remove(&spare)?;
    }
    let mut unknown = scan.leftovers.iter().filter(|leftover| leftover.exists());
    unknown.try_for_each(|leftover| {
        copies.take(leftover, &leftover.file_name().unwrap_or_default().to_string_lossy(), false)
    })
}
