//! The methods of the bridge, and where each one runs.

use std::{cmp::Reverse, collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json, value::to_raw_value};
use tokio::sync::Semaphore;

use super::params::{Bash, Execute, LuauTest, SearchTools, UseTool, Wait};
use super::sync_methods::SYNC_STEP;
use super::wire::{Errand, LuauRequest, Request, ShellCommand, Streams};
use super::{Fault, Outcome, World, file_methods, guides, parse, sync_methods, syntax, testing};
use super::{
    spares::Spares,
    supervisor::{ErrandRunner, Worker, ended_for_idleness},
};
use crate::store::{Store, files::StepTag, new_id};

const SEARCH_TIMEOUT: Duration = Duration::from_secs(10);
/// Each errand of a world's scripts takes a process. Further ones wait.
const ERRANDS_AT_ONCE: usize = 8;
/// So many worlds with nothing to do keep their workers, and so their globals.
const IDLE_WORKERS: usize = 8;

const METHODS: &str = "execute, wait, read_file, write_file, edit_file, bash, luau_test, guides, \
                       search_tools, use_tool, instance_health, list_files, read_files, write_files";

/// The engines of all worlds. A world's worker starts with its first script.
pub struct Engines {
    store: Store,
    runs: Mutex<HashMap<String, Run>>,
    spares: Arc<Spares>,
    /// Syntax checks take turns, or an upload would start a process for each file.
    checking: tokio::sync::Mutex<()>,
    on_restart: Arc<dyn Fn() + Send + Sync>,
}

/// One life of a world's globals and tasks.
struct Run {
    id: String,
    worker: Option<Worker>,
    /// What ended the run before this one.
    last_failure: Option<Fault>,
}

impl Run {
    fn after(last_failure: Option<Fault>) -> Self {
        Self { id: new_id("run"), worker: None, last_failure }
    }
}

impl Engines {
    /// `on_restart` is called when a world has got a new `run_id`.
    pub fn new(store: Store, on_restart: impl Fn() + Send + Sync + 'static) -> Self {
        let (runs, spares, checking) = Default::default();
        Self { store, runs, spares, checking, on_restart: Arc::new(on_restart) }
    }

    /// The caller has checked that `user` owns `world`. Dropping the future stops the call.
    pub async fn call(&self, user: &str, world: &str, method: &str, params: Value) -> Outcome {
        let named = |name| params[name].as_str().map(String::from);
        let mut step =
            StepTag { caller: named("caller").unwrap_or_default(), ..StepTag::new(method) };
        // An upload or a sync is many writes, which name the same step so that one undo takes all back.
        if let Some(call) = named("step") {
            let tool = if method == "write_files" { SYNC_STEP } else { "an upload" };
            step = StepTag { call, tool: tool.into(), ..step };
        }
        let world =
            &World { store: self.store.clone(), user: user.into(), guid: world.into(), step };
        match method {
            "execute" => self.ask(world, run(method, parse::<Execute>(params)?.checked()?)?).await,
            "luau_test" => self.ask(world, run(method, parse::<LuauTest>(params)?)?).await,
            "use_tool" => self.ask(world, run(method, parse::<UseTool>(params)?.checked()?)?).await,
            "search_tools" => {
                self.search_tools(world, run(method, parse::<SearchTools>(params)?)?).await
            }
            "wait" => {
                let (task, timeout) = parse::<Wait>(params)?.task_and_timeout()?;
                self.ask(world, LuauRequest::Wait { task, timeout }).await
            }
            "instance_health" => self.health(world).await,
            "read_file" => world.blocking(|world| file_methods::read(world, parse(params)?)).await,
            "write_file" => {
                self.change_file(world, |it| file_methods::write(it, parse(params)?)).await
            }
            "edit_file" => {
                self.change_file(world, |it| file_methods::edit(it, parse(params)?)).await
            }
            "list_files" => world.blocking(|world| sync_methods::list(world, parse(params)?)).await,
            "read_files" => world.blocking(|world| sync_methods::read(world, parse(params)?)).await,
            "write_files" => {
                let (reply, written) =
                    world.blocking(|it| sync_methods::write(it, parse(params)?)).await?;
                Ok(self.with_diagnostics(world, written, reply).await)
            }
            "bash" => {
                let Bash { command } = parse(params)?;
                let reply = run_shell(
                    &self.spares,
                    world,
                    ShellCommand { line: command, streams: Streams::Text },
                )
                .await?;
                let written = world.blocking(|world| world.read(|files| files.written())).await?;
                Ok(self.with_diagnostics(world, written, reply).await)
            }
            "guides" => Ok(guides::answer(parse(params)?)?),
            "capture" => Err(Fault::new("unsupported", guides::CAPTURE.trim_end())),
            _ => Err(Fault::new(
                "unknown_method",
                format!("the local engine has no method {method:?}; it has {METHODS}"),
            )),
        }
    }

    /// An id that changes whenever a world's worker is lost, with its globals and tasks.
    pub fn run_id(&self, world: &str) -> String {
        self.with_run(world, |run| run.id.clone())
    }

    /// Stops a world's scripts and forgets its globals. Its files stay.
    pub fn close(&self, world: &str) {
        self.runs.lock().remove(world);
    }

