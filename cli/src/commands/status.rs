//! `zeromind status`: the service, the link and the harnesses that are set up.

use std::process::ExitCode;

use console::style;
use serde::Serialize;
use zeromind_installers::Planner;
use zeromind_mcp::Settings;

use crate::{
    account::{self, Link},
    backend::Backend,
    machine,
    report::{self, printable},
};

#[derive(clap::Args)]
pub struct Args {
    /// Print the status as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    backend: Backend,
}

#[derive(Serialize)]
struct Status {
    /// The embedded stack has no address that outlives this process.
    issuer: Option<String>,
    local: bool,
    credentials: &'static str,
    #[serde(flatten)]
    link: Link,
    harnesses: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let local = args.backend.local;
    let settings = if local { None } else { Some(Settings::from_env()?) };
    let mut status = Status {
        issuer: settings.as_ref().map(|settings| settings.issuer().into()),
        credentials: settings.as_ref().map_or("local", Settings::credential_source),
        local,
        harnesses: Planner::new(&machine::current(None)?)?.installed().into_iter().collect(),
        link: args.backend.run(async |session| account::current(&session).await)?,
    };
    // The embedded stack makes a new id at each start.
    status.link.install_id.take_if(|_| local);
    match args.json {
        true => println!("{}", serde_json::to_string_pretty(&status)?),
        false => print(&status),
    }
    Ok(ExitCode::from(u8::from(status.link.linked.is_none())))
}

fn print(Status { issuer, credentials, link, harnesses, .. }: &Status) {
    let row = |label, text: &str| {
        let label = format!("{:<11}", style(label).bold());
        println!("{}", report::wrapped(&label, &printable(text)));
    };
    row("Service", issuer.as_deref().unwrap_or("the local stack"));
    let account = match link.linked {
        Some(true) => format!("linked to {}", link.account.name()),
        Some(false) => format!("not linked. {}", account::LINK_LATER),
        None => format!("unknown. {}", link.cause.as_deref().unwrap_or_default()),
    };
    row("Account", &account);
    if let Some(id) = &link.install_id {
        row("Install", &format!("{id} ({credentials} credentials)"));
    }
    let names: Vec<_> = harnesses.iter().map(|id| report::harness_name(id)).collect();
    match names[..] {
        [] => row("Set up in", "no agent yet. Run `zeromind setup`."),
        _ => row("Set up in", &names.join(", ")),
    }
}
