//! One module a command.

mod install;
pub mod local;
mod serve;
mod setup;
mod uninstall;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the MCP server; this is also what no command does
    Serve(serve::Args),
    /// Run the local stack by itself: the service and a headless engine, on loopback
    Local(local::Args),
    /// Find your coding agents, set them up and check that they work
    Setup(setup::Args),
    /// Register the server in the named harnesses
    Install(install::Args),
    /// Undo what setup and install did
    Uninstall(uninstall::Args),
}

pub fn run(command: Option<Command>) -> anyhow::Result<ExitCode> {
    match command {
        Some(Command::Local(args)) => local::run(args),
        Some(Command::Setup(args)) => setup::run(args),
        Some(Command::Install(args)) => install::run(args),
        Some(Command::Uninstall(args)) => uninstall::run(args),
        Some(Command::Serve(args)) => serve::run(args),
        None => serve::run(serve::Args::default()),
    }
}
