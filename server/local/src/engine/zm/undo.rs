//! `zm undo` and `zm redo`.

use bashkit::clap;

use super::abridged;
use crate::store::files::{Direction, Files};
use crate::{Error, Result};

const LISTED_PATHS: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// How many steps
    #[arg(default_value_t = 1)]
    count: usize,
    /// Change nothing, and list the steps, the next one first
    #[arg(short, long, conflicts_with = "count")]
    list: bool,
}

pub fn run(files: &Files, direction: Direction, args: &Args) -> Result<Vec<String>> {
    if args.list {
        return list(files, direction);
    }
    let (verb, past) = match direction {
        Direction::Undo => ("undo", "Undid"),
        Direction::Redo => ("redo", "Redid"),
    };
    let (mut lines, mut taken) = (Vec::new(), 0);
    let mut steps = files.steps(direction)?.into_iter();
    while taken < args.count {
        let step = steps.next().ok_or_else(|| match taken {
            0 => Error::Invalid(format!("there is nothing to {verb}")),
            _ => Error::Invalid(format!(
                "nothing was changed: there are only {taken} steps to {verb}"
            )),
        })?;
        if let Some(changes) = files.take(&step)? {
            taken += 1;
            lines.push(format!("{past} {} (files changed: {})", step.tool, changes.len()));
            lines.extend(abridged(
                changes
                    .iter()
                    .map(|change| format!("  {} {}", change.verb(), change.path))
                    .collect(),
            ));
        }
    }
    Ok(lines)
}

fn list(files: &Files, direction: Direction) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for step in files.steps(direction)? {
        let mut paths = files.paths_of(&step)?;
        if paths.len() > LISTED_PATHS {
            let rest = paths.drain(LISTED_PATHS..).count();
            paths.push(format!("and {rest} more"));
        }
        lines.push(format!("{} {}: {}", lines.len() + 1, step.tool, paths.join(", ")));
    }
    Ok(lines)
}
