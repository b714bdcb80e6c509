//! New files that cannot be put where they are to go, since another name is in the way.

use std::collections::{HashMap, HashSet};

use super::{Plan, Transfer};
use crate::sync::listing::FolderListing;
use crate::sync::{Exclusion, Side, SyncOptions, names, prefixes};

pub(super) fn settle(plan: &mut Plan, folder: &FolderListing, options: SyncOptions) {
    between_files_and_folders(plan, options);
    between_spellings(plan, folder);
}

/// A name that is a new file on one side and a new folder on the other is a conflict.
fn between_files_and_folders(plan: &mut Plan, options: SyncOptions) {
    let new_files = plan.transfers.iter().filter(|transfer| transfer.old.is_none());
    let new_files: HashSet<&str> = new_files.map(|transfer| &*transfer.path).collect();
    let mut clashing = HashSet::new();
    for path in &new_files {
        for file in prefixes(path).filter(|start| start != path && new_files.contains(start)) {
            clashing.extend([file.to_owned(), path.to_string()]);
        }
    }
    plan.transfers.retain_mut(|transfer| {
        if !clashing.contains(&transfer.path) {
            return true;
        }
        match options.prefer {
            None => plan.conflicts.push(transfer.path.clone()),
            Some(winner) if transfer.to == winner => {
                (transfer.to, transfer.old) = (winner.other(), transfer.new.take());
                transfer.is_by_preference = true;
            }
            Some(_) => {}
        }
        options.prefer.is_some()
    });
}

/// The folder cannot have two names that differ only in their Unicode form or, on some disks, in case.
fn between_spellings(plan: &mut Plan, folder: &FolderListing) {
    let key = |path: &str| {
        if folder.ignores_case { names::folded(path) } else { names::composed(path).into() }
    };
    let arrives = |transfer: &Transfer| transfer.to == Side::Folder && transfer.old.is_none();
    let may_clash = |transfer: &Transfer| {
        arrives(transfer) && (folder.ignores_case || !transfer.path.is_ascii())
    };
    if !plan.transfers.iter().any(may_clash) {
        return;
    }
    let deleted = plan
        .transfers
        .iter()
        .filter(|transfer| transfer.to == Side::Folder && transfer.new.is_none());
    let deleted: HashSet<_> = deleted.map(|transfer| &transfer.path).collect();
    let staying = folder.files.keys().filter(|path| !deleted.contains(path));
    let mut taken: HashMap<_, _> = staying
        .flat_map(|path| prefixes(path))
        .map(|start| (key(start), start.to_owned()))
        .collect();
    plan.transfers.retain(|transfer| {
        let twin = prefixes(&transfer.path).filter(|_| arrives(transfer)).find_map(|start| {
            let first = taken.entry(key(start)).or_insert_with(|| start.into());
            (first != start).then(|| first.clone())
        });
        let Some(twin) = twin else { return true };
        let reason = format!("on this disk its name is the same as {twin}; rename one of them");
        plan.left_out.insert(transfer.path.clone(), Exclusion::Failed(reason));
        false
    });
}
