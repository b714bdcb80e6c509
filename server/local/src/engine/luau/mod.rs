//! A world's Luau: its machine, and the calls and threads that run on it.

mod host;
mod jobs;
mod json;
mod logs;
mod machine;

use std::{
    cell::RefCell,
    rc::Rc,
    sync::Arc,
    time::{Duration, Instant},
};

use self::jobs::Jobs;
use self::machine::Machine;
use super::wire::{CallId, LuauRequest, Response, ShellId};
use super::{Fault, Outcome, World};

pub use self::machine::Cancelled;

pub struct Luau {
    world: World,
    /// These outlast a restart of the machine, so that their callers learn of it.
    jobs: Rc<RefCell<Jobs>>,
    cancelled: Arc<Cancelled>,
    machine: mlua::Result<Machine>,
}

impl Luau {
    pub fn new(world: World, cancelled: Arc<Cancelled>) -> Self {
        let jobs = Rc::default();
        Self { machine: Machine::new(&world, &jobs, &cancelled), world, jobs, cancelled }
    }

    /// The answer is sent now, or in a later `turn`.
    pub fn handle(&self, call: CallId, caller: &str, request: LuauRequest) {
        self.jobs.borrow_mut().note_caller(call, caller);
        let started = match &self.machine {
            Ok(machine) => machine.handle(call, request),
            Err(error) => Err(Fault::internal(error)),
        };
        if let Err(fault) = started {
            Response::Answer(call, Err(fault)).send();
        }
    }

    pub fn end_shell(&self, shell: ShellId, outcome: &Outcome) {
        self.machine.iter().for_each(|machine| machine.end_shell(shell, outcome));
    }

    pub fn cancel(&self, call: CallId) {
        self.jobs.borrow_mut().cancel(call);
    }

    /// Nothing if no thread sleeps and no caller waits.
    pub fn time_to_next_event(&self) -> Option<Duration> {
        self.jobs.borrow().next_event().map(|at| at.saturating_duration_since(Instant::now()))
    }

    /// Wakes one thread at most, so that requests get their turn between threads.
    pub fn turn(&mut self) {
        if let Ok(machine) = &self.machine {
            machine.wake_one();
            if let Some(reason) = machine.why_full() {
                self.jobs.borrow_mut().fail_all(&reason);
                self.machine = Machine::new(&self.world, &self.jobs, &self.cancelled);
            }
        }
        self.jobs.borrow_mut().answer_waiters();
    }
}
