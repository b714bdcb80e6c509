//! The shell's `zm` command: stage, commit and publish what is under `/source`.

use std::collections::BTreeMap;
use std::path::Path;

use bashkit::clap::{self, Parser};
use bashkit::{BashkitContext, ClapBuiltin, async_trait};

use super::fs::inside;
use crate::engine::{World, manifest};
use crate::store::assets;
use crate::store::files::{Files, SOURCE};
use crate::{Error, Result};

pub struct Zm(pub World);

/// Publish the folders under /source as assets
#[derive(Parser)]
#[command(name = "zm")]
pub enum Command {
    /// Show what is staged, changed and not yet pushed
    Status,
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
        #[arg(short, long, allow_hyphen_values = true)]
        message: String,
    },
    /// Publish each committed folder as an asset
    Push,
    /// List the commits, newest first
    Log,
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
            Command::Status => world.read(status),
            Command::Add { all: true, .. } => {
                world.write(|f| add(f, shell.cwd(), &[SOURCE.into()]))
            }
            Command::Add { paths, .. } => world.write(|files| add(files, shell.cwd(), &paths)),
            Command::Commit { message } => world.write(|files| commit(files, &message)),
            Command::Push => push(world),
            Command::Log => world.read(log),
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

fn commit(files: &Files, message: &str) -> Result<Vec<String>> {
    let changed = files.staged()?.len();
    if changed == 0 {
        return Err(Error::Invalid("nothing is staged; change a file, then run zm add .".into()));
    }
    Ok(vec![format!("[{}] {message} (files changed: {changed})", files.commit(message)?)])
}

fn log(files: &Files) -> Result<Vec<String>> {
    let lines = files.commits()?.into_iter().map(|commit| {
        let mark = if commit.pushed { "" } else { " (not pushed)" };
        format!("{} {}{mark}", commit.id, commit.message)
    });
    Ok(lines.collect())
}

fn push(world: &World) -> Result<Vec<String>> {
    world.store.write(|tx| {
        let files = Files { db: tx, world: &world.guid };
        let head = files.commits()?.into_iter().next().ok_or_else(|| {
            Error::Invalid("nothing is committed; run zm add . and zm commit -m MESSAGE".into())
        })?;
        let mut lines = Vec::new();
        let mut folders = BTreeMap::<String, Vec<_>>::new();
        for (path, content) in files.committed()? {
            match path.splitn(4, '/').collect::<Vec<_>>()[..] {
                [_, _, folder, file] => {
                    folders.entry(folder.into()).or_default().push((file.into(), content));
                }
                _ => lines.push(format!("skipped {path}: only folders are published")),
            }
        }
        let new = folders.into_iter().map(|(name, files)| manifest::asset(&name, files));
        let new = new.collect::<Result<Vec<_>>>()?;
        let published = assets::publish(tx, &world.guid, &head.id, &new)?;
        files.mark_pushed()?;
        lines.extend(
            published.iter().map(|asset| format!("published {} {}", asset.name, asset.guid)),
        );
        lines.push(format!("pushed {} (assets: {})", head.id, published.len()));
        Ok(lines)
    })
}
