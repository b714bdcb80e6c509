//! `zeromind wait`: blocks until a watcher ends, for an agent's background shell.

use std::process::ExitCode;

use anyhow::ensure;
use zeromind_mcp::{Settings, StoredWatcher, WatcherState};

#[derive(clap::Args)]
pub struct Args {
    /// The id that the watch tool gave, such as wat_1f0c
    watcher_id: String,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut watcher = StoredWatcher::open(&Settings::from_env()?, &args.watcher_id)?;
    tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?
        .block_on(watcher.ended())?;
    let record = watcher.record;
    crate::report::print_data(serde_json::to_string(&record)?);
    ensure!(
        record.state == WatcherState::Fired && !record.task_failed(),
        "{}",
        record.failure_message()
    );
    Ok(ExitCode::SUCCESS)
}
