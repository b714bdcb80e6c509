//! `zm restore`.

use bashkit::clap;

use super::{Scope, revision::History, stage::stage};
use crate::Result;
use crate::store::files::{Files, STAGED, changes};

#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true)]
    paths: Vec<String>,
    /// The commit to take the files from
    #[arg(short, long, value_name = "COMMIT")]
    source: Option<String>,
    /// Restore the staged files, from HEAD by default
    #[arg(short = 'S', long)]
    staged: bool,
    /// Restore the working files, as happens without --staged
    #[arg(short = 'W', long)]
    worktree: bool,
}

pub fn run(files: &Files, cwd: &str, args: &Args) -> Result<Vec<String>> {
    let (history, staged) = (History::of(files)?, files.tree_at(STAGED)?);
    let source = match &args.source {
        Some(commit) => history.tree(history.age(commit)?)?,
        None if args.staged => history.tree(0)?,
        None => staged.clone(),
    };
    let scope = Scope::of(cwd, &args.paths)?;
    scope.require(source.keys().chain(staged.keys()))?;
    if args.worktree || !args.staged {
        let mut needed = scope.narrow(changes(&files.working_tree()?, &source));
        // A file that was never tracked stays.
        needed.retain(|change| change.new.is_some() || staged.contains_key(&change.path));
        files.apply(&needed)?;
    }
    if args.staged {
        stage(files, &scope.narrow(changes(&staged, &source)))?;
    }
    Ok(Vec::new())
}
