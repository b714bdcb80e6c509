//! Wakes Codex, which starts a turn for each message that `codex queue` gives it.

use std::{
    collections::HashMap,
    path::PathBuf,
    process::Stdio,
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    process::Command,
    time::{sleep, timeout},
};
use zeromind_common::{OrLog, child};

use crate::watch::Watchers;

/// Watchers that end this close together share a message.
const BATCH_WINDOW: Duration = Duration::from_secs(3);
/// Lets a `wait` deliver even the last of them.
const DELIVERY_DELAY: Duration = Duration::from_secs(1);
/// Between two messages to one thread.
const MESSAGE_INTERVAL: Duration = Duration::from_secs(15);
const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_NAMED: usize = 10;

/// The id of a Codex conversation, in a form that cannot pass for an option.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Thread(String);

impl Thread {
    pub fn parse(id: &str) -> Option<Self> {
        let is_plain = id.len() <= 64
            && id.starts_with(|c: char| c.is_ascii_alphanumeric())
            && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        is_plain.then(|| Self(id.to_owned()))
    }
}

pub(super) struct Queue {
    watchers: Weak<Watchers>,
    program: OnceLock<Option<PathBuf>>,
    last_failed: AtomicBool,
    /// The ids still to announce. A thread is in here while a task serves it.
    ended: Mutex<HashMap<Thread, Vec<String>>>,
}

impl Queue {
    pub fn new(watchers: &Arc<Watchers>) -> Arc<Self> {
        Arc::new(Self {
            watchers: Arc::downgrade(watchers),
            program: OnceLock::new(),
            last_failed: AtomicBool::new(false),
            ended: Mutex::default(),
        })
    }

    pub fn works(&self) -> bool {
        self.program().is_some() && !self.last_failed.load(Relaxed)
    }

    pub fn announce(self: &Arc<Self>, thread: &Thread, watcher_id: String) {
        let mut ended = self.ended.lock();
        let ids = ended.entry(thread.clone()).or_insert_with(|| {
            tokio::spawn(self.clone().serve(thread.clone()));
            Vec::new()
        });
        ids.push(watcher_id);
    }

    async fn serve(self: Arc<Self>, thread: Thread) {
        loop {
            sleep(BATCH_WINDOW).await;
            let Some(mut ids) = self.take(&thread) else { return };
            sleep(DELIVERY_DELAY).await;
            let Some(watchers) = self.watchers.upgrade() else { return };
            ids.retain(|id| watchers.find(id).is_some_and(|watcher| !watcher.is_delivered()));
            if !ids.is_empty() {
                self.last_failed.store(!self.send(&thread, &message(&ids)).await, Relaxed);
                sleep(MESSAGE_INTERVAL).await;
            }
        }
    }

    fn take(&self, thread: &Thread) -> Option<Vec<String>> {
        let mut ended = self.ended.lock();
        let ids = ended.remove(thread).filter(|ids| !ids.is_empty())?;
        ended.insert(thread.clone(), Vec::new());
        Some(ids)
    }

    fn program(&self) -> Option<&PathBuf> {
        self.program.get_or_init(|| which::which_global("codex").ok()).as_ref()
    }

    async fn send(&self, thread: &Thread, message: &str) -> bool {
        let Some(program) = self.program() else { return false };
        let mut command = Command::from(child::command(program));
        command.args(["queue", "--thread", &thread.0, "--message", message]).kill_on_drop(true);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let status = timeout(COMMAND_TIMEOUT, command.status()).await.or_log("wake Codex");
        status.and_then(|it| it.or_log("wake Codex")).is_some_and(|status| status.success())
    }
}

/// Codex takes this for the user's own words, so it holds nothing but ids that we made.
fn message(ids: &[String]) -> String {
    match ids {
        [id] => format!("ZeroMind watcher {id} has ended. Call wait with that id for the outcome."),
        _ if ids.len() <= MAX_NAMED => format!(
            "ZeroMind watchers {} have ended. Call wait with each id for its outcome.",
            ids.join(", ")
        ),
        _ => format!(
            "{} ZeroMind watchers have ended. Call wait with no id to list them.",
            ids.len()
        ),
    }
}
