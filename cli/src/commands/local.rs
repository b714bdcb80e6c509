//! `zeromind local`: the local stack by itself.

use std::{net::SocketAddr, process::ExitCode};

use zeromind_common::{Environment, signal};
use zeromind_local::Standalone;

use crate::backend::data_dir;

#[derive(clap::Args)]
pub struct Args {
    /// The loopback address to serve on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:3003")]
    listen: SocketAddr,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        tokio::select! {
            // First, so that Ctrl-C is caught by the time that the address is printed.
            biased;
            () = signal::stop() => Ok(()),
            outcome = serve(args.listen) => outcome,
        }
    });
    // A script that still runs must not hold the exit up. Every write is a transaction.
    runtime.shutdown_background();
    outcome.map(|()| ExitCode::SUCCESS)
}

async fn serve(address: SocketAddr) -> anyhow::Result<()> {
    let data_dir = data_dir(&Environment::of_process().config_dir()?);
    let stack = Standalone::bind(address, data_dir.clone()).await?;
    let issuer = stack.issuer()?;
    println!("{issuer}");
    eprintln!(
        "The local stack is running, with its data in {}.\n\
         Give agents ZEROMIND_ISSUER={issuer} and approve their codes at {issuer}/link.\n\
         Press Ctrl-C to stop.",
        data_dir.display()
    );
    Ok(stack.serve().await?)
}
