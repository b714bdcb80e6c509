//! The calls that a machine is running, their sleeping threads, and the callers who wait for them.
//!
//! Every call is a job. One that outlasts its caller's patience is kept, as a background task.

use std::{
    collections::{BTreeMap, VecDeque},
    time::{Duration, Instant},
};

use mlua::Thread;
use serde_json::{Value, json};

use super::{logs::Logs, schedule::Schedule};
use crate::engine::wire::{CallId, Context, Errand, ErrandId, Response};
use crate::engine::{Fault, Outcome};

const PROMOTE_AFTER: Duration = Duration::from_secs(1);
const MAX_RUNNING_TASKS: usize = 64;
const MAX_ENDED_TASKS: usize = 128;
const MAX_ERRANDS: usize = 256;
const MAX_CHANGES_OF_CALLER: usize = 10_000;

pub enum State {
    Running(Thread),
    Finished(Value),
    Failed(String),
    Cancelled,
}

impl State {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Running(_) => "running",
            Self::Finished(_) => "finished",
            Self::Failed(_) => "failed",
            Self::Cancelled => "cancelled",
        }
    }

    fn is_running(&self) -> bool {
        matches!(self, Self::Running(_))
    }
}

struct Job {
    state: State,
    logs: Logs,
    /// Whether the reply is `{result, state}`, as for `execute`, or the value itself.
    enveloped: bool,
    is_task: bool,
    /// The first error of a thread that it started.
    thread_error: Option<String>,
}

struct Waiter {
    job: u64,
    until: Instant,
    caller: CallId,
}

#[derive(Default)]
pub struct Jobs {
    jobs: BTreeMap<u64, Job>,
    waiters: Vec<Waiter>,
    pub schedule: Schedule,
    /// Those that have not ended, each with its job and the thread that takes its reply.
    errands: BTreeMap<ErrandId, (u64, Thread)>,
    pub unsent_errands: VecDeque<(ErrandId, Context, Errand)>,
    last_errand: ErrandId,
    pub wants_restart: bool,
    /// A file's tests have one log, and no caller waits for any of them.
    is_for_tests: bool,
    /// Tasks that have ended, oldest first.
    ended: Vec<u64>,
    /// The job whose code is running now.
    pub current: u64,
    /// Who started the jobs from each id on. It is kept apart, since a job's threads may outlive the job.
    callers: BTreeMap<u64, String>,
    /// Output of threads that outlived their job.
    pub background: Logs,
}

impl Jobs {
    pub fn for_tests() -> Self {
        Self { schedule: Schedule::simulated(), is_for_tests: true, ..Self::default() }
    }

    /// A job has the id of the call that started it.
    pub fn start(&mut self, id: u64, thread: Thread, enveloped: bool) {
        let (state, logs) = (State::Running(thread), Logs::default());
        self.jobs.insert(id, Job { state, logs, enveloped, is_task: false, thread_error: None });
        let waiter = Waiter { job: id, until: Instant::now() + PROMOTE_AFTER, caller: id };
        self.waiters.extend((!self.is_for_tests).then_some(waiter));
    }

    pub fn state_of(&self, job: u64) -> Option<&State> {
        self.jobs.get(&job).map(|job| &job.state)
    }

    /// Why a job has failed, or else the first error of one of its threads.
    pub fn error_of(&self, job: u64) -> Option<String> {
        let job = self.jobs.get(&job)?;
        match &job.state {
            State::Finished(_) => job.thread_error.clone(),
            State::Failed(error) => Some(error.clone()),
            State::Running(_) | State::Cancelled => Some("it did not end".into()),
        }
    }

    /// Whether a job is running, or has left threads that are.
    pub fn is_active(&self, job: u64) -> bool {
        self.state_of(job).is_some_and(State::is_running)
            || self.schedule.threads().chain(self.errands.values()).any(|(owner, _)| *owner == job)
    }

    pub fn note_caller(&mut self, job: u64, caller: &str) {
        if self.callers.last_key_value().is_none_or(|(_, last)| last != caller) {
            self.callers.insert(job, caller.into());
        }
        if self.callers.len() > MAX_CHANGES_OF_CALLER {
            self.callers.pop_first();
        }
    }

