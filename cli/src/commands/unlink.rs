//! `zeromind unlink`: revokes this installation and deletes its identity.

use std::process::ExitCode;

use serde_json::json;

use crate::{account, backend::Backend, report};

#[derive(clap::Args)]
pub struct Args {
    /// Delete the identity without revoking it, when the service cannot be reached
    #[arg(long)]
    local_only: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    Backend::default().run(async |session| {
        if !session.has_identity() {
            println!("Nothing to unlink: this installation has no identity.");
            return Ok(ExitCode::SUCCESS);
        }
        let input = json!({ "local_only": args.local_only });
        let outcome = account::call(&session, "zm_unlink", input).await?;
        report::success(match outcome["revoked"] == true {
            true => "Unlinked: this installation is revoked, and its identity is deleted.",
            false => "The identity is deleted here. The service has not revoked it.",
        });
        Ok(ExitCode::SUCCESS)
    })
}
