//! `zeromind serve`: the MCP server.

use std::process::ExitCode;

use zeromind_mcp::serve_stdio;

use crate::{backend::Backend, update};

#[derive(clap::Args, Default)]
pub struct Args {
    #[command(flatten)]
    backend: Backend,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    args.backend.run(async |session| {
        session.check_updates_with(update::check_for_agent(args.backend.local));
        serve_stdio(session).await;
        Ok(ExitCode::SUCCESS)
    })
}
