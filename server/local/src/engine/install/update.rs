//! Brings one folder to a version of an asset. It compares each file three ways: as it was
//! installed, as it is now, and as the new version has it.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::path;
use crate::store::{
    files::{Change, Files, SOURCE, is_within},
    installed::{Installed, RECORD},
    packages::Package,
};
use crate::{Error, Result};

/// Which of the user's files give way.
#[derive(Clone, Copy, PartialEq)]
pub enum Overwrite {
    Nothing,
    /// For a dependency: the user did not name it, so their edits to it stay.
    WhatWasNotInstalled,
    Everything,
}

/// Gives the files that stay as the user edited them.
pub fn bring(
    files: &Files,
    home: &str,
    package: &Package,
    overwrite: Overwrite,
) -> Result<Vec<String>> {
    let (old, new) = (Installed::in_folder(files, home)?, Installed::of(files, package)?);
    let is_own_source =
        package.world == files.world && home == format!("{SOURCE}/{}", package.path);
    let force = overwrite == Overwrite::Everything
        || (overwrite == Overwrite::WhatWasNotInstalled && old.is_none() && !is_own_source);
    if let Some(other) = old.as_ref().filter(|old| old.guid != package.guid && !force) {
        let cause = format!("{home} holds another asset, {}", other.guid);
        return Err(refusal(&cause, home, package));
    }
    let mut before =
        old.map_or_else(|| take_inner_records(files, home, package), |old| Ok(old.files))?;
    // Whoever has deleted all of an asset's files and installs it again wants them back.
    if before.keys().all(|name| matches!(files.blob(&format!("{home}/{name}")), Ok(None))) {
        before.clear();
    }
    let kept = merge(files, (home, package), &before, &new.files, force)?;
    if !is_own_source {
        new.save(files, home)?;
    }
    Ok(kept)
}

/// Up to version 4 of the database, a library had no record of its own, but one for each asset.
fn take_inner_records(
    files: &Files,
    home: &str,
    package: &Package,
) -> Result<BTreeMap<String, String>> {
    let mut hashes = BTreeMap::new();
    let is_mounted =
        package.is_library() && files.stat(home)?.is_some_and(|entry| entry.is_folder());
    for inner in if is_mounted { files.children(home)? } else { Vec::new() } {
        if let Some(record) = Installed::in_folder(files, &inner.path)? {
            hashes.extend(
                record
                    .files
                    .into_iter()
                    .map(|(file, hash)| (format!("{}/{file}", inner.name()), hash)),
            );
            files.remove(&format!("{}/{RECORD}", inner.path), false)?;
        }
    }
    Ok(hashes)
}

fn merge(
    files: &Files,
    (home, package): (&str, &Package),
    old_hashes: &BTreeMap<String, String>,
    new_hashes: &BTreeMap<String, String>,
    force: bool,
) -> Result<Vec<String>> {
    let (mut changes, mut kept) = (Vec::new(), Vec::new());
    for name in old_hashes.keys().chain(new_hashes.keys()).collect::<BTreeSet<_>>() {
        let path = path::resolve(home, name)?;
        let (old, new) = (old_hashes.get(name), new_hashes.get(name));
        let now = files.hash(&path)?;
        // The record can be edited, so a name in it may lead out of the folder.
        if now.as_ref() == new || !is_within(&path, home) {
            continue;
        }
        if now.as_ref() == old || force {
            changes.push(Change { path, old: None, new: package.files.get(name).copied() });
        } else if old == new {
            kept.push(name.clone());
        } else if old.is_some() {
            return Err(refusal(
                &format!("you changed {path}, and so did the new version"),
                home,
                package,
            ));
        } else {
            return Err(refusal(&format!("{path} exists with other content"), home, package));
        }
    }
    files.apply(&changes)?;
    Ok(kept)
}

fn refusal(cause: &str, home: &str, Package { guid, commit, .. }: &Package) -> Error {
    let (elsewhere, call) = match path::library_of(home).filter(|library| *library == home) {
        Some(_) => ("under another name, with as", format!("installLibrary({{world = {guid:?}")),
        None => ("elsewhere, with at", format!("installAsset({{guid = {guid:?}")),
    };
    Error::Invalid(format!(
        "nothing was installed: {cause}. Move {home} aside, install it {elsewhere}, or replace it \
         first with world.{call}, commit = {commit:?}, overwrite = true}})"
    ))
}
