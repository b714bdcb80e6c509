//! The server's side of a worker process: it starts one, passes calls on, and ends it when it is
//! over its time or its memory.

use std::{
    collections::HashMap,
    env, io,
    path::{Path, PathBuf},
    process::Stdio,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::{Child, Command},
    sync::{mpsc, oneshot},
    task::{AbortHandle, JoinSet},
    time::{MissedTickBehavior, interval, sleep},
};
use zeromind_common::child;

use super::wire::{
    self, CallId, Context, Errand, ErrandId, OTHER_VERSION, Order, Request, Response,
    WORKER_COMMAND,
};
use super::{Fault, Outcome, World};

/// How often a worker that has work is looked at.
const TICK: Duration = Duration::from_millis(50);
/// A worker with nothing to do ends after this long. One that has a world's globals waits longer.
const SPARE_PATIENCE: Duration = Duration::from_secs(60);
const WORLD_PATIENCE: Duration = Duration::from_secs(60 * 60);

/// Each time is a little over the one at which the interpreter stops itself, and loses nothing.
#[derive(Clone, Copy)]
struct Limits {
    /// For how long the worker may leave a ping unanswered.
    time: Duration,
    memory_gib: u64,
    /// What the user loses when the worker is ended.
    loss: &'static str,
}

const LUAU: Limits = Limits {
    time: Duration::from_secs(7),
    memory_gib: 1,
    loss: "Luau was restarted; globals and tasks are gone, files are kept",
};
const SHELL: Limits =
    Limits { time: Duration::from_secs(32), memory_gib: 2, loss: "the call was stopped" };

static NEXT_CALL: AtomicU64 = AtomicU64::new(1);

enum Instruction {
    Call(CallId, Context, Request, oneshot::Sender<Outcome>),
    Cancel(CallId),
}

/// Does an errand that a worker's script has started. Dropping the future stops it.
pub type ErrandRunner = Box<dyn Fn(Context, Errand) -> BoxFuture<'static, Outcome> + Send + Sync>;

/// The errands of one worker's scripts. They stop when this is dropped.
struct Errands {
    runner: Option<ErrandRunner>,
    running: JoinSet<(ErrandId, Outcome)>,
    by_id: HashMap<ErrandId, AbortHandle>,
}

impl Errands {
    fn start(&mut self, id: ErrandId, context: Context, errand: Errand) {
        let run = self.runner.as_ref().map(|runner| runner(context, errand));
        let ending = async move {
            let Some(run) = run else {
                return (
                    id,
                    Err(Fault::new(
                        "unsupported",
                        "a toolbox cannot run a command while it is listed",
                    )),
                );
            };
            (id, run.await)
        };
        self.by_id.insert(id, self.running.spawn(ending));
    }
}

/// Dropping it kills the process.
pub struct Worker {
    instructions: mpsc::UnboundedSender<Instruction>,
    end: Arc<OnceLock<Fault>>,
    idle_since: Arc<Mutex<Option<Instant>>>,
}

impl Worker {
    /// `on_failure` is called if the process crashes, or meets a limit.
    pub fn start(
        data_dir: &Path,
        runner: Option<ErrandRunner>,
        on_failure: impl FnOnce() + Send + 'static,
    ) -> Result<Self, Fault> {
        let mut process = spawn(data_dir).map_err(|cause| {
            Fault::internal(format!("cannot start its process: {cause}; restart the agent"))
        })?;
        let (instructions, mut queue) = mpsc::unbounded_channel();
        let end = Arc::new(OnceLock::new());
        let idle_since = Arc::new(Mutex::new(None));
        let (recorded, idleness) = (Arc::clone(&end), Arc::clone(&idle_since));
        tokio::spawn(async move {
            let mut calls = HashMap::new();
            let errands = Errands { runner, running: JoinSet::new(), by_id: HashMap::new() };
            let failure = supervise(&mut process, &mut queue, &mut calls, errands, &idleness).await;
            // Before the callers hear of it, by the closing of their channels.
            let has_failed = failure.is_some_and(|fault| recorded.set(fault).is_ok());
            process.kill().await.ok();
            if has_failed {
                on_failure();
            }
        });
        Ok(Self { instructions, end, idle_since })
    }

    /// `None` while it has a call, a waiting thread or an errand.
    pub fn idle_since(&self) -> Option<Instant> {
        *self.idle_since.lock()
    }

    /// Why the process is gone, if it is.
    pub fn failure(&self) -> Option<&Fault> {
        self.end.get()
    }

    /// The request is on its way before the future is first polled. Dropping that cancels the call.
    pub fn ask(&self, world: &World, request: Request) -> impl Future<Output = Outcome> + use<> {
        let call = NEXT_CALL.fetch_add(1, Ordering::Relaxed);
        let context = Context::of(world);
        *self.idle_since.lock() = None;
        let (reply, answer) = oneshot::channel();
        self.instructions.send(Instruction::Call(call, context, request, reply)).ok();
        let mut unanswered = CancelOnDrop(Some(call), self.instructions.downgrade());
        let end = Arc::clone(&self.end);
        async move {
            let outcome = answer.await;
            unanswered.disarm();
            let closed = "the world's engine stopped before it answered; its files are kept";
            outcome.map_err(|_| end.get().cloned().unwrap_or(Fault::new("closed", closed)))?
        }
    }
}

