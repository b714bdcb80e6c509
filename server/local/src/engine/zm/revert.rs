//! `zm revert`. Unlike git it leaves no conflict to resolve: it does all of the work or none.

use bashkit::clap;

use super::patch::text;
use super::revision::History;
use super::stage::{commit_staged, stage, subject};
use crate::store::blobs::{self, Blob};
use crate::store::files::{Change, Files, STAGED};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "COMMIT", required = true)]
    commits: Vec<String>,
    /// Change and stage the files, and make no commit
    #[arg(short, long)]
    no_commit: bool,
    /// Changes nothing: no editor is opened
    #[arg(long = "no-edit")]
    _no_edit: bool,
}

pub fn run(files: &Files, args: &Args) -> Result<Vec<String>> {
    let refuse = |why: String| Error::Invalid(format!("nothing was reverted: {why}"));
    if !args.no_commit && !files.changes_of(STAGED)?.is_empty() {
        return Err(refuse("changes are staged; commit them, or run zm restore --staged .".into()));
    }
    let (history, mut lines) = (History::of(files)?, Vec::new());
    for name in &args.commits {
        let age = history.age(name)?;
        let (commit, staged, mut inverse) =
            (&history.commits[age], files.tree_at(STAGED)?, Vec::new());
        for change in history.changes(age)? {
            let (path, now) = (&change.path, staged.get(&change.path).copied());
            if files.blob(path)? != now {
                let remedy = "commit them, or drop them with zm restore";
                return Err(refuse(format!("{path} has changes that are not staged; {remedy}")));
            }
            let new = without(files, &change, now)?.map_err(|Conflict| {
                refuse(format!(
                    "a later commit changed the same part of {path}; edit it by hand, or take the \
                     whole older file with zm restore --source {}~ {path}",
                    commit.id
                ))
            })?;
            inverse.extend((new != now).then_some(Change { path: change.path, old: now, new }));
        }
        if inverse.is_empty() {
            return Err(refuse(format!("the changes of {} are already gone", commit.id)));
        }
        files.apply(&inverse)?;
        stage(files, &inverse)?;
        if !args.no_commit {
            let (subject, id) = (subject(&commit.message), &commit.id);
            lines.extend(commit_staged(
                files,
                &format!("Revert \"{subject}\"\n\nThis reverts commit {id}."),
            )?);
        }
    }
    Ok(lines)
}

struct Conflict;

/// The file that is `now`, with `change` taken out of it.
fn without(
    files: &Files,
    change: &Change,
    now: Option<Blob>,
) -> Result<Result<Option<Blob>, Conflict>> {
    if now == change.new || now == change.old {
        return Ok(Ok(change.old));
    }
    let text_of = |blob: Option<Blob>| blob.map_or(Ok(None), |_| text(files.db, blob));
    let (Some(after), Some(now), Some(before)) =
        (text_of(change.new)?, text_of(now)?, text_of(change.old)?)
    else {
        return Ok(Err(Conflict));
    };
    match diffy::merge(&after, &now, &before) {
        Ok(merged) => Ok(Ok(Some(blobs::store(files.db, merged.as_bytes())?))),
        Err(_) => Ok(Err(Conflict)),
    }
}
