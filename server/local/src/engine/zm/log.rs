//! `zm log` and `zm show`.

use bashkit::clap;

use super::patch::Format;
use super::revision::{History, Operands};
use super::{Printed, stage::subject};
use crate::engine::path;
use crate::store::blobs;
use crate::store::files::{Commit, Files, SOURCE, STAGED};
use crate::{Error, Result};

#[derive(clap::Args)]
pub struct LogArgs {
    /// At most this many commits; -2 is the same as -n 2
    #[arg(short = 'n', long, value_name = "N")]
    max_count: Option<usize>,
    /// Oldest first
    #[arg(long)]
    reverse: bool,
    /// Changes nothing: each commit takes one line
    #[arg(long = "oneline")]
    _oneline: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    operands: Operands,
}

#[derive(clap::Args)]
pub struct ShowArgs {
    /// Show the commit alone, without its changes
    #[arg(short = 's', long)]
    no_patch: bool,
    /// Show the commit in one line
    #[arg(long)]
    oneline: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    pub operands: Operands,
}

/// All of `zm`'s words, with git's `log -2` as `log -n2`.
pub fn spell_out_count(args: &[String]) -> Vec<String> {
    let is_log = args.first().is_some_and(|command| command == "log");
    let words = args.iter().map(|word| match word.strip_prefix('-').map(str::parse::<usize>) {
        Some(Ok(count)) if is_log => format!("-n{count}"),
        _ => word.clone(),
    });
    ["zm".into()].into_iter().chain(words).collect()
}

pub fn run(files: &Files, cwd: &str, args: &LogArgs) -> Result<Vec<String>> {
    let history = History::of(files)?;
    let (named, scope) = history.split(cwd, &args.operands)?;
    let ages = match (named.ages.as_slice(), named.is_range) {
        (&[old, new], true) => new..old,
        (ages, false) => ages.iter().min().copied().unwrap_or(0)..history.commits.len(),
        _ => return Err(Error::Invalid("name one commit, or one range".into())),
    };
    let mut entries = Vec::new();
    for age in ages {
        if Some(entries.len()) == args.max_count {
            break;
        }
        let mut entry = vec![one_line(&history.commits[age])];
        if args.format.is_chosen() || !scope.places.is_empty() {
            match history.changes(age).map(|changes| scope.narrow(changes)) {
                Ok(changes) if changes.is_empty() => continue,
                Ok(changes) if args.format.is_chosen() => {
                    entry.extend(args.format.print(files, &changes)?);
                }
                Ok(_) => {}
                Err(Error::NotFound(_)) => {
                    entry.push("  What this commit changed is not kept.".into())
                }
                Err(other) => return Err(other),
            }
        }
        entries.push(entry);
    }
    if args.reverse {
        entries.reverse();
    }
    Ok(entries.concat())
}

fn one_line(commit: &Commit) -> String {
    let mark = if commit.pushed { "" } else { " (not pushed)" };
    format!("{} {}{mark}", commit.id, subject(&commit.message))
}

pub fn show(files: &Files, cwd: &str, args: &ShowArgs) -> Result<Printed> {
    let history = History::of(files)?;
    if let Some((commit, path)) = args.operands.only_word().and_then(|word| word.split_once(':')) {
        let stdout = file_at(files, &history, cwd, commit, path)?;
        return Ok(Printed { stdout, ..Printed::default() });
    }
    let (named, scope) = history.split(cwd, &args.operands)?;
    let ages = match named.ages.as_slice() {
        [] => vec![history.age("HEAD")?],
        &[old, new] if named.is_range => (new..old).collect(),
        ages => ages.into(),
    };
    let mut lines = Vec::new();
    for age in ages {
        let commit = &history.commits[age];
        if args.oneline {
            lines.push(one_line(commit));
        } else {
            let date = commit.created.0.format("%a %b %-d %T %Y %z");
            lines.extend([
                format!("commit {}", commit.id),
                format!("Date:   {date}"),
                String::new(),
            ]);
            lines.extend(commit.message.lines().map(|line| format!("    {line}")));
            lines.push(String::new());
        }
        if !args.no_patch {
            lines.extend(args.format.print(files, &scope.narrow(history.changes(age)?))?);
        }
    }
    Ok(lines.into())
}

/// As in git, no commit means the staged file, and only a path with `./` starts at the shell's folder.
fn file_at(
    files: &Files,
    history: &History,
    cwd: &str,
    commit: &str,
    name: &str,
) -> Result<Vec<u8>> {
    let tree = match commit {
        "" => files.tree_at(STAGED)?,
        _ => history.tree(history.age(commit)?)?,
    };
    let is_from_here = name.starts_with("./") || name.starts_with("../");
    let path = path::resolve(if is_from_here { cwd } else { SOURCE }, name)?;
    let blob = tree.get(&path).ok_or_else(|| {
        Error::NotFound(format!(
            "that commit has no file {path}; zm log -- PATH lists those that changed it"
        ))
    })?;
    blobs::content(files.db, *blob)
}
