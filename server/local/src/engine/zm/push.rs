//! `zm push`: which committed files become assets.

use std::collections::{BTreeMap, BTreeSet};

use bashkit::clap;
use zeromind_common::secrets;

use super::needs::Needs;
use super::{abridged, relative};
use crate::engine::manifest::{Draft, MANIFEST};
use crate::store::files::{Files, SOURCE, Tree, ancestors, parent};
use crate::store::installed::{self, Installed, RECORD};
use crate::store::{assets, blobs};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "REMOTE", value_parser = ["origin"])]
    _remote: Option<String>,
    #[arg(value_name = "BRANCH", value_parser = ["main", "HEAD"])]
    _branch: Option<String>,
    /// Changes nothing: there is one remote, with one branch
    #[arg(short = 'u', long = "set-upstream")]
    _upstream: bool,
}

pub fn run(files: &Files, user: &str) -> Result<Vec<String>> {
    let head = files.commits()?.into_iter().next().ok_or_else(|| {
        Error::Invalid("nothing is committed; run zm add . and zm commit -m MESSAGE".into())
    })?;
    let committed = files.tree_at(head.number)?;
    let installed = installed_folders(files, &committed)?;
    let mut notes = BTreeSet::new();
    let mut problems = Vec::new();

    let mut before = assets::published(files.db, files.world)?;
    for (folder, asset) in &installed {
        if before.contains_key(relative(folder)) {
            problems.push(format!(
                "{folder} holds the installed asset {}, and this world publishes its own under that \
                 name; move the folder, or delete its {RECORD} to publish it as yours",
                asset.guid
            ));
        }
        let is_edited = !asset.edited(files, folder)?.is_empty();
        let advice = format!(
            ", so your edits to it are not published; to make it yours, delete its {RECORD}"
        );
        notes
            .insert(format!("skipped {folder}: installed{}", if is_edited { &advice } else { "" }));
    }

    let mut drafts = Vec::new();
    for (name, tree) in own_folders(files, &committed, &installed, &mut notes)? {
        match Draft::of(files, &name, tree) {
            Ok(draft) => drafts.push(draft),
            Err(Error::Invalid(problem)) => problems.push(problem),
            Err(other) => return Err(other),
        }
    }
    // A manifest that cannot be read would make all that needs its asset look broken too.
    refuse_if_any(problems)?;
    let (mut own, mut problems) = (Vec::new(), Vec::new());
    let needs = Needs::new(files, user, &drafts, &installed);
    for draft in &drafts {
        let earlier_problems = problems.len();
        own.push(needs.check(draft, &mut problems)?);
        let ignored = draft.unused_keys.iter().map(|key| {
            format!("ignored the key {key:?} in {SOURCE}/{}/{MANIFEST}", draft.asset.name)
        });
        // A misspelt key may be the cause of this asset's problem.
        if problems.len() > earlier_problems {
            problems.extend(ignored)
        } else {
            notes.extend(ignored)
        }
    }
    refuse_if_any(problems)?;

    let changed = assets::publish(files.db, files.world, &head.id, &own)?;
    files.mark_pushed()?;
    let mut lines = Vec::from_iter(notes);
    lines.extend(changed.iter().map(|asset| format!("published {} {}", asset.name, asset.guid)));
    for asset in &own {
        before.remove(&asset.name);
    }
    let withdrawn: BTreeMap<_, _> = before.into_iter().collect();
    lines.extend(withdrawn.iter().map(|(name, guid)| format!("withdrew {name} {guid}")));
    lines.push(format!("pushed {} (assets: {})", head.id, own.len()));
    Ok(lines)
}

fn refuse_if_any(problems: Vec<String>) -> Result<()> {
    if problems.is_empty() {
        return Ok(());
    }
    let list = abridged(problems.into_iter().map(|problem| format!("  {problem}")).collect());
    Err(Error::Invalid(format!("nothing was pushed; fix these and commit:\n{}", list.join("\n"))))
}

/// The committed folders that are installed assets. Their record counts even if it was never added.
fn installed_folders(files: &Files, committed: &Tree) -> Result<BTreeMap<String, Installed>> {
    let working = files.working_tree()?;
    let mut folders = BTreeMap::new();
    for (path, blob) in committed.iter().chain(&working).filter(|(it, _)| installed::is_record(it))
    {
        let (folder, inside) = (parent(path), format!("{}/", parent(path)));
        let next = committed.range(inside.clone()..).next();
        if folder != SOURCE && next.is_some_and(|(path, _)| path.starts_with(&inside)) {
            folders.insert(folder.into(), Installed::read(files, path, *blob)?);
        }
    }
    Ok(folders)
}

/// The files to publish, by the folder's name. What stays behind is told in `notes`.
fn own_folders(
    files: &Files,
    committed: &Tree,
    installed: &BTreeMap<String, Installed>,
    notes: &mut BTreeSet<String>,
) -> Result<BTreeMap<String, Tree>> {
    let mut folders = BTreeMap::<String, Tree>::new();
    for (path, blob) in committed {
        if ancestors(path).any(|folder| installed.contains_key(folder)) {
            continue;
        }
        let Some((folder, file)) = relative(path).split_once('/') else {
            notes.insert(format!("skipped {path}: only folders are published"));
            continue;
        };
        match secrets::in_world_file(path, &blobs::content(files.db, *blob)?) {
            Some((path, reason)) => _ = notes.insert(format!("skipped {path}: {reason}")),
            None => _ = folders.entry(folder.into()).or_default().insert(file.into(), *blob),
        }
    }
    Ok(folders)
}
