//! `zeromind serve`: the MCP server.

use std::{convert::Infallible, process::ExitCode};

use zeromind_mcp::{Session, serve_stdio};

use crate::{
    backend::{Backend, Selection},
    update,
};

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    backend: Backend,
    #[command(flatten)]
    selection: Selection,
}

/// As with no flags, but for what the environment says.
impl Default for Args {
    fn default() -> Self {
        clap::Parser::parse_from(["zeromind"])
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    args.backend.run_with(&args.selection, async |session| {
        session.check_updates_with(update::check_for_agent(args.backend.local));
        tokio::select! {
            biased;
            () = serve_stdio(session.clone()) => Ok(ExitCode::SUCCESS),
            never = session.keep_discovering() => match never {},
            never = report_outage(&session) => match never {},
        }
    })
}

async fn report_outage(session: &Session) -> Infallible {
    eprintln!("zeromind: {} Reports are kept until it answers.", session.first_outage().await);
    std::future::pending().await
}
