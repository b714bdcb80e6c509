//! The files that are reached through a link which does not travel. `CLAUDE.md`, a git hook or
//! `.env` may be a link to an ordinary file, which is then as much that file as the link is.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;
use zeromind_common::{
    files::{children, real_path},
    secrets::{self, Reason},
};

use super::git::Checkout;
use super::listing::LinkTarget;
use super::names;

/// Of a folder that is left out. A cache may be vast.
const MAX_ENTRIES_OF_A_FOLDER: usize = 2000;

/// `left_out` are the entries of the folder that were skipped. The paths start at `root`.
pub(super) fn targets(
    root: &Path,
    checkout: &Checkout,
    left_out: Vec<PathBuf>,
) -> BTreeMap<String, LinkTarget> {
    let outer = checkout.outer_folders().into_iter().flat_map(children);
    let hooks =
        checkout.git_folder().map(|folder| children(&folder.join("hooks"))).unwrap_or_default();
    let mut targets = BTreeMap::new();
    let inside = left_out.into_iter().map(|start| (start, true));
    for (start, is_inside) in inside.chain(outer.chain(hooks).map(|start| (start, false))) {
        let name = start.file_name().unwrap_or_default().to_string_lossy();
        // Outside the folder, only hidden folders hold settings that concern it.
        let may_hold_settings =
            (is_inside || name.starts_with('.')) && ![".git", "node_modules"].contains(&&*name);
        let depth = if may_hold_settings { usize::MAX } else { 0 };
        let entries = WalkDir::new(&start).follow_root_links(false).max_depth(depth).into_iter();
        for link in
            entries.flatten().take(MAX_ENTRIES_OF_A_FOLDER).filter(|entry| entry.path_is_symlink())
        {
            // A build's links to its sources are no settings.
            let own_name = link.file_name().to_string_lossy();
            let is_telling = secrets::in_found_name(&own_name).is_some()
                || names::is_loaded(&names::folded(&own_name), false);
            if link.depth() > 0 && !name.starts_with('.') && !is_telling {
                continue;
            }
            let Some(path) = real_path(link.path()).ok().and_then(|real| relative(root, &real))
            else {
                continue;
            };
            let own_parts = link.path().iter().rev().take(link.depth() + 1);
            let is_secret = own_parts.into_iter().any(|part| {
                secrets::in_found_name(&part.to_string_lossy()) == Some(Reason::Credentials)
            });
            let link = link.path().strip_prefix(root).unwrap_or(link.path()).display().to_string();
            if !path.is_empty() && (is_secret || !targets.contains_key(&path)) {
                targets.insert(path, LinkTarget { link, is_secret });
            }
        }
    }
    targets
}

/// A path inside the folder, as a world spells it.
pub(super) fn relative(root: &Path, file: &Path) -> Option<String> {
    let parts = file.strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy());
    Some(names::composed(&parts.collect::<Vec<_>>().join("/")).into())
}
