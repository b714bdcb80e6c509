//! `zeromind link`: links this installation to an account.

use std::process::ExitCode;

use zeromind_common::capped;
use zeromind_mcp::Server;

use crate::{account, backend::Backend, interrupt};

#[derive(clap::Args)]
pub struct Args {
    /// A handle to suggest for your account
    #[arg(long, value_name = "NAME")]
    username: Option<String>,
    /// Take an identity from stdin, as JSON with install_id and install_secret
    #[arg(long, conflicts_with = "username")]
    import: bool,
    /// Show the address, and open no browser
    #[arg(long)]
    no_browser: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if args.import {
        return import();
    }
    interrupt::handle(format!("Stopped. {}", account::LINK_LATER))?;
    Backend::default().run(async |server| {
        let username = args.username.filter(|it| !it.trim().is_empty());
        interrupt::while_waiting(account::link(server, username, !args.no_browser)).await?;
        Ok(ExitCode::SUCCESS)
    })
}

fn import() -> anyhow::Result<ExitCode> {
    let text = capped::stdin(1)?;
    let import = async |server: &Server| {
        let is_linked = server.api("zm_link").import_identity(&text).await?;
        if is_linked {
            account::learn_tools(server).await;
        }
        Ok(is_linked)
    };
    match Backend::default().run(import)? {
        true => println!("Imported. This installation is linked."),
        false => println!("Imported. It is not linked yet: run `zeromind link`."),
    }
    Ok(ExitCode::SUCCESS)
}
