//! `zeromind wait`: blocks until a watcher ends, for an agent's background shell.

use std::process::ExitCode;

use anyhow::{bail, ensure};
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
    println!("{}", serde_json::to_string(&record)?);
    if record.state != WatcherState::Fired {
        let reason = record.outcome.get("reason").and_then(|reason| reason.as_str());
        bail!("{}", reason.unwrap_or("The watcher's time ran out before it fired."));
    }
    ensure!(!record.task_failed(), "The task did not finish.");
    Ok(ExitCode::SUCCESS)
}
