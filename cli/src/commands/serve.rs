//! `zeromind serve`: the MCP server.

use std::{convert::Infallible, path::PathBuf, process::ExitCode, sync::Arc};

use zeromind_mcp::{Loopback, Session, keep_tidy, serve_http, serve_stdio};

use super::call::bad_usage;
use crate::{
    backend::{Backend, Selection},
    report::printable,
    update,
};

const DEFAULT_ADDRESS: &str = "127.0.0.1:3004";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Transport {
    Stdio,
    Http,
}

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    backend: Backend,
    #[command(flatten)]
    selection: Selection,
    /// How clients reach the server
    #[arg(long, value_enum, default_value = "stdio")]
    transport: Transport,
    /// For http, the loopback address to serve on; port 0 picks a free one [default: 127.0.0.1:3004]
    #[arg(long, value_name = "ADDR", default_value_if("transport", "http", DEFAULT_ADDRESS))]
    listen: Option<Loopback>,
}

/// As with no flags, but for what the environment says.
impl Default for Args {
    fn default() -> Self {
        clap::Parser::parse_from(["zeromind"])
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if let (Transport::Stdio, Some(_)) = (args.transport, args.listen) {
        return Ok(bad_usage("--listen needs --transport http."));
    }
    args.backend.run_with(&args.selection, async |session| {
        session.check_updates_with(update::check_for_agent(args.backend.local));
        tokio::select! {
            biased;
            outcome = serve(session.clone(), args.listen) => outcome,
            never = session.keep_discovering() => match never {},
            never = keep_tidy(session.settings()) => match never {},
            never = report_outage(&session) => match never {},
        }
    })
}

async fn serve(session: Arc<Session>, listen: Option<Loopback>) -> anyhow::Result<ExitCode> {
    match listen {
        Some(address) => serve_http(session, address, announce).await?,
        None => serve_stdio(session).await,
    }
    Ok(ExitCode::SUCCESS)
}

fn announce(url: String, token_file: Option<PathBuf>) {
    let place = token_file.map_or("ZEROMIND_HTTP_TOKEN".into(), |it| it.display().to_string());
    eprintln!("Serving MCP at {url}. The bearer token is in {place}. Press Ctrl-C to stop.");
    println!("{url}");
}

async fn report_outage(session: &Session) -> Infallible {
    eprintln!(
        "zeromind: {} Reports are kept until it answers.",
        printable(&session.first_outage().await)
    );
    std::future::pending().await
}
