//! `zeromind wait`: blocks until a watcher ends, for an agent's background shell.

use std::process::ExitCode;

use zeromind_mcp::{Settings, StoredWatcher};

use crate::{report::print_data, runtime::block_on};

#[derive(clap::Args)]
pub struct Args {
    /// The id that the watch tool gave, such as wat_1f0c
    watcher_id: String,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut watcher = StoredWatcher::open(&Settings::from_env()?, &args.watcher_id)?;
    block_on(async { Ok(watcher.ended().await?) })?;
    print_data(serde_json::to_string(&watcher.record)?);
    watcher.record.failure().map_or(Ok(ExitCode::SUCCESS), |failure| Err(failure.into()))
}
