//! `zeromind link`: links this installation to an account.

use std::process::ExitCode;

use zeromind_common::capped;

use crate::{account, backend::Backend, interrupt};

#[derive(clap::Args)]
pub struct Args {
    /// A handle to suggest for your account
    #[arg(long, value_name = "NAME")]
    username: Option<String>,
    /// Take an identity from stdin, as JSON with install_id and install_secret
    #[arg(long, conflicts_with = "username")]
    import: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if args.import {
        return import();
    }
    interrupt::handle(format!("Stopped. {}", account::LINK_LATER))?;
    Backend::default().run(async |server| {
        let username = args.username.filter(|it| !it.trim().is_empty());
        interrupt::while_waiting(account::link(server, username)).await?;
        Ok(ExitCode::SUCCESS)
    })
}

fn import() -> anyhow::Result<ExitCode> {
    let text = capped::stdin(1)?;
    match Backend::default().run(async |it| Ok(it.api("zm_link").import_identity(&text).await?))? {
        true => println!("Imported. This installation is linked."),
        false => println!("Imported. It is not linked yet: run `zeromind link`."),
    }
    Ok(ExitCode::SUCCESS)
}
