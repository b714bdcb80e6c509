//! `zeromind link`: links this installation to an account.

use std::{
    io::{self, Read},
    process::ExitCode,
};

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
    Backend::default().run(async |session| {
        interrupt::while_waiting(account::link(&session, args.username.as_deref())).await?;
        Ok(ExitCode::SUCCESS)
    })
}

fn import() -> anyhow::Result<ExitCode> {
    const MAX_BYTES: u64 = 64 << 10;
    let text = io::read_to_string(io::stdin().take(MAX_BYTES))?;
    match Backend::default().run(async |session| Ok(session.import_identity(&text).await?))? {
        true => println!("Imported. This installation is linked."),
        false => println!("Imported. It is not linked yet: run `zeromind link`."),
    }
    Ok(ExitCode::SUCCESS)
}
