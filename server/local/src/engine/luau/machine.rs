//! The sandboxed Luau state, its limits, and the loop that runs requests and sleeping threads.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::{Receiver, RecvTimeoutError},
    },
    time::{Duration, Instant},
};

use mlua::{Function, IntoLuaMulti, Lua, Thread, VmState};
use serde_json::Value;

use super::jobs::{Jobs, State};
use super::{ReplySender, Request, host, json};
use crate::engine::{Fault, World};

const MEMORY_LIMIT: usize = 256 << 20;
/// With less than this free, a script could not even be compiled to release what is held.
const MEMORY_RESERVE: usize = 1 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(5);

/// Serves requests until the machine's handle is dropped.
pub fn serve(world: &World, requests: &Receiver<(Request, ReplySender)>, closed: &Arc<AtomicBool>) {
    let jobs = Rc::new(RefCell::new(Jobs::default()));
    let boot = || Machine::new(world, &jobs, closed);
    let mut machine = boot();
    loop {
        let next_event = jobs.borrow().next_event();
        let idle =
            next_event.map_or(Duration::MAX, |t| t.saturating_duration_since(Instant::now()));
        match (requests.recv_timeout(idle), &machine) {
            (Ok((request, reply)), Ok(machine)) => machine.handle(request, reply),
            (Ok((_, reply)), Err(error)) => drop(reply.send(Err(Fault::internal(error)))),
            (Err(RecvTimeoutError::Timeout), _) => {}
            (Err(RecvTimeoutError::Disconnected), _) => return,
        }
        if let Ok(running) = &machine {
            running.wake_one();
            if running.is_full() {
                jobs.borrow_mut().fail_all(&full_message());
                machine = boot();
            }
        }
        jobs.borrow_mut().answer_waiters();
    }
}

struct Machine {
    lua: Lua,
    /// `run(job, method, params)` of `run.luau`.
    run: Function,
    jobs: Rc<RefCell<Jobs>>,
    deadline: Rc<Cell<Instant>>,
    timed_out: Rc<Cell<bool>>,
    collect_above: Cell<usize>,
}

impl Machine {
    fn new(
        world: &World,
        jobs: &Rc<RefCell<Jobs>>,
        closed: &Arc<AtomicBool>,
    ) -> mlua::Result<Self> {
        let lua = Lua::new();
        let run = host::install(&lua, world, jobs)?;
        lua.sandbox(true)?;
        lua.set_memory_limit(MEMORY_LIMIT)?;

        let deadline = Rc::new(Cell::new(Instant::now()));
        let timed_out = Rc::new(Cell::new(false));
        let (until, tripped, closed) = (deadline.clone(), timed_out.clone(), closed.clone());
        // Past the deadline every call and loop fails anew, so `pcall` cannot hold the error back.
        lua.set_interrupt(move |_| {
            if Instant::now() < until.get() && !closed.load(Ordering::Relaxed) {
                return Ok(VmState::Continue);
            }
            tripped.set(true);
            Err(mlua::Error::runtime("time limit"))
        });
        let collect_above = Cell::new(MEMORY_LIMIT / 4);
        Ok(Self { lua, run, jobs: jobs.clone(), deadline, timed_out, collect_above })
    }

    fn handle(&self, request: Request, reply: ReplySender) {
        match request {
            Request::Run { method, params } => self.start(method, &params, reply),
            Request::Wait { task, timeout } => {
                let known = self.jobs.borrow().task(task).map(drop);
                match known {
                    Ok(()) => self.jobs.borrow_mut().follow(task, timeout, reply),
                    Err(fault) => drop(reply.send(Err(fault))),
                }
            }
            Request::Health => {
                let mut health = self.jobs.borrow().health();
                health["memory_bytes"] = self.lua.used_memory().into();
                health["memory_limit_bytes"] = MEMORY_LIMIT.into();
                reply.send(Ok(health)).ok();
            }
        }
    }

    fn start(&self, method: &str, params: &Value, reply: ReplySender) {
        let thread = self.lua.create_thread(self.run.clone());
        match thread.and_then(|thread| Ok((thread, json::to_lua(&self.lua, params)?))) {
            Ok((thread, params)) => {
                let job = self.jobs.borrow_mut().start(thread.clone(), method == "execute", reply);
                self.resume(job, &thread, (job, method, params));
            }
            Err(error) => drop(reply.send(Err(Fault::new("limit", host::describe(&error))))),
        }
    }

    /// Wakes one thread at most, so that requests get their turn between threads.
    fn wake_one(&self) {
        let due = self.jobs.borrow_mut().pop_due();
        if let Some((job, thread)) = due.filter(|(_, thread)| thread.is_resumable()) {
            self.resume(job, &thread, ());
        }
    }

    fn resume(&self, job: u64, thread: &Thread, args: impl IntoLuaMulti) {
        self.jobs.borrow_mut().current = job;
        self.deadline.set(Instant::now() + TIME_LIMIT);
        let outcome = thread.resume::<()>(args);
        let mut jobs = self.jobs.borrow_mut();
        if self.timed_out.take() {
            let reason = format!(
                "time limit: the script ran for {} s without a pause and was stopped; \
                 call task.wait() now and then in long work",
                TIME_LIMIT.as_secs()
            );
            if jobs.abort(job, State::Failed(reason.clone())).is_none() {
                jobs.log(format!("[error] {reason}").as_bytes());
            }
        } else if let Err(error) = outcome {
            jobs.thread_failed(thread, host::describe(&error));
        }
    }

    /// Whether live data leaves no room to work. Luau does not collect when an allocation fails,
    /// so garbage is collected here before it can starve the next script.
    fn is_full(&self) -> bool {
        let over = |limit| self.lua.used_memory() > limit;
        if over(self.collect_above.get()) {
            self.lua.gc_collect().ok();
            let live = self.lua.used_memory();
            self.collect_above.set(live + (MEMORY_LIMIT - MEMORY_RESERVE).saturating_sub(live) / 4);
        }
        over(MEMORY_LIMIT - MEMORY_RESERVE)
    }
}

fn full_message() -> String {
    format!(
        "not enough memory: the world's scripts hold all of their {} MiB, so Luau was restarted; \
         globals and tasks are gone, files are kept",
        MEMORY_LIMIT >> 20
    )
}
