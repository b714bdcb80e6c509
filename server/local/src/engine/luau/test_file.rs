//! Runs one file's tests, in a Luau of their own and on a simulated clock.
//!
//! Each test is a job, so an error in any thread that it has started is its own, however late it comes.

use std::{
    cell::RefCell,
    collections::HashMap,
    rc::Rc,
    sync::Arc,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::coverage::Coverage;
use super::jobs::{Jobs, State};
use super::machine::{Machine, Purpose};
use crate::engine::wire::{CallId, Errand, Response, TestRequest};
use crate::engine::{Fault, Outcome, World, shell};

/// The name under which a failure of the file itself is reported, and that of its only test.
pub const WHOLE_FILE: &str = "(the file itself)";

const TIME_LIMIT: Duration = Duration::from_secs(60);
/// How often threads may be woken while one test waits. That is over an hour of frames.
const MAX_WAKES: usize = 250_000;
/// After the last test, threads are woken this often in all. Then each gets a few more turns, so
/// that loops do not keep a far timer from its turn.
const LATE_WAKES: usize = 20_000;
const LAST_WAKES_EACH: usize = 10;
const LOADING: CallId = 0;

#[derive(Serialize, Deserialize)]
pub struct TestCase {
    pub name: String,
    /// Nothing for a test that passed.
    pub error: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct TestedFile {
    pub tests: Vec<TestCase>,
    /// What its tests printed.
    pub logs: Vec<String>,
    pub coverage: Coverage,
}

impl TestedFile {
    pub fn failed(error: String) -> Self {
        Self {
            tests: vec![TestCase { name: WHOLE_FILE.into(), error: Some(error) }],
            ..Self::default()
        }
    }
}

struct Runner {
    world: World,
    machine: Machine,
    jobs: Rc<RefCell<Jobs>>,
    started: Instant,
    last_sign_of_life: Instant,
}

pub fn run(world: World, TestRequest { path, filter, has_coverage }: &TestRequest) -> Outcome {
    let mut runner = Runner::new(world, *has_coverage)?;
    let loaded = runner.run_job(LOADING, "loadTests", json!([path, WHOLE_FILE]))?;
    let names: Vec<String> = serde_json::from_value(loaded).unwrap_or_default();
    let is_wanted =
        |name: &str| format!("{path} {name}").to_lowercase().contains(&filter.to_lowercase());
    let wanted = Vec::from_iter(names.iter().zip(1..).filter(|(name, _)| is_wanted(name)));
    for (_, job) in &wanted {
        runner.run_job(*job, "runTest", json!(job))?;
    }
    runner.run_late_threads()?;

    let mut tested =
        TestedFile { coverage: runner.machine.take_coverage(), ..TestedFile::default() };
    let jobs = runner.jobs.borrow();
    // A file that fails to load might have had a wanted test, unless the filter is the path of others.
    let is_path = filter.contains('/') || filter.contains(".test") || filter.contains(".spec");
    if let Some(error) = jobs.error_of(LOADING)
        && (!wanted.is_empty() || !is_path || is_wanted(""))
    {
        tested.tests = TestedFile::failed(error).tests;
    }
    tested.tests.extend(
        wanted
            .iter()
            .map(|(name, job)| TestCase { name: name.to_string(), error: jobs.error_of(*job) }),
    );
    tested.logs = jobs.background.lines();
    Ok(json!(tested))
}

/// The lines of these files, none of which has run.
pub fn unused_lines(world: World, paths: &[String]) -> Outcome {
    let mut runner = Runner::new(world, true)?;
    runner.run_job(LOADING, "compile", json!(paths))?;
    Ok(json!(runner.machine.take_coverage()))
}

impl Runner {
    fn new(world: World, has_coverage: bool) -> Result<Self, Fault> {
        let jobs = Rc::new(RefCell::new(Jobs::for_tests()));
        let machine = Machine::new(&world, &jobs, &Arc::default(), Purpose::Tests { has_coverage });
        let (machine, now) = (machine.map_err(Fault::internal)?, Instant::now());
        Ok(Self { world, machine, jobs, started: now, last_sign_of_life: now })
    }

    /// Runs threads until the job has ended. Gives its value, or null if it failed.
    fn run_job(&mut self, job: CallId, method: &str, params: Value) -> Outcome {
        self.machine.start(job, method, &params)?;
        for wakes in 0.. {
            self.catch_up()?;
            match self.jobs.borrow().state_of(job) {
                Some(State::Running(_)) => {}
                Some(State::Finished(value)) => return Ok(value.clone()),
                _ => break,
            }
            let why = if wakes == MAX_WAKES {
                format!("it was still waiting after {MAX_WAKES} pauses")
            } else if self.machine.wake_one() {
                continue;
            } else {
                "it waits for something that no thread is left to do".into()
            };
            self.jobs.borrow_mut().abort(job, State::Failed(why));
        }
        Ok(Value::Null)
    }

    /// A loop never ends by itself, so the turns are limited.
    fn run_late_threads(&mut self) -> Result<(), Fault> {
        let mut wakes = HashMap::<_, usize>::new();
        for turn in 0..2 * LATE_WAKES {
            let Some((job, thread)) = self.jobs.borrow_mut().schedule.pop_due() else { break };
            let count = wakes.entry(thread.to_pointer()).or_default();
            *count += usize::from(turn >= LATE_WAKES);
            if *count <= LAST_WAKES_EACH && thread.is_resumable() {
                self.machine.resume(job, &thread, ());
            }
            if thread.is_finished() {
                wakes.remove(&thread.to_pointer());
            }
            self.catch_up()?;
        }
        Ok(())
    }

    /// Does what a thread has left to do, before any time passes, and keeps the limits.
    fn catch_up(&mut self) -> Result<(), Fault> {
        let next_errand = || self.jobs.borrow_mut().unsent_errands.pop_front();
        while let Some((id, _, Errand::Shell(command))) = next_errand() {
            self.machine.end_errand(id, &shell::run(self.world.clone(), &command));
        }
        if self.last_sign_of_life.elapsed() > Duration::from_secs(1) {
            self.last_sign_of_life = Instant::now();
            Response::Alive { idle: false }.send();
        }
        if self.started.elapsed() > TIME_LIMIT {
            let limit = TIME_LIMIT.as_secs();
            return Err(Fault::new(
                "limit",
                format!("its tests ran for over {limit} s; split the file"),
            ));
        }
        self.machine.why_full().map_or(Ok(()), |reason| Err(Fault::new("limit", reason)))
    }
}
