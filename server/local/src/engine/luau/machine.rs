//! The sandboxed Luau state, and the limits that it keeps by itself.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use mlua::{Function, IntoLuaMulti, Lua, Thread, VmState};
use parking_lot::Mutex;
use serde_json::Value;

use super::jobs::{Jobs, State};
use super::{coverage::Coverage, host, json};
use crate::engine::wire::{CallId, ErrandId, LuauRequest, Response};
use crate::engine::{Fault, Outcome, World};
use crate::store::waiting;

const MEMORY_LIMIT: usize = 256 << 20;
/// With less than this free, a script could not even be compiled to release what is held.
const MEMORY_RESERVE: usize = 1 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(5);

/// The calls whose cancellation has arrived and still waits its turn. A script that is running, or
/// that is ahead in the queue, stops as soon as it finds itself here.
#[derive(Default)]
pub struct Cancelled {
    calls: Mutex<Vec<CallId>>,
    /// Spares scripts the lock, since they look at every call and loop.
    any: AtomicBool,
}

impl Cancelled {
    pub fn add(&self, call: CallId) {
        let mut calls = self.calls.lock();
        calls.push(call);
        self.any.store(true, Ordering::Relaxed);
    }

    pub fn remove(&self, call: CallId) {
        let mut calls = self.calls.lock();
        calls.retain(|other| *other != call);
        self.any.store(!calls.is_empty(), Ordering::Relaxed);
    }

    fn has(&self, call: CallId) -> bool {
        self.any.load(Ordering::Relaxed) && self.calls.lock().contains(&call)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Scripts,
    Tests { has_coverage: bool },
}

pub struct Machine {
    lua: Lua,
    /// `run(job, method, params)` of `run.luau`.
    run: Function,
    jobs: Rc<RefCell<Jobs>>,
    /// The job that is running, and when its time is up by `own_time`.
    slice: Rc<Cell<(CallId, Instant)>>,
    /// Where the script was when its time was up.
    timed_out: Rc<RefCell<Option<String>>>,
    collect_above: Cell<usize>,
}

impl Machine {
    pub fn new(
        world: &World,
        jobs: &Rc<RefCell<Jobs>>,
        cancelled: &Arc<Cancelled>,
        purpose: Purpose,
    ) -> mlua::Result<Self> {
        let lua = Lua::new();
        let run = host::install(&lua, world, jobs, purpose != Purpose::Scripts)?;
        if purpose == (Purpose::Tests { has_coverage: true }) {
            Coverage::start(&lua);
        }
        lua.sandbox(true)?;
        lua.set_memory_limit(MEMORY_LIMIT)?;

        let slice = Rc::new(Cell::new((0, Instant::now())));
        let timed_out = Rc::new(RefCell::new(None));
        let (running, tripped, cancelled) = (slice.clone(), timed_out.clone(), cancelled.clone());
        // Once this fails, every call and loop fails anew, so `pcall` cannot hold the error back.
        lua.set_interrupt(move |lua| match running.get() {
            (job, _) if cancelled.has(job) => Err(mlua::Error::runtime("cancelled")),
            (_, deadline) if own_time() < deadline => Ok(VmState::Continue),
            _ => {
                tripped.borrow_mut().get_or_insert_with(|| place_of_script(lua));
                Err(mlua::Error::runtime("time limit"))
            }
        });
        let collect_above = Cell::new(MEMORY_LIMIT / 4);
        Ok(Self { lua, run, jobs: jobs.clone(), slice, timed_out, collect_above })
    }

    pub fn handle(&self, call: CallId, request: LuauRequest) -> Result<(), Fault> {
        match request {
            LuauRequest::Run { method, params } => self.start(
                call,
                &method,
                &serde_json::from_str(params.get()).map_err(Fault::internal)?,
            )?,
            LuauRequest::Wait { task, timeout } => {
                self.jobs.borrow_mut().follow(call, task, timeout)?
            }
            LuauRequest::Health => {
                let mut health = self.jobs.borrow().health();
                health["memory_bytes"] = self.lua.used_memory().into();
                health["memory_limit_bytes"] = MEMORY_LIMIT.into();
                Response::Answer(call, Ok(health)).send();
            }
        }
        Ok(())
    }

