//! `zeromind link`: links this installation to an account.

use std::process::ExitCode;

use crate::{account, backend::Backend, interrupt};

#[derive(clap::Args)]
pub struct Args {
    /// A handle to suggest for your account
    #[arg(long, value_name = "NAME")]
    username: Option<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    interrupt::handle(format!("Stopped. {}", account::LINK_LATER))?;
    Backend::default().run(async |session| {
        interrupt::while_waiting(account::link(&session, args.username.as_deref())).await?;
        Ok(ExitCode::SUCCESS)
    })
}
