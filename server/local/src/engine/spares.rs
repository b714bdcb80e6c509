//! Workers for calls that leave no state behind. Each has a worker to itself, so to stop the call
//! is to kill the process, and no world's globals go with it.

use parking_lot::Mutex;

use super::supervisor::Worker;
use super::wire::Request;
use super::{Fault, Outcome, World};

const KEPT_IDLE: usize = 2;

#[derive(Default)]
pub struct Spares(Mutex<Vec<Worker>>);

impl Spares {
    pub fn take(&self, world: &World) -> Result<Worker, Fault> {
        let mut idle = self.0.lock();
        idle.retain(|worker| worker.failure().is_none());
        idle.pop().map_or_else(|| Worker::start(world.store.folder(), None, || ()), Ok)
    }

    pub fn put_back(&self, worker: Worker) {
        let mut idle = self.0.lock();
        if idle.len() < KEPT_IDLE {
            idle.push(worker);
        }
    }

    pub async fn ask(&self, world: &World, request: Request) -> Outcome {
        let worker = self.take(world)?;
        let outcome = worker.ask(world, request).await;
        self.put_back(worker);
        outcome
    }
}
