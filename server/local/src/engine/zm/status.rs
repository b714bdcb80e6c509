//! `zm status`.

use std::collections::BTreeMap;

use bashkit::clap;

use super::relative;
use crate::Result;
use crate::store::files::{Change, Files, STAGED, changes};

#[derive(clap::Args)]
pub struct Args {
    /// A line for each file, as in git
    #[arg(short, long, alias = "porcelain")]
    short: bool,
    /// Changes nothing: each file that is not tracked is listed
    #[arg(short = 'u', long = "untracked-files", value_name = "MODE", value_parser = ["all"])]
    #[arg(num_args = 0..=1, default_missing_value = "all")]
    _untracked: Option<String>,
}

pub fn run(files: &Files, args: &Args) -> Result<Vec<String>> {
    let (staged, unstaged) = (files.changes_of(STAGED)?, unstaged(files)?);
    if args.short {
        return Ok(short(&staged, &unstaged));
    }
    let mut lines = Vec::new();
    for (heading, changes) in [("Staged:", staged), ("Not staged:", unstaged)] {
        lines.extend((!changes.is_empty()).then(|| heading.into()));
        lines.extend(changes.iter().map(|change| format!("  {} {}", change.verb(), change.path)));
    }
    if lines.is_empty() {
        lines.push("Nothing to commit.".into());
    }
    let unpushed = files.commits()?.iter().filter(|commit| !commit.pushed).count();
    lines.extend((unpushed > 0).then(|| format!("Commits not pushed: {unpushed}")));
    Ok(lines)
}

/// How the working files differ from the staged ones. A file that is not tracked counts as added.
pub fn unstaged(files: &Files) -> Result<Vec<Change>> {
    Ok(changes(&files.tree_at(STAGED)?, &files.working_tree()?))
}

/// The staged change, the unstaged one, and the path.
fn short(staged: &[Change], unstaged: &[Change]) -> Vec<String> {
    let (untracked, unstaged): (Vec<_>, Vec<_>) = unstaged.iter().partition(|it| it.old.is_none());
    let mut marks = BTreeMap::<_, [String; 2]>::new();
    for (column, changes) in [staged.iter().collect(), unstaged].into_iter().enumerate() {
        for change in changes {
            marks.entry(relative(&change.path)).or_default()[column] = change.letter();
        }
    }
    let tracked = marks.iter().map(|(path, [first, second])| format!("{first:1}{second:1} {path}"));
    tracked.chain(untracked.iter().map(|change| format!("?? {}", relative(&change.path)))).collect()
}
