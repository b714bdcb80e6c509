//! `zeromind serve`: the MCP server.

use std::process::ExitCode;

use zeromind_mcp::serve_stdio;

use crate::backend::Backend;

#[derive(clap::Args, Default)]
pub struct Args {
    #[command(flatten)]
    backend: Backend,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    args.backend.run(async |session| {
        serve_stdio(session).await;
        Ok(ExitCode::SUCCESS)
    })
}
