//! `zeromind serve`: the MCP server.

use std::{mem, path::PathBuf, process::ExitCode, sync::Arc};

use parking_lot::Mutex;
use zeromind_common::Environment;
use zeromind_local::Embedded;
use zeromind_mcp::{Loopback, ProjectFolder, Server, keep_tidy, serve_http, serve_stdio};

use crate::backend::{Backend, Selection, as_failure, is_local_project};
use crate::report::{bad_usage, printable};
use crate::runtime::block_on;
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

impl Args {
    pub fn is_for_stdio(&self) -> bool {
        matches!((self.transport, &self.listen), (Transport::Stdio, None))
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if let (Transport::Stdio, Some(_)) = (args.transport, args.listen) {
        return Ok(bad_usage("--listen needs --transport http."));
    }
    let servers = Arc::new(Servers {
        is_local_asked: args.backend.local,
        selection: args.selection,
        started: Mutex::default(),
    });
    block_on(async {
        let outcome = serve(&servers, args.listen).await;
        let started = mem::take(&mut *servers.started.lock());
        for (server, _stack) in &started {
            server.finish().await;
        }
        outcome
    })
}

/// A server for each service that has been needed, with the local stack that it runs on.
struct Servers {
    is_local_asked: bool,
    selection: Selection,
    started: Mutex<Vec<(Server, Option<Embedded>)>>,
}

impl Servers {
    fn for_project(&self, folder: &ProjectFolder) -> anyhow::Result<Server> {
        // With a broken zeromind.toml the server still starts, and its tools tell the agent what is wrong.
        let local = self.is_local_asked || is_local_project(folder.path()).unwrap_or(false);
        let mut started = self.started.lock();
        if let Some((server, _)) = started.iter().find(|(_, stack)| stack.is_some() == local) {
            return Ok(server.clone());
        }
        let (settings, stack) =
            Backend { local }.start(Environment::of_process(), &self.selection)?;
        let server = Server::new(settings);
        server.check_updates_with(update::check_for_agent(local));
        tokio::spawn(server.keep_discovering());
        tokio::spawn(report_outage(server.clone()));
        started.push((server.clone(), stack));
        Ok(server)
    }
}

async fn serve(servers: &Arc<Servers>, listen: Option<Loopback>) -> anyhow::Result<ExitCode> {
    let folder = ProjectFolder::of_server();
    let (server, servers) = (servers.for_project(&folder)?, servers.clone());
    let for_project = move |folder: &ProjectFolder| servers.for_project(folder).map_err(as_failure);
    let serving = async {
        match listen {
            Some(address) => serve_http(&server, folder, address, announce).await?,
            None => serve_stdio(&server, folder, for_project).await,
        }
        Ok(ExitCode::SUCCESS)
    };
    tokio::select! {
        biased;
        outcome = serving => outcome,
        never = keep_tidy(server.settings()) => match never {},
    }
}

fn announce(url: String, token_file: Option<PathBuf>) {
    let place = token_file.map_or("ZEROMIND_HTTP_TOKEN".into(), |it| it.display().to_string());
    eprintln!("Serving MCP at {url}. The bearer token is in {place}. Press Ctrl-C to stop.");
    println!("{url}");
}

async fn report_outage(server: Server) {
    eprintln!(
        "zeromind: {} Issue reports are saved, and sent once the service answers.",
        printable(server.first_outage().await)
    );
}