    pub fn start(&self, job: CallId, method: &str, params: &Value) -> Result<(), Fault> {
        let no_room = |error| Fault::new("limit", host::describe(&error));
        let params = json::to_lua(&self.lua, params).map_err(no_room)?;
        let thread = self.lua.create_thread(self.run.clone()).map_err(no_room)?;
        self.jobs.borrow_mut().start(job, thread.clone(), method == "execute");
        self.resume(job, &thread, (job, method, params));
        Ok(())
    }

    /// False if no thread's time has come.
    pub fn wake_one(&self) -> bool {
        let Some((job, thread)) = self.jobs.borrow_mut().schedule.pop_due() else { return false };
        if thread.is_resumable() {
            self.resume(job, &thread, ());
        }
        true
    }

    pub fn take_coverage(&self) -> Coverage {
        Coverage::take(&self.lua)
    }

    /// Resumes the thread that was left for this, with the errand's reply or else why there is none.
    pub fn end_errand(&self, errand: ErrandId, outcome: &Outcome) {
        let Some((job, thread)) = self.jobs.borrow_mut().take_errand(errand) else { return };
        let reply = outcome.as_ref().map_err(|fault| fault.message.clone());
        match reply.and_then(|reply| {
            json::to_lua(&self.lua, reply).map_err(|error| host::describe(&error))
        }) {
            Ok(reply) => self.resume(job, &thread, reply),
            Err(problem) => self.resume(job, &thread, (mlua::Nil, problem)),
        }
    }

    pub fn resume(&self, job: CallId, thread: &Thread, args: impl IntoLuaMulti) {
        self.jobs.borrow_mut().current = job;
        self.slice.set((job, own_time() + TIME_LIMIT));
        let outcome = thread.resume::<()>(args);
        let mut jobs = self.jobs.borrow_mut();
        if let Some(place) = self.timed_out.take() {
            let reason = format!(
                "{place}time limit: the script ran for {} s without a pause and was stopped; \
                 call task.wait() now and then in long work",
                TIME_LIMIT.as_secs()
            );
            if jobs.abort(job, State::Failed(reason.clone())).is_none() {
                jobs.log_thread_error(reason);
            }
        } else if let Err(error) = outcome {
            jobs.thread_failed(thread, host::describe(&error));
        }
    }

    /// What to tell callers, if live data leaves no room to work. Luau does not collect when an allocation fails,
    /// so garbage is collected here before it can starve the next script.
    pub fn why_full(&self) -> Option<String> {
        let over = |limit| self.lua.used_memory() > limit;
        if over(self.collect_above.get()) {
            self.lua.gc_collect().ok();
            let live = self.lua.used_memory();
            self.collect_above.set(live + (MEMORY_LIMIT - MEMORY_RESERVE).saturating_sub(live) / 4);
        }
        over(MEMORY_LIMIT - MEMORY_RESERVE).then(|| {
            format!(
                "not enough memory: the world's scripts hold all of their {} MiB, so Luau was \
                 restarted; globals and tasks are gone, files are kept",
                MEMORY_LIMIT >> 20
            )
        })
    }
}

/// A clock that stands still while this thread waits for another process to free the database.
fn own_time() -> Instant {
    Instant::now() - waiting::time_waited()
}

/// As in `/source/a.luau:3: `, for the innermost function that is not the engine's own.
fn place_of_script(lua: &Lua) -> String {
    let place = |frame: &mlua::debug::Debug| {
        let source = frame.source().source?;
        let name = source.strip_prefix('=').filter(|name| *name != host::CHUNK_NAME)?;
        Some(format!("{name}:{}: ", frame.current_line()?))
    };
    (0..).map_while(|level| lua.inspect_stack(level, place)).flatten().next().unwrap_or_default()
}
