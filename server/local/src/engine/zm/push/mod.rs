//! `zm push`: publishes the last commit, if all of it will load.

mod folders;
mod needs;

use std::collections::{BTreeMap, BTreeSet};

use bashkit::clap;
use zeromind_common::{layout::name_and_type, secrets, shell::for_sh};

use self::needs::Needs;
use super::{abridged, relative};
use crate::engine::install::Library;
use crate::engine::manifest::{Draft, MANIFEST};
use crate::engine::{path, syntax};
use crate::store::assets::{self, Known, NewAsset};
use crate::store::blobs;
use crate::store::files::{Files, SOURCE, Tree, ancestors, name, parent};
use crate::store::installed::{self, Installed, RECORD};
use crate::store::packages::LooseFiles;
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

/// What a push has to say.
#[derive(Default)]
struct Remarks {
    notes: BTreeSet<String>,
    /// Any of these stops it.
    problems: Vec<String>,
    /// The notes on keys that a manifest should not have. A misspelt one may be the cause of a problem.
    unused_keys: Vec<String>,
}

impl Remarks {
    fn stop_at_problems(&mut self) -> Result<()> {
        if self.problems.is_empty() {
            return Ok(());
        }
        self.problems.append(&mut self.unused_keys);
        let list = abridged(self.problems.iter().map(|problem| format!("  {problem}")).collect());
        Err(Error::Invalid(format!(
            "nothing was pushed; fix these and commit:\n{}",
            list.join("\n")
        )))
    }
}

pub fn run(files: &Files, user: &str) -> Result<Vec<String>> {
    let head = files.commits()?.into_iter().next().ok_or_else(|| {
        Error::Invalid("nothing is committed; run zm add . and zm commit -m MESSAGE".into())
    })?;
    let (committed, known) = (files.tree_at(head.number)?, assets::known(files.db, files.world)?);
    let mut remarks = Remarks::default();
    let installed = installed_folders(files, &committed, &known, &mut remarks)?;
    let (own, left_out) = own_files(files, &committed, &installed, &mut remarks)?;
    // A file that cannot be read would make all that needs it look broken too.
    remarks.stop_at_problems()?;
    let mut drafts = Vec::new();
    for folder in folders::assets_in(&own, &known, &mut remarks.notes) {
        match Draft::of(files, folder) {
            Ok(draft) => drafts.push(draft),
            Err(Error::Invalid(problem)) => remarks.problems.push(problem),
            Err(other) => return Err(other),
        }
    }
    drafts.iter().for_each(|draft| remark_on(draft, &mut remarks));
    remarks.stop_at_problems()?;
    let needs = Needs::new(files, Library { db: files.db, user }, &own, &committed, installed)?;
    let (pushed, pins) = needs.settle(&drafts, &own, &mut remarks.problems)?;
    remarks.stop_at_problems()?;

    let loose = LooseFiles { commit_number: head.number, left_out, pins };
    let changed = assets::publish(files.db, files.world, (&head.id, Some(&loose)), &pushed)?;
    files.mark_pushed()?;
    let mut lines = remarks.unused_keys;
    lines.extend(remarks.notes);
    lines.extend(changed.iter().map(|asset| format!("published {} {}", asset.path, asset.guid)));
    let guids: BTreeSet<_> = pushed.iter().map(|asset| &asset.guid).collect();
    let withdrawn = known.values().filter(|old| old.is_published && !guids.contains(&old.guid));
    lines.extend(withdrawn.map(|old| format!("withdrew {} {}", old.path, old.guid)));
    lines.push(format!("pushed {} (assets: {})", head.id, pushed.len()));
    Ok(lines)
}

fn remark_on(draft: &Draft, remarks: &mut Remarks) {
    let NewAsset { path, name: asset_name, kind, .. } = &draft.asset;
    let ignored = draft.unused_keys.iter();
    remarks.unused_keys.extend(
        ignored.map(|key| format!("ignored the key {key:?} in {SOURCE}/{path}/{MANIFEST}")),
    );
    if name_and_type(name(path)) != Some((asset_name, kind)) {
        let [old, new] = [path.clone(), format!("{path}.{kind}")].map(|folder| for_sh(&folder));
        remarks.notes.insert(format!("on Zero, {SOURCE}/{path} is a plain folder; rename it with mv {old} {new}, which keeps its guid"));
    }
}

/// The folders that are installed assets or libraries. A record counts even if it was never added.
fn installed_folders(
    files: &Files,
    committed: &Tree,
    known: &BTreeMap<String, Known>,
    remarks: &mut Remarks,
) -> Result<BTreeMap<String, Installed>> {
    let mut folders = BTreeMap::new();
    for (path, blob) in committed.iter().filter(|(path, _)| installed::is_record(path)) {
        folders.insert(parent(path).to_owned(), Installed::read(files, path, *blob)?);
    }
    for (folder, record) in installed::all(files)? {
        folders.entry(folder).or_insert(record);
    }
    folders.retain(|folder, _| {
        folder != SOURCE && path::library_of(folder).is_none_or(|library| library == folder)
    });
    let is_committed =
        |folder: &str| committed.range(format!("{folder}/")..format!("{folder}0")).next().is_some();
    for (folder, asset) in folders.iter().filter(|(folder, _)| is_committed(folder)) {
        if known.get(relative(folder)).is_some_and(|own| own.is_published) {
            remarks.problems.push(format!(
                "{folder} holds the installed asset {}, and this world publishes its own under that \
                 name; move the folder, or delete its {RECORD} to publish it as yours",
                asset.guid
            ));
        }
        let advice = format!(
            ", so your edits to it are not published; to make it yours, delete its {RECORD}"
        );
        let advice = if asset.edited(files, folder)?.is_empty() { "" } else { &advice };
        remarks.notes.insert(format!("skipped {folder}: installed{advice}"));
    }
    Ok(folders)
}

/// The committed files that are the world's own work and may leave it, and the places of the others.
fn own_files(
    files: &Files,
    committed: &Tree,
    installed: &BTreeMap<String, Installed>,
    remarks: &mut Remarks,
) -> Result<(Tree, BTreeSet<String>)> {
    let (mut own, mut left_out) = (Tree::new(), BTreeSet::new());
    for (path, blob) in committed {
        let asset = ancestors(path).find(|folder| installed.contains_key(*folder));
        if let Some(folder) = path::library_of(path).or(asset) {
            if left_out.insert(folder.to_owned()) && asset.is_none() {
                remarks.notes.insert(format!("skipped {folder}: it is a library"));
            }
            continue;
        }
        let content = blobs::content(files.db, *blob)?;
        if let Some((place, reason)) = secrets::in_world_file(path, &content) {
            remarks.notes.insert(format!("skipped {place}: {reason}"));
            left_out.insert(place.to_string());
            continue;
        }
        let error = syntax::check(path, &content);
        remarks
            .problems
            .extend(error.map(|error| format!("{path}:{}: {}", error.line, error.message)));
        own.insert(path.clone(), *blob);
    }
    Ok((own, left_out))
}
