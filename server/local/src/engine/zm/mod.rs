//! The shell's `zm` command: history, undo and publishing.

mod deps;
mod diff;
mod log;
mod patch;
mod published;
mod push;
mod restore;
mod revert;
mod revision;
mod scope;
mod stage;
mod status;
mod undo;

use bashkit::clap::{self, Parser, error::ContextKind};

use self::scope::Scope;
use super::{Printed, World, install::Library};
use crate::Result;
use crate::store::files::{Direction, SOURCE};

/// History, undo and publishing for the files under /source
#[derive(Parser)]
#[command(name = "zm")]
enum Command {
    /// Show what is staged, changed and not yet pushed
    Status(status::Args),
    /// Stage the changes under these paths
    Add(stage::AddArgs),
    /// Commit what is staged
    Commit(stage::CommitArgs),
    /// Publish the last commit, and each asset in it
    Push(push::Args),
    /// Take back your last call that changed files, whichever tool made it
    Undo(undo::Args),
    /// Bring back what undo took
    Redo(undo::Args),
    /// Show changes between commits, the staged files and the working ones
    Diff(diff::Args),
    /// Show a commit, with COMMIT:PATH a file as it was, or with @GUID:PATH a published file
    Show(log::ShowArgs),
    /// List the commits, newest first
    Log(log::LogArgs),
    /// Put files back as they are staged, or as a commit had them
    Restore(restore::Args),
    /// Make a commit that takes back an earlier one
    Revert(revert::Args),
    /// List the installed assets, and say which are outdated or edited
    Deps,
    /// List the files of a published asset or world
    LsTree(published::ListArgs),
    /// Search the files of a published asset or world
    Grep(published::GrepArgs),
    /// Forget every undo step, to free the space that deleted files still take
    Gc,
}

/// `cwd` is the shell's folder.
pub fn run(world: &World, cwd: &str, args: &[String]) -> Printed {
    let command = match Command::try_parse_from(log::spell_out_count(args)) {
        Ok(command) => command,
        Err(help) if !help.use_stderr() => return vec![help.to_string()].into(),
        Err(mut usage) => {
            // The parser would advise passing an option that we lack as a path.
            usage.remove(ContextKind::Suggested);
            return Printed::failure(usage.to_string(), 2);
        }
    };
    let outcome = match command {
        Command::Status(args) => world.read(|files| status::run(files, &args)).map(Into::into),
        Command::Add(args) => world.write(|files| stage::add(files, cwd, &args)).map(Into::into),
        Command::Commit(args) => world.write(|files| stage::commit(files, &args)).map(Into::into),
        Command::Push(_) => world.write(|files| push::run(files, &world.user)).map(Into::into),
        Command::Undo(args) => {
            world.write(|f| undo::run(f, Direction::Undo, &args)).map(Into::into)
        }
        Command::Redo(args) => {
            world.write(|f| undo::run(f, Direction::Redo, &args)).map(Into::into)
        }
        Command::Diff(args) => world.read(|files| diff::run(files, cwd, &args)),
        Command::Show(args) => {
            match args.operands.only_word().filter(|word| published::is_named_by(word)) {
                Some(source) => in_library(world, |library| published::show(library, source)),
                None => world.read(|files| log::show(files, cwd, &args)),
            }
        }
        Command::Log(args) => world.read(|files| log::run(files, cwd, &args)).map(Into::into),
        Command::Restore(args) => world.write(|f| restore::run(f, cwd, &args)).map(Into::into),
        Command::Revert(args) => world.write(|files| revert::run(files, &args)).map(Into::into),
        Command::Deps => world
            .read(|files| deps::run(files, Library { db: files.db, user: &world.user }))
            .map(Into::into),
        Command::LsTree(args) => {
            in_library(world, |library| published::list(library, &args)).map(Into::into)
        }
        Command::Grep(args) => in_library(world, |library| published::grep(library, &args)),
        Command::Gc => world.write(undo::forget_all).map(Into::into),
    };
    outcome.unwrap_or_else(|error| Printed::failure(format!("zm: {error}\n"), 1))
}

fn in_library<T>(world: &World, job: impl FnOnce(Library) -> Result<T>) -> Result<T> {
    world.store.read(|db| job(Library { db, user: &world.user }))
}

/// A path as git would show it: from `/source`.
fn relative(path: &str) -> &str {
    path.strip_prefix(SOURCE).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path)
}

/// The first `MAX` of `lines`, and a count of the rest.
fn abridged(mut lines: Vec<String>) -> Vec<String> {
    const MAX: usize = 20;
    if lines.len() > MAX {
        let rest = lines.drain(MAX..).count();
        lines.push(format!("  and {rest} more"));
    }
    lines
}
