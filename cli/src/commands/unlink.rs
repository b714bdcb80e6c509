//! `zeromind unlink`: revokes this installation and deletes its identity.

use std::process::ExitCode;

use zeromind_mcp::IdentitySource;

use crate::{account, backend::Backend, report};

#[derive(clap::Args)]
pub struct Args {
    /// Delete the identity without revoking it, when the service cannot be reached
    #[arg(long)]
    local_only: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    Backend::default().run(async |server| {
        if !server.has_identity() {
            println!("Nothing to unlink: this installation has no identity.");
            return Ok(ExitCode::SUCCESS);
        }
        let is_borrowed = server.credential_source() == IdentitySource::Borrowed;
        let revoked = server.api("zm_unlink").unlink(args.local_only).await;
        report::success(match revoked.map_err(account::on_one_line)? {
            _ if is_borrowed => {
                "Unlinked. The login was borrowed from the earlier TypeScript package or the desktop engine, which stays linked."
            }
            true => "Unlinked: this installation is revoked, and its identity is deleted.",
            false => "The identity is deleted here. The service has not revoked it.",
        });
        Ok(ExitCode::SUCCESS)
    })
}
