//! `zeromind ask-service`: how `status` and `doctor` ask a service with an entry's own variables.

use std::process::ExitCode;

use crate::{backend::Backend, services};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    backend: Backend,
    #[arg(long)]
    thorough: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    println!("{}", serde_json::to_string(&services::ask_here(args.backend.local, args.thorough))?);
    Ok(ExitCode::SUCCESS)
}
