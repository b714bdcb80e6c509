//! The process in which the local stack runs scripts and shell commands.

use std::{path::PathBuf, process::ExitCode};

#[derive(clap::Args)]
pub struct Args {
    server_version: String,
    data_dir: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    Ok(zeromind_local::run_worker(&args.server_version, args.data_dir)?)
}