    pub fn current_caller(&self) -> &str {
        self.callers.range(..=self.current).next_back().map_or("", |(_, caller)| caller)
    }

    pub fn follow(&mut self, caller: CallId, task: u64, timeout: Duration) -> Result<(), Fault> {
        self.task(task)?;
        self.waiters.push(Waiter { job: task, until: Instant::now() + timeout, caller });
        Ok(())
    }

    /// Stops what the call started. A task that it only waited for goes on.
    pub fn cancel(&mut self, call: CallId) {
        self.abort(call, State::Cancelled);
        for waiter in self.waiters.iter_mut().filter(|waiter| waiter.caller == call) {
            waiter.until = Instant::now();
        }
    }

    pub fn task(&self, id: u64) -> Result<&State, Fault> {
        self.task_job(id).map(|job| &job.state)
    }

    pub fn logs(&self, task: u64) -> Result<Vec<String>, Fault> {
        self.task_job(task).map(|job| job.logs.lines())
    }

    fn task_job(&self, id: u64) -> Result<&Job, Fault> {
        self.jobs.get(&id).filter(|job| job.is_task).ok_or_else(|| unknown_task(id))
    }

    pub fn tasks(&self) -> Vec<Value> {
        let tasks = self.jobs.iter().filter(|(_, job)| job.is_task);
        tasks.map(|(id, job)| json!({"taskId": id, "status": job.state.name()})).collect()
    }

    pub fn health(&self) -> Value {
        json!({
            "running_tasks": self.running_tasks(),
            "sleeping_threads": self.schedule.threads().count(),
            "background_logs": self.background.lines(),
        })
    }

    pub fn log(&mut self, text: &[u8]) {
        let job = self.jobs.get_mut(&self.current);
        let job = job.filter(|job| job.state.is_running() && !self.is_for_tests);
        job.map_or(&mut self.background, |job| &mut job.logs).push(text);
    }

    /// Ends a running job and gives its main thread. A job that has already ended stays as it is.
    pub fn end(&mut self, id: u64, state: State) -> Option<Thread> {
        let job = self.jobs.get_mut(&id)?;
        let State::Running(thread) = &job.state else { return None };
        let thread = thread.clone();
        job.state = state;
        if job.is_task {
            self.ended.push(id);
        }
        Some(thread)
    }

    /// Ends a job together with the threads that it started.
    pub fn abort(&mut self, id: u64, state: State) -> Option<Thread> {
        self.schedule.remove(|job| job == id);
        self.stop_errands(|_, job| job == id);
        self.end(id, state)
    }

    /// An error in a job's main thread fails the job; in any other thread it is logged.
    pub fn thread_failed(&mut self, thread: &Thread, error: String) {
        match self.jobs.get(&self.current) {
            Some(Job { state: State::Running(main), .. }) if main == thread => {
                self.end(self.current, State::Failed(error));
            }
            _ => self.log_thread_error(error),
        }
    }

    pub fn log_thread_error(&mut self, error: String) {
        self.log(format!("[error] {error}").as_bytes());
        if let Some(job) = self.jobs.get_mut(&self.current) {
            job.thread_error.get_or_insert(error);
        }
    }

    /// Fails the tasks that are running and the calls that are not yet answered.
    pub fn fail_all(&mut self, reason: &str) {
        for (id, job) in &mut self.jobs {
            if job.is_task && job.state.is_running() {
                self.ended.push(*id);
            } else if job.is_task {
                continue;
            }
            job.state = State::Failed(reason.to_owned());
        }
        self.background.push(format!("[error] {reason}").as_bytes());
        self.schedule.remove(|_| true);
        self.stop_errands(|_, _| true);
    }

    pub fn start_errand(
        &mut self,
        context: Context,
        errand: Errand,
        on_end: Thread,
    ) -> mlua::Result<ErrandId> {
        if self.errands.len() >= MAX_ERRANDS {
            return Err(mlua::Error::runtime(format!(
                "{MAX_ERRANDS} commands are already running or waiting; await some of them first"
            )));
        }
        self.last_errand += 1;
        self.errands.insert(self.last_errand, (self.current, on_end));
        self.unsent_errands.push_back((self.last_errand, context, errand));
        Ok(self.last_errand)
    }

    pub fn take_errand(&mut self, errand: ErrandId) -> Option<(u64, Thread)> {
        self.errands.remove(&errand)
    }

