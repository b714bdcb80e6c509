//! A world's Luau machine. Each has a thread of its own, so a busy script holds up no other world.

mod host;
mod jobs;
mod json;
mod logs;
mod machine;
mod modules;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread::JoinHandle,
    time::Duration,
};

use serde_json::Value;
use tokio::sync::oneshot;

use super::{Fault, Outcome, World, spawn_interpreter};

/// What a world's Luau machine can be asked.
pub enum Request {
    /// Runs one of the methods of `run.luau`.
    Run {
        method: &'static str,
        params: Value,
    },
    /// Follows a background task.
    Wait {
        task: u64,
        timeout: Duration,
    },
    Health,
}

type ReplySender = oneshot::Sender<Outcome>;

/// The handle of a machine. Dropping it stops the machine, even in the middle of a script.
pub struct Worker {
    inbox: mpsc::Sender<(Request, ReplySender)>,
    closed: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

impl Worker {
    pub fn start(world: World) -> Result<Self, Fault> {
        let (inbox, requests) = mpsc::channel();
        let closed = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&closed);
        let thread = spawn_interpreter("luau", move || machine::serve(&world, &requests, &flag))?;
        Ok(Self { inbox, closed, thread })
    }

    pub fn is_alive(&self) -> bool {
        !self.thread.is_finished()
    }

    /// The request is on its way before the future is first polled.
    pub fn ask(&self, request: Request) -> impl Future<Output = Outcome> + use<> {
        let (reply, answer) = oneshot::channel();
        self.inbox.send((request, reply)).ok();
        let stopped = "the world's engine stopped before it answered; its files are kept";
        async move { answer.await.map_err(|_| Fault::new("closed", stopped))? }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.closed.store(true, Ordering::Relaxed);
    }
}
