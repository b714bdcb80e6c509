//! The `zeromind` command.

// Unlike the standard ones, these do not panic when the reader of a pipe has gone.
#[macro_use(eprintln, print, println)]
extern crate anstream;

mod account;
mod backend;
mod choices;
mod commands;
mod harnesses;
mod interrupt;
mod log;
mod machine;
mod one_call;
mod probe;
mod report;
mod runtime;
mod services;
mod update;

use std::process::ExitCode;

fn main() -> ExitCode {
    // `console` decides on colour, so the macros above pass all text as it is.
    anstream::ColorChoice::Always.write_global();
    commands::run().unwrap_or_else(|error| {
        eprintln!("error: {}", report::escaped(&format!("{error:#}")));
        ExitCode::FAILURE
    })
}