    fn with_run<T>(&self, world: &str, job: impl FnOnce(&mut Run) -> T) -> T {
        let mut runs = self.runs.lock();
        let run = runs.entry(world.into()).or_insert_with(|| Run::after(None));
        if let Some(fault) = run.worker.as_ref().and_then(Worker::failure) {
            *run = Run::after(Some(fault.clone()));
        }
        job(run)
    }

    async fn ask(&self, world: &World, request: LuauRequest) -> Outcome {
        let answer = self.with_run(&world.guid, |run| {
            let on_restart = self.on_restart.clone();
            let worker = match &mut run.worker {
                Some(worker) => worker,
                none => none.insert(Worker::start(
                    self.store.folder(),
                    Some(self.errand_runner()),
                    move || on_restart(),
                )?),
            };
            Ok::<_, Fault>(worker.ask(world, Request::Luau(request)))
        });
        self.end_surplus_workers();
        answer?.await
    }

    fn end_surplus_workers(&self) {
        let mut runs = self.runs.lock();
        let idle =
            runs.values_mut().filter_map(|run| Some((run.worker.as_ref()?.idle_since()?, run)));
        let mut idle = Vec::from_iter(idle);
        idle.sort_by_key(|(since, _)| Reverse(*since));
        let surplus = idle.into_iter().skip(IDLE_WORKERS);
        let ended = surplus.map(|(_, run)| *run = Run::after(Some(ended_for_idleness()))).count();
        drop(runs);
        if ended > 0 {
            (self.on_restart)();
        }
    }

    fn errand_runner(&self) -> ErrandRunner {
        let (store, spares) = (self.store.clone(), self.spares.clone());
        let turns = Arc::new(Semaphore::new(ERRANDS_AT_ONCE));
        Box::new(move |context, errand| {
            let (world, spares, turns) = (context.open(&store), spares.clone(), turns.clone());
            Box::pin(async move {
                let _turn = turns.acquire().await;
                match errand {
                    Errand::Shell(command) => run_shell(&spares, &world, command).await,
                    Errand::Tests(params) => testing::report(&spares, world, params).await,
                }
            })
        })
    }

    async fn health(&self, world: &World) -> Outcome {
        let mut health = self.ask(world, LuauRequest::Health).await?;
        let (files, bytes) = world.blocking(|world| world.read(|files| files.totals())).await?;
        health["ok"] = true.into();
        health["mode"] = "headless".into();
        health["world"] = world.guid.as_str().into();
        health["files"] = files.into();
        health["file_bytes"] = bytes.into();
        if let Some(fault) = self.with_run(&world.guid, |run| run.last_failure.clone()) {
            health["last_restart"] = fault.message.into();
        }
        Ok(health)
    }

    /// Listing a toolbox runs its file, which a stranger may have written. So the search gets a
    /// Luau of its own, which cannot write, shares no globals and ends with the call.
    async fn search_tools(&self, world: &World, search: LuauRequest) -> Outcome {
        let world = &World { store: world.store.read_only(), ..world.clone() };
        let worker = self.spares.take(world)?;
        let mut reply = worker.ask(world, Request::Luau(search)).await?;
        if let Some(task) = reply["taskId"].as_u64() {
            let wait = LuauRequest::Wait { task, timeout: SEARCH_TIMEOUT };
            let mut report = worker.ask(world, Request::Luau(wait)).await?;
            let slow = "a toolbox takes too long to load; move the waiting from the top of its \
                        file into its tools";
            let error = Fault::new("script_error", report["error"].as_str().unwrap_or(slow));
            reply = report.get_mut("result").map(Value::take).ok_or(error)?;
        }
        worker.ask(world, Request::DropLuau).await?;
        self.spares.put_back(worker);
        Ok(reply)
    }

    async fn change_file(
        &self,
        world: &World,
        change: impl FnOnce(&World) -> crate::Result<Value> + Send + 'static,
    ) -> Outcome {
        let reply = world.blocking(change).await?;
        let written = Vec::from_iter(reply["path"].as_str().map(Into::into));
        Ok(self.with_diagnostics(world, written, reply).await)
    }

    /// Adds the syntax errors of the files that a call has written. The call succeeded either way.
    async fn with_diagnostics(
        &self,
        world: &World,
        mut paths: Vec<String>,
        mut reply: Value,
    ) -> Value {
        paths.retain(|path| syntax::is_luau(path));
        if paths.is_empty() {
            return reply;
        }
        let _turn = self.checking.lock().await;
        match self.spares.ask(world, Request::Check { paths }).await {
            Ok(none) if none == json!([]) => {}
            Ok(found) => reply["diagnostics"] = found,
            Err(_) => reply["warning"] = "The Luau is saved, but could not be checked.".into(),
        }
        reply
    }
}

async fn run_shell(spares: &Spares, world: &World, command: ShellCommand) -> Outcome {
    let fault = match spares.ask(world, Request::Shell(command)).await {
        Err(fault) => fault,
        reply => return reply,
    };
    let aftermath = match world.blocking(|world| world.read(|files| files.step_of_call())).await? {
        Some(_) => "zm undo takes back what it had changed",
        None => "It had changed nothing outside /tmp",
    };
    Err(Fault { message: format!("{}. {aftermath}", fault.message), ..fault })
}

fn run(method: &str, params: impl Serialize) -> Result<LuauRequest, Fault> {
    let params = to_raw_value(&params).map_err(Fault::internal)?;
    Ok(LuauRequest::Run { method: method.into(), params })
}
