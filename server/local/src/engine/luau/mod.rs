//! A world's Luau: its machine, and the calls and threads that run on it.

mod coverage;
mod functions;
mod host;
mod jobs;
mod json;
mod logs;
mod machine;
mod schedule;
pub mod test_file;
mod vfs;

use std::{cell::RefCell, rc::Rc, sync::Arc, time::Duration};

use self::jobs::Jobs;
use self::machine::{Machine, Purpose};
use super::wire::{CallId, ErrandId, LuauRequest, Response};
use super::{Fault, Outcome, World};

pub use self::{
    coverage::Coverage,
    logs::Logs,
    machine::Cancelled,
    test_file::{TestCase, TestedFile},
};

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
        Self {
            machine: Machine::new(&world, &jobs, &cancelled, Purpose::Scripts),
            world,
            jobs,
            cancelled,
        }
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

    pub fn end_errand(&self, errand: ErrandId, outcome: &Outcome) {
        self.machine.iter().for_each(|machine| machine.end_errand(errand, outcome));
    }

    pub fn cancel(&self, call: CallId) {
        self.jobs.borrow_mut().cancel(call);
    }

    /// Nothing if no thread sleeps and no caller waits.
    pub fn time_to_next_event(&self) -> Option<Duration> {
        self.jobs.borrow().time_to_next_event()
    }

    /// Wakes one thread at most, so that requests get their turn between threads.
    pub fn turn(&mut self) {
        if let Ok(machine) = &self.machine {
            machine.wake_one();
            if let Some(reason) = machine.why_full() {
                self.restart(&reason);
            }
        }
        self.jobs.borrow_mut().answer_waiters();
        if std::mem::take(&mut self.jobs.borrow_mut().wants_restart) {
            self.restart(
                "Luau was restarted on request; globals and threads are gone, files are kept",
            );
            self.jobs.borrow_mut().answer_waiters();
        }
        for (id, context, errand) in self.jobs.borrow_mut().unsent_errands.drain(..) {
            Response::StartErrand(id, context, errand).send();
        }
    }

    fn restart(&mut self, reason: &str) {
        self.jobs.borrow_mut().fail_all(reason);
        self.machine = Machine::new(&self.world, &self.jobs, &self.cancelled, Purpose::Scripts);
    }
}
