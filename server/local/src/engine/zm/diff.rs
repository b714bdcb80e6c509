//! `zm diff`.

use bashkit::clap;

use super::Printed;
use super::patch::Format;
use super::revision::{History, Operands};
use crate::store::files::{Files, STAGED, changes};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    /// Compare the staged files, and not the working ones
    #[arg(long, alias = "cached")]
    staged: bool,
    /// Exit with 1 if anything differs
    #[arg(long)]
    exit_code: bool,
    /// The same, and print nothing
    #[arg(long)]
    quiet: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    operands: Operands,
}

pub fn run(files: &Files, cwd: &str, args: &Args) -> Result<Printed> {
    let history = History::of(files)?;
    let (named, scope) = history.split(cwd, &args.operands)?;
    let staged = files.tree_at(STAGED)?;
    let tracked = || -> Result<_> {
        let mut working = files.working_tree()?;
        working.retain(|path, _| staged.contains_key(path));
        Ok(working)
    };
    let found = match (named.ages.as_slice(), args.staged) {
        ([], false) => changes(&staged, &tracked()?),
        ([], true) => files.changes_of(STAGED)?,
        (&[old], false) => changes(&history.tree(old)?, &tracked()?),
        (&[old], true) => changes(&history.tree(old)?, &staged),
        (&[old, new], false) => changes(&history.tree(old)?, &history.tree(new)?),
        _ => return Err(Error::Invalid("name two commits at most, or one with --staged".into())),
    };
    let found = scope.narrow(found);
    let lines = if args.quiet { Vec::new() } else { args.format.print(files, &found)? };
    let status = ((args.exit_code || args.quiet) && !found.is_empty()).into();
    Ok(Printed { status, ..lines.into() })
}