struct CancelOnDrop(Option<CallId>, mpsc::WeakUnboundedSender<Instruction>);

impl CancelOnDrop {
    fn disarm(&mut self) {
        self.0 = None;
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        if let Some((call, instructions)) = self.0.zip(self.1.upgrade()) {
            instructions.send(Instruction::Cancel(call)).ok();
        }
    }
}

fn spawn(data_dir: &Path) -> io::Result<Child> {
    let mut command = Command::from(child::command(this_program()?));
    command.args([WORKER_COMMAND, env!("CARGO_PKG_VERSION")]).arg(data_dir);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        command.creation_flags(CREATE_NO_WINDOW);
    }
    command.kill_on_drop(true).spawn()
}

/// Linux can still start a program whose file an update has replaced.
fn this_program() -> io::Result<PathBuf> {
    let path = env::current_exe()?;
    Ok(if cfg!(target_os = "linux") && !path.exists() { "/proc/self/exe".into() } else { path })
}

/// Returns when the process has to end: with a fault, or with nothing if it is no longer wanted.
async fn supervise(
    process: &mut Child,
    instructions: &mut mpsc::UnboundedReceiver<Instruction>,
    calls: &mut HashMap<CallId, oneshot::Sender<Outcome>>,
    mut errands: Errands,
    idle_since: &Mutex<Option<Instant>>,
) -> Option<Fault> {
    let patience = if errands.runner.is_some() { WORLD_PATIENCE } else { SPARE_PATIENCE };
    let (mut input, pid) = (process.stdin.take()?, Pid::from_u32(process.id()?));
    let mut responses = BufReader::with_capacity(64 << 10, process.stdout.take()?).lines();
    let mut ticks = interval(TICK);
    // Time counts in ticks, so a machine that slept does not wake to find its workers late.
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (mut limits, mut system) = (SHELL, System::new());
    let (mut has_work, mut is_pinged, mut silence) = (false, false, Duration::ZERO);
    loop {
        let is_idle = !has_work && errands.running.is_empty() && instructions.is_empty();
        *idle_since.lock() = is_idle.then(Instant::now);
        let order = tokio::select! {
            biased;
            line = responses.next_line() => {
                silence = Duration::ZERO;
                match line.ok().flatten().and_then(|line| serde_json::from_str(&line).ok()) {
                    Some(Response::Answer(call, outcome)) => {
                        calls.remove(&call).map(|caller| caller.send(outcome));
                    }
                    Some(Response::StartErrand(id, context, errand)) => errands.start(id, context, errand),
                    Some(Response::StopErrand(id)) => _ = errands.by_id.remove(&id).inspect(AbortHandle::abort),
                    Some(Response::Alive { idle }) => {
                        (has_work, is_pinged) = (!idle || !calls.is_empty(), false);
                    }
                    None => return Some(crash(process, limits).await),
                }
                continue;
            }
            _ = ticks.tick(), if has_work => {
                silence += TICK;
                if let Some(fault) = limits.check(silence, resident_bytes(&mut system, pid)) {
                    return Some(fault);
                }
                if std::mem::replace(&mut is_pinged, true) {
                    continue;
                }
                Order::Ping
            }
            Some(ended) = errands.running.join_next() => {
                let Ok((id, outcome)) = ended else { continue };
                errands.by_id.remove(&id);
                has_work = true;
                Order::ErrandEnded(id, outcome)
            }
            instruction = instructions.recv() => match instruction? {
                Instruction::Call(call, context, request, caller) => {
                    limits = if matches!(request, Request::Luau(_)) { LUAU } else { SHELL };
                    if !std::mem::replace(&mut has_work, true) {
                        ticks.reset();
                    }
                    calls.insert(call, caller);
                    Order::Call(call, context, request)
                }
                Instruction::Cancel(call) => Order::Cancel(call),
            },
            () = sleep(patience), if is_idle => return Some(ended_for_idleness()),
        };
        if input.write_all(&wire::line(&order)).await.is_err() {
            return Some(crash(process, limits).await);
        }
    }
}

pub fn ended_for_idleness() -> Fault {
    Fault::new("closed", format!("the world was idle, so {}", LUAU.loss))
}

impl Limits {
    fn check(self, silence: Duration, resident_bytes: u64) -> Option<Fault> {
        let Self { time, memory_gib, loss } = self;
        let cause = if silence > time {
            format!("time limit: one operation ran for over {} s", time.as_secs())
        } else if resident_bytes > memory_gib << 30 {
            format!("not enough memory: the engine grew past {memory_gib} GiB")
        } else {
            return None;
        };
        Some(Fault::new("limit", format!("{cause}, so {loss}. Work on less data at a time")))
    }
}

fn resident_bytes(system: &mut System, pid: Pid) -> u64 {
    let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, memory);
    system.process(pid).map_or(0, sysinfo::Process::memory)
}

async fn crash(process: &mut Child, Limits { loss, .. }: Limits) -> Fault {
    let status = tokio::time::timeout(Duration::from_secs(1), process.wait()).await;
    let status = status.ok().and_then(Result::ok);
    if status.and_then(|status| status.code()) == Some(OTHER_VERSION.into()) {
        return Fault::internal("zeromind was updated while it ran; restart the agent");
    }
    let how = status.map(|status| format!(" ({status})")).unwrap_or_default();
    Fault::new("crashed", format!("the engine's process ended{how}, so {loss}"))
}
