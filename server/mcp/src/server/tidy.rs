//! Deletes what we keep for a while, once its time is up.

use std::{convert::Infallible, path::PathBuf, time::Duration};

use zeromind_common::files::{children, sweep};

use crate::base::Settings;

/// Late enough to be no part of the start.
const FIRST_SWEEP_DELAY: Duration = Duration::from_millis(500);
const SWEEP_INTERVAL: Duration = Duration::from_secs(60 * 60);
/// Killed windows and old projects leave them, and nobody may ever need their engines.
const MAX_CONVERSATION_FILES: usize = 1024;

pub fn tidy(settings: &Settings) {
    let Settings { config_dir, state_dir, .. } = settings;
    for name in ["builds", "hooks", "results", "watch"] {
        sweep::day_old(&state_dir.join(name));
    }
    let is_of_conversations =
        |path: &PathBuf| path.extension().is_some_and(|it| it == "conversations");
    for folder in children(&config_dir.join("cache")).into_iter().filter(is_of_conversations) {
        sweep::keep_newest(children(&folder), MAX_CONVERSATION_FILES);
    }
    let folders = [config_dir.clone(), config_dir.join("cache"), config_dir.join("projects")];
    for folder in folders.into_iter().chain(children(&config_dir.join("outbox"))) {
        sweep::abandoned(&folder);
    }
}

/// For a server, which may run for weeks.
pub async fn keep_tidy(settings: &Settings) -> Infallible {
    tokio::time::sleep(FIRST_SWEEP_DELAY).await;
    loop {
        let settings = settings.clone();
        tokio::task::spawn_blocking(move || tidy(&settings));
        tokio::time::sleep(SWEEP_INTERVAL).await;
    }
}