    /// `is_chosen` is given each errand's id and its job's.
    pub fn stop_errands(&mut self, is_chosen: impl Fn(ErrandId, u64) -> bool) {
        for (stopped, _) in self.errands.extract_if(.., |errand, (job, _)| is_chosen(*errand, *job))
        {
            self.unsent_errands.retain(|(errand, ..)| *errand != stopped);
            Response::StopErrand(stopped).send();
        }
    }

    pub fn sleep(&mut self, thread: Thread, time: Duration) -> mlua::Result<()> {
        match self.state_of(self.current) {
            Some(State::Cancelled) => Ok(()),
            _ => self.schedule.add(self.current, thread, time),
        }
    }

    /// Nothing if no thread sleeps and no caller waits.
    pub fn time_to_next_event(&self) -> Option<Duration> {
        let waiters = self
            .waiters
            .iter()
            .map(|waiter| waiter.until.saturating_duration_since(Instant::now()));
        waiters.chain(self.schedule.time_to_next()).min()
    }

    /// Answers each caller whose job has ended or whose time is up.
    pub fn answer_waiters(&mut self) {
        let now = Instant::now();
        for waiter in std::mem::take(&mut self.waiters) {
            let job = self.jobs.get(&waiter.job);
            if waiter.until > now && job.is_some_and(|job| job.state.is_running()) {
                self.waiters.push(waiter);
            } else {
                Response::Answer(waiter.caller, self.answer(waiter.job)).send();
            }
        }
        let surplus = self.ended.len().saturating_sub(MAX_ENDED_TASKS);
        for id in self.ended.drain(..surplus) {
            self.jobs.remove(&id);
        }
    }

    fn answer(&mut self, id: u64) -> Outcome {
        let mut job = self.jobs.remove(&id).ok_or_else(|| unknown_task(id))?;
        if !job.is_task && job.state.is_running() {
            job.is_task = self.running_tasks() < MAX_RUNNING_TASKS;
        }
        let logs = job.logs.lines();
        if job.is_task {
            let report = task_report(id, &job.state);
            self.jobs.insert(id, job);
            return Ok(with_logs(report, logs));
        }
        match job.state {
            State::Finished(result) if job.enveloped => {
                let mut reply = json!({"result": result, "state": {"mode": "headless"}});
                // So that a loop which was started twice does not go unnoticed.
                if let threads @ 1.. = self.schedule.threads().count() {
                    reply["state"]["waiting_threads"] = threads.into();
                }
                Ok(with_logs(reply, logs))
            }
            State::Finished(reply) => Ok(with_logs(reply, logs)),
            State::Failed(error) if logs.is_empty() => Err(Fault::new("script_error", error)),
            State::Failed(error) => {
                Err(Fault::new("script_error", format!("{error}\nlogs:\n{}", logs.join("\n"))))
            }
            State::Cancelled => Err(Fault::new("cancelled", "the call was cancelled")),
            State::Running(_) => {
                self.abort(id, State::Cancelled);
                Err(Fault::new(
                    "limit",
                    format!(
                        "the script was stopped while it waited, because {MAX_RUNNING_TASKS} tasks \
                         are running; see tasks.list() and end some with tasks.cancel(id)"
                    ),
                ))
            }
        }
    }

    fn running_tasks(&self) -> usize {
        self.jobs.values().filter(|job| job.is_task && job.state.is_running()).count()
    }
}

fn task_report(id: u64, state: &State) -> Value {
    let mut report = json!({"status": state.name(), "taskId": id});
    match state {
        State::Running(_) => report["location"] = format!("tasks.result({id})").into(),
        State::Finished(result) => report["result"] = result.clone(),
        State::Failed(error) => report["error"] = error.as_str().into(),
        State::Cancelled => {}
    }
    report
}

fn with_logs(mut reply: Value, logs: Vec<String>) -> Value {
    if let Some(fields) = reply.as_object_mut().filter(|_| !logs.is_empty()) {
        fields.insert("logs".into(), logs.into());
    }
    reply
}

fn unknown_task(id: u64) -> Fault {
    Fault::new(
        "not_found",
        format!("this world has no task {id}; tasks.list() gives those that it has"),
    )
}
