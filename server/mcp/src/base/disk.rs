//! Our small JSON files, and file work that is kept off the runtime's one thread.

use std::{
    fs, io, panic,
    path::{Path, PathBuf},
    sync::{OnceLock, mpsc},
    thread,
};

use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::oneshot;
use zeromind_common::{OrLog, files};

static QUEUE: OnceLock<mpsc::Sender<Box<dyn FnOnce() + Send>>> = OnceLock::new();

/// Runs `work` on another thread.
pub(crate) async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|crash| panic::resume_unwind(Box::new(crash)))
}

/// Runs `work` on another thread, after all that was queued before it.
pub(crate) fn queue(work: impl FnOnce() + Send + 'static) {
    let queue = QUEUE.get_or_init(|| {
        let (queue, jobs) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        thread::spawn(|| jobs.into_iter().for_each(|job| job()));
        queue
    });
    queue.send(Box::new(work)).or_log("queue a write");
}

/// Returns once all that was queued is done.
pub(crate) async fn flush() {
    if QUEUE.get().is_some() {
        let (reached, waiting) = oneshot::channel::<()>();
        queue(|| drop(reached));
        waiting.await.ok();
    }
}

/// Queues the write of a file that we can do without.
pub(crate) fn queue_json(path: PathBuf, value: impl Serialize + Send + 'static) {
    queue(move || _ = write_json(&path, &value).or_log(&format!("write {}", path.display())));
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> io::Result<()> {
    files::write_private(path, &serde_json::to_vec(value)?)
}

/// Nothing when the file is missing or unreadable, which suits caches.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
