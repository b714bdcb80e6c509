//! The headless engine: Luau, files and a shell for each world. It renders nothing.

mod fault;
mod file_methods;
mod guides;
mod install;
mod luau;
mod manifest;
mod params;
mod path;
mod shell;
mod starters;
mod world;

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;

use self::luau::{Request, Worker};
use self::params::{Execute, LuauTest, SearchTools, UseTool, Wait, parse};
use self::world::World;
use crate::store::{Store, new_id};

pub use self::fault::Fault;
pub use self::starters::starters;

type Outcome = Result<Value, Fault>;

const SEARCH_TIMEOUT: Duration = Duration::from_secs(10);

const METHODS: &str = "execute, wait, read_file, write_file, edit_file, bash, luau_test, guides, \
                       search_tools, use_tool, instance_health";

/// The engines of all worlds. A world's Luau machine starts with its first script.
#[derive(Clone)]
pub struct Engines {
    store: Store,
    runs: Arc<Mutex<HashMap<String, Run>>>,
}

/// One life of a world's globals and tasks.
struct Run {
    id: String,
    worker: Option<Worker>,
}

impl Default for Run {
    fn default() -> Self {
        Self { id: new_id("run"), worker: None }
    }
}

impl Engines {
    pub fn new(store: Store) -> Self {
        Self { store, runs: Arc::default() }
    }

    /// Runs a method of the bridge. The caller has checked that `user` owns `world`.
    pub async fn call(&self, user: &str, world: &str, method: &str, params: Value) -> Outcome {
        let world = World { store: self.store.clone(), user: user.into(), guid: world.into() };
        match method {
            "execute" => self.run(world, "execute", parse::<Execute>(params)?).await,
            "luau_test" => self.run(world, "luau_test", parse::<LuauTest>(params)?).await,
            "search_tools" => search_tools(world, parse(params)?).await,
            "use_tool" => self.run(world, "use_tool", parse::<UseTool>(params)?.checked()?).await,
            "wait" => {
                let (task, timeout) = parse::<Wait>(params)?.task_and_timeout()?;
                self.ask(world, Request::Wait { task, timeout }).await
            }
            "instance_health" => self.health(world).await,
            "read_file" => blocking(move || file_methods::read(&world, parse(params)?)).await,
            "write_file" => blocking(move || file_methods::write(&world, parse(params)?)).await,
            "edit_file" => blocking(move || file_methods::edit(&world, parse(params)?)).await,
            "bash" => shell::run(world, parse(params)?).await,
            "guides" => Ok(guides::answer(parse(params)?)?),
            "capture" => Err(Fault::new("unsupported", guides::CAPTURE.trim_end())),
            _ => Err(Fault::new(
                "unknown_method",
                format!("the local engine has no method {method:?}; it has {METHODS}"),
            )),
        }
    }

    /// An id that changes whenever a world's globals and task numbers start afresh.
    pub fn run_id(&self, world: &str) -> String {
        let mut runs = self.runs.lock();
        let run = runs.entry(world.into()).or_default();
        if run.worker.as_ref().is_some_and(|worker| !worker.is_alive()) {
            *run = Run::default();
        }
        run.id.clone()
    }

    /// Stops a world's scripts and forgets its globals. Its files stay.
    pub fn close(&self, world: &str) {
        self.runs.lock().remove(world);
    }

    async fn run(&self, world: World, method: &'static str, params: impl Serialize) -> Outcome {
        let params = serde_json::to_value(params).map_err(Fault::internal)?;
        self.ask(world, Request::Run { method, params }).await
    }

    async fn ask(&self, world: World, request: Request) -> Outcome {
        let answer = match &mut self.runs.lock().entry(world.guid.clone()).or_default().worker {
            Some(worker) => worker.ask(request),
            none => none.insert(Worker::start(world)?).ask(request),
        };
        answer.await
    }

    async fn health(&self, world: World) -> Outcome {
        let mut health = self.ask(world.clone(), Request::Health).await?;
        health["ok"] = true.into();
        health["mode"] = "headless".into();
        health["world"] = world.guid.as_str().into();
        let entries = blocking(move || world.read(|files| files.walk("/"))).await?;
        let sizes: Vec<i64> = entries.iter().filter_map(|entry| entry.size).collect();
        health["files"] = sizes.len().into();
        health["file_bytes"] = sizes.iter().sum::<i64>().into();
        Ok(health)
    }
}

/// Listing a toolbox runs its file, which a stranger may have written. So the search gets a machine
/// of its own, which cannot write, shares no globals and ends with the call.
async fn search_tools(world: World, params: SearchTools) -> Outcome {
    let worker = Worker::start(World { store: world.store.read_only(), ..world })?;
    let params = serde_json::to_value(params).map_err(Fault::internal)?;
    let reply = worker.ask(Request::Run { method: "search_tools", params }).await?;
    let Some(task) = reply["taskId"].as_u64() else { return Ok(reply) };
    let mut report = worker.ask(Request::Wait { task, timeout: SEARCH_TIMEOUT }).await?;
    let slow = "a toolbox takes too long to load; move the waiting from the top of its file into its tools";
    let error = Fault::new("script_error", report["error"].as_str().unwrap_or(slow));
    report.get_mut("result").map(Value::take).ok_or(error)
}

async fn blocking<T: Send + 'static>(
    job: impl FnOnce() -> crate::Result<T> + Send + 'static,
) -> Result<T, Fault> {
    Ok(tokio::task::spawn_blocking(job).await.map_err(Fault::internal)??)
}

/// Interpreters recurse as deeply as their input nests, so they get a large stack. The thread is
/// detached: a busy script must not delay the process's exit.
fn spawn_interpreter(
    name: &str,
    job: impl FnOnce() + Send + 'static,
) -> Result<std::thread::JoinHandle<()>, Fault> {
    let thread = std::thread::Builder::new().name(name.into()).stack_size(64 << 20);
    thread.spawn(job).map_err(Fault::internal)
}
