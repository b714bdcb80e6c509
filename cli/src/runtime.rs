//! Async and parallel work, from a command.

use std::{panic::resume_unwind, thread};

/// Runs `work` on this thread. It does not wait for what cannot be cancelled, such as a read of
/// stdin or the lookup of a host name.
pub fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}

/// Runs `work` for all the items side by side.
pub fn in_parallel<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    thread::scope(|scope| {
        let running: Vec<_> = items.into_iter().map(|item| scope.spawn(|| work(item))).collect();
        running
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|crash| resume_unwind(crash)))
            .collect()
    })
}
