//! Async and parallel work, from a command.

use std::{io, panic::resume_unwind, pin::Pin, thread};

/// Runs `work` on this thread. It does not wait for what cannot be cancelled, such as a read of
/// stdin or the lookup of a host name.
pub fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let mut result = None;
    run_to_end(Box::pin(async { result = Some(work.await) }))?;
    result.expect("the work has ended")
}

/// Not generic, so that tokio's scheduler is compiled once and not for each command.
fn run_to_end(work: Pin<Box<dyn Future<Output = ()> + '_>>) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(work);
    runtime.shutdown_background();
    Ok(())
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
