//! The `zeromind` command.

// Unlike the standard ones, these do not panic when the reader of a pipe has gone.
#[macro_use(eprintln, print, println)]
extern crate anstream;

mod account;
mod backend;
mod commands;
mod harnesses;
mod interrupt;
mod machine;
mod probe;
mod report;
mod services;
mod update;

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
    let command = Cli::try_parse().unwrap_or_else(|error| commands::hook::exit_on(error)).command;
    // `console` decides on colour, so the macros above pass all text as it is.
    anstream::ColorChoice::Always.write_global();
    match commands::run(command) {
        Ok(status) => status,
        Err(error) => {
            eprintln!("error: {}", report::escaped(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}
