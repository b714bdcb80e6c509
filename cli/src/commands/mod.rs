//! One module a command.

pub mod local;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the local stack by itself: the service and a headless engine, on loopback
    Local(local::Args),
}

pub fn run(command: Option<Command>) -> anyhow::Result<ExitCode> {
    match command {
        Some(Command::Local(args)) => local::run(args),
        None => Ok(ExitCode::from(2)),
    }
}
