//! One module a command.

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Option<Command>) -> anyhow::Result<ExitCode> {
    match command {
        Some(command) => match command {},
        None => Ok(ExitCode::from(2)),
    }
}
