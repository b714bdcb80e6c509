//! The `zeromind` command.

mod backend;
mod commands;
mod harnesses;
mod machine;
mod probe;
mod report;

use std::process::ExitCode;

use clap::Parser;

/// Lets AI coding agents search the ZeroMind library and drive the Zero engine.
#[derive(Parser)]
#[command(name = "zeromind", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<commands::Command>,
}

fn main() -> ExitCode {
    match commands::run(Cli::parse().command) {
        Ok(status) => status,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
