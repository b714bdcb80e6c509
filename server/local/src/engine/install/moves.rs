//! Who would be affected where an install changes the version of what is installed already.

use std::collections::{BTreeMap, BTreeSet};

use super::plan::{Library, Placed};
use crate::engine::modules::Modules;
use crate::engine::{path, syntax};
use crate::store::blobs;
use crate::store::files::{Files, ancestors, is_within};
use crate::store::installed::{self, Installed};
use crate::{Error, Result};

/// Refuses a plan that would move a dependency that others use, and says from what to what.
pub fn check(files: &Files, library: Library, plan: &[Placed]) -> Result<()> {
    let mut moved = Vec::new();
    for placed in plan {
        let old = Installed::in_folder(files, &placed.folder)?
            .filter(|old| old.guid == placed.package.guid);
        let new = Installed::of(files, &placed.package)?;
        moved.extend(old.filter(|old| old.files != new.files).map(|old| (placed, old.commit)));
    }
    if moved.is_empty() {
        return Ok(());
    }
    let installed = installed::all(files)?;
    let (mut lines, mut moves_library) = (Vec::new(), false);
    for (placed @ Placed { folder, package }, from) in moved {
        let (updated, mut users): (Vec<_>, Vec<_>) = dependents(library, &installed, placed)?
            .into_iter()
            .partition(|user| plan.iter().any(|placed| placed.folder == *user));
        // The user has asked for the first one by name, and so for what that does to their own code.
        if *folder != plan[0].folder {
            users.extend(own_users(files, &installed, folder)?);
            if users.is_empty() && updated.is_empty() {
                users.push("this world, which has installed it".into());
            }
        }
        if !users.is_empty() {
            moves_library |= package.is_library();
            lines.push(format!(
                "{folder} from {from} to {}, for {}",
                package.commit,
                users.join(", ")
            ));
        }
    }
    if lines.is_empty() {
        return Ok(());
    }
    let other_way = if moves_library {
        ""
    } else {
        ". To have both versions, install it in another folder, with at"
    };
    Err(Error::Invalid(format!(
        "nothing was installed: it would move {}. To go ahead, set move_dependencies to true, and \
         then test those{other_way}",
        lines.join("; and ")
    )))
}

/// The folders of the installed assets that were built with another version of `moved`.
fn dependents(
    library: Library,
    installed: &BTreeMap<String, Installed>,
    moved: &Placed,
) -> Result<Vec<String>> {
    let mut dependents = Vec::new();
    for (folder, record) in
        installed.iter().filter(|(folder, _)| path::library_of(folder).is_none())
    {
        let Some(user) = library.source_of(record, folder)? else { continue };
        for pin in user.package.pins.iter().filter(|pin| pin.guid == moved.package.guid) {
            let is_satisfied = || {
                library
                    .pinned(pin, &user.package)
                    .is_ok_and(|pinned| pinned.files == moved.package.files)
            };
            if user.folder_of(pin)? == moved.folder && !is_satisfied() {
                dependents.push(folder.clone());
            }
        }
    }
    Ok(dependents)
}

/// The world's own files that require something in `folder`.
fn own_users(
    files: &Files,
    installed: &BTreeMap<String, Installed>,
    folder: &str,
) -> Result<BTreeSet<String>> {
    let (tree, mut users) = (files.working_tree()?, BTreeSet::new());
    let modules = Modules { files, tree: Some(&tree) };
    let is_own = |path: &str| !ancestors(path).any(|above| installed.contains_key(above));
    for (path, blob) in tree.iter().filter(|(path, _)| syntax::is_luau(path) && is_own(path)) {
        let source = blobs::content(files.db, *blob)?;
        let leads_there = |(_, required): &(usize, &str)| {
            modules.resolve(required, path).is_ok_and(|module| is_within(&module.path, folder))
        };
        if syntax::requires(&String::from_utf8_lossy(&source)).iter().any(leads_there) {
            users.insert(path.clone());
        }
    }
    Ok(users)
}
