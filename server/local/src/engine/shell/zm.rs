//! The shell's `zm` command: stage, commit and publish what is under `/source`.

use std::{collections::BTreeMap, path::Path};

use bashkit::{
    BashkitContext, ClapBuiltin, async_trait,
    clap::{self, Parser},
};

use super::{fs::inside, push::push};
use crate::engine::World;
use crate::store::files::{Files, SOURCE};
use crate::{Error, Result};

pub struct Zm(pub World);

/// Publish the folders under /source as assets
#[derive(Parser)]
#[command(name = "zm")]
pub enum Command {
    /// Show what is staged, changed and not yet pushed
    Status {
        /// A line for each file, as in git
        #[arg(short, long, alias = "porcelain")]
        short: bool,
    },
    /// Stage the changes under these paths
    Add {
        #[arg(required_unless_present = "all")]
        paths: Vec<String>,
        /// Stage all of /source
        #[arg(short = 'A', long)]
        all: bool,
    },
    /// Commit what is staged
    Commit {
        /// Several are joined as paragraphs
        #[arg(short, long, required = true, allow_hyphen_values = true)]
        message: Vec<String>,
        /// First stage the changes to files that are already tracked
        #[arg(short, long)]
        all: bool,
    },
    /// Publish each committed folder as an asset
    Push {
        #[arg(value_name = "REMOTE", value_parser = ["origin"])]
        _remote: Option<String>,
        #[arg(value_name = "BRANCH", value_parser = ["main", "HEAD"])]
        _branch: Option<String>,
        /// Changes nothing: there is one remote, with one branch
        #[arg(short = 'u', long = "set-upstream")]
        _upstream: bool,
    },
    /// List the commits, newest first
    Log {
        /// Changes nothing: each commit takes one line
        #[arg(long = "oneline")]
        _oneline: bool,
    },
}

#[async_trait]
impl ClapBuiltin for Zm {
    type Args = Command;

    async fn execute_clap(
        &self,
        command: Command,
        shell: &mut BashkitContext<'_>,
    ) -> bashkit::Result<()> {
        let world = &self.0;
        let lines = match command {
            Command::Status { short } => world.read(if short { short_status } else { status }),
            Command::Add { all: true, .. } => {
                world.write(|f| add(f, shell.cwd(), &[SOURCE.into()]))
            }
            Command::Add { paths, .. } => world.write(|files| add(files, shell.cwd(), &paths)),
            Command::Commit { message, all } => {
                world.write(|files| commit(files, &message.join("\n\n"), all))
            }
            Command::Push { .. } => push(world),
            Command::Log { .. } => world.read(log),
        };
        match lines {
            Ok(lines) => lines.into_iter().for_each(|line| shell.write_stdout(line + "\n")),
            Err(error) => shell.fail(format!("zm: {error}\n"), 1),
        }
        Ok(())
    }
}

fn status(files: &Files) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for (heading, changes) in [("Staged:", files.staged()?), ("Not staged:", files.unstaged()?)] {
        lines.extend((!changes.is_empty()).then(|| heading.into()));
        lines.extend(changes.iter().map(|(change, path)| format!("  {change} {path}")));
    }
    if lines.is_empty() {
        lines.push("Nothing to commit.".into());
    }
    let unpushed = files.commits()?.iter().filter(|commit| !commit.pushed).count();
    lines.extend((unpushed > 0).then(|| format!("Commits not pushed: {unpushed}")));
    Ok(lines)
}

/// The staged change, the unstaged one, and the path from `/source`.
fn short_status(files: &Files) -> Result<Vec<String>> {
    let mut marks = BTreeMap::new();
    for (column, changes) in [files.staged()?, files.unstaged()?].into_iter().enumerate() {
        for (change, path) in changes {
            let untracked = column == 1 && change == "added";
            let mark = marks.entry((untracked, path)).or_insert([' '; 2]);
            match change.as_str() {
                _ if untracked => *mark = ['?'; 2],
                "added" => mark[column] = 'A',
                "deleted" => mark[column] = 'D',
                _ => mark[column] = 'M',
            }
        }
    }
    let lines = marks.into_iter().map(|((_, path), [staged, unstaged])| {
        format!("{staged}{unstaged} {}", &path[SOURCE.len() + 1..])
    });
    Ok(lines.collect())
}

fn add(files: &Files, cwd: &Path, paths: &[String]) -> Result<Vec<String>> {
    for path in paths {
        let path = inside(&cwd.join(path))?;
        let path = if path == "/" { SOURCE } else { &path };
        if !Path::new(path).starts_with(SOURCE) {
            return Err(Error::Invalid(format!("{path} is outside {SOURCE}; move it there first")));
        }
        if files.stage(path)? == 0 {
            files.entry(path)?;
        }
    }
    Ok(Vec::new())
}

fn commit(files: &Files, message: &str, all: bool) -> Result<Vec<String>> {
    if all {
        for (_, path) in files.unstaged()?.iter().filter(|(change, _)| change != "added") {
            files.stage(path)?;
        }
    }
    let changed = files.staged()?.len();
    if changed == 0 {
        return Err(Error::Invalid("nothing is staged; change a file, then run zm add .".into()));
    }
    Ok(vec![format!(
        "[{}] {} (files changed: {changed})",
        files.commit(message)?,
        subject(message)
    )])
}

fn subject(message: &str) -> &str {
    message.lines().next().unwrap_or_default()
}

fn log(files: &Files) -> Result<Vec<String>> {
    let lines = files.commits()?.into_iter().map(|commit| {
        let mark = if commit.pushed { "" } else { " (not pushed)" };
        format!("{} {}{mark}", commit.id, subject(&commit.message))
    });
    Ok(lines.collect())
}
