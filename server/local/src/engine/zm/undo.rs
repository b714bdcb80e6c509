//! `zm undo`, `zm redo` and `zm gc`.

use bashkit::clap;

use super::abridged;
use crate::store::files::{Direction, Files, Step};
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
    /// Take any caller's steps, and not only your own
    #[arg(long)]
    any: bool,
    /// Go on even where a file has been changed since. The opposite command brings that change back
    #[arg(short, long)]
    force: bool,
}

pub fn run(files: &Files, direction: Direction, args: &Args) -> Result<Vec<String>> {
    let (steps, others): (Vec<_>, Vec<_>) =
        files.steps(direction)?.into_iter().partition(|step| step.is_own || args.any);
    if args.list {
        return list(files, steps);
    }
    let (verb, past) = match direction {
        Direction::Undo => ("undo", "Undid"),
        Direction::Redo => ("redo", "Redid"),
    };
    let hint = match others.len() {
        0 => String::new(),
        count => {
            format!(" of your own; zm {verb} --any --list shows other callers' steps ({count})")
        }
    };
    let (mut lines, mut taken, mut steps) = (Vec::new(), 0, steps.into_iter());
    while taken < args.count {
        let step = steps.next().ok_or_else(|| match taken {
            0 => Error::Invalid(format!("there is nothing to {verb}{hint}")),
            _ => Error::Invalid(format!(
                "nothing was changed: there are only {taken} steps to {verb}{hint}"
            )),
        })?;
        let swaps = files.swaps_of(&step)?;
        let later_work = swaps.later_work();
        if !later_work.is_empty() && !args.force {
            let paths = listed(later_work.into_iter().map(Into::into).collect());
            return Err(Error::Invalid(format!(
                "nothing was changed: there is later work in {paths}; zm {verb} --force takes that away too"
            )));
        }
        if let Some(changes) = files.take(swaps)? {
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

pub fn forget_all(files: &Files) -> Result<Vec<String>> {
    Ok(vec![format!("Forgot the undo steps ({}).", files.forget_steps()?)])
}

fn list(files: &Files, steps: Vec<Step>) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for step in steps {
        let whose = if step.is_own { "" } else { " (another caller's)" };
        let paths = listed(files.paths_of(&step)?);
        lines.push(format!("{} {}{whose}: {paths}", lines.len() + 1, step.tool));
    }
    Ok(lines)
}

fn listed(mut paths: Vec<String>) -> String {
    if paths.len() > LISTED_PATHS {
        let rest = paths.drain(LISTED_PATHS..).count();
        paths.push(format!("and {rest} more"));
    }
    paths.join(", ")
}
