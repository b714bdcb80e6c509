//! `zeromind serve`: the MCP server.

use std::{convert::Infallible, path::PathBuf, process::ExitCode};

use zeromind_mcp::{Loopback, Server, enter_named_project, keep_tidy, serve_http, serve_stdio};

use crate::backend::{Backend, Selection, is_local_project};
use crate::report::{bad_usage, printable};
use crate::update;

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
    enter_named_project();
    // With a broken zeromind.toml the server still starts, and its tools tell the agent what is wrong.
    let local = args.backend.local || is_local_project(".".as_ref()).unwrap_or(false);
    let backend = Backend { local };
    backend.run_with(&args.selection, async |server| {
        server.check_updates_with(update::check_for_agent(backend.local));
        tokio::select! {
            biased;
            outcome = serve(server, args.listen) => outcome,
            never = server.keep_discovering() => match never {},
            never = keep_tidy(server.settings()) => match never {},
            never = report_outage(server) => match never {},
        }
    })
}

async fn serve(server: &Server, listen: Option<Loopback>) -> anyhow::Result<ExitCode> {
    match listen {
        Some(address) => serve_http(server, address, announce).await?,
        None => serve_stdio(server).await,
    }
    Ok(ExitCode::SUCCESS)
}

fn announce(url: String, token_file: Option<PathBuf>) {
    let place = token_file.map_or("ZEROMIND_HTTP_TOKEN".into(), |it| it.display().to_string());
    eprintln!("Serving MCP at {url}. The bearer token is in {place}. Press Ctrl-C to stop.");
    println!("{url}");
}

async fn report_outage(server: &Server) -> Infallible {
    eprintln!(
        "zeromind: {} Issue reports are saved, and sent once the service answers.",
        printable(server.first_outage().await)
    );
    std::future::pending().await
}
