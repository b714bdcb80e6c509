//! `zm add` and `zm commit`.

use bashkit::clap;

use super::{Scope, status::unstaged};
use crate::store::files::{Change, Files, STAGED, ancestors};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct AddArgs {
    #[arg(required_unless_present = "all")]
    paths: Vec<String>,
    /// Stage all of /source, unless paths are given
    #[arg(short = 'A', long)]
    all: bool,
}

#[derive(clap::Args)]
pub struct CommitArgs {
    /// Several are joined as paragraphs
    #[arg(short, long, required = true, allow_hyphen_values = true)]
    message: Vec<String>,
    /// First stage the changes to files that are already tracked
    #[arg(short, long)]
    all: bool,
}

pub fn add(files: &Files, cwd: &str, args: &AddArgs) -> Result<Vec<String>> {
    let scope = Scope::of(cwd, &args.paths)?;
    let changes = scope.narrow(unstaged(files)?);
    for place in &scope.places {
        let is_changed = changes.iter().any(|change| place.covers(&change.path));
        if !is_changed && !files.working_tree()?.keys().any(|path| place.covers(path)) {
            files.entry(&place.path)?;
        }
    }
    stage(files, &changes).map(|()| Vec::new())
}

pub fn stage(files: &Files, changes: &[Change]) -> Result<()> {
    let staged = files.tree_at(STAGED)?;
    for Change { path, new, .. } in changes {
        // A file may have become a folder, and no commit can have both.
        for former_file in ancestors(path).filter(|it| new.is_some() && staged.contains_key(*it)) {
            files.stage(former_file, None)?;
        }
        files.stage(path, *new)?;
    }
    Ok(())
}

pub fn commit(files: &Files, args: &CommitArgs) -> Result<Vec<String>> {
    if args.all {
        let mut changes = unstaged(files)?;
        changes.retain(|change| change.old.is_some());
        stage(files, &changes)?;
    }
    commit_staged(files, &args.message.join("\n\n"))
}

pub fn commit_staged(files: &Files, message: &str) -> Result<Vec<String>> {
    let changed = files.changes_of(STAGED)?.len();
    if changed == 0 {
        return Err(Error::Invalid("nothing is staged; change a file, then run zm add .".into()));
    }
    let id = files.commit(message)?;
    Ok(vec![format!("[{id}] {} (files changed: {changed})", subject(message))])
}

pub fn subject(message: &str) -> &str {
    message.lines().next().unwrap_or_default()
}
