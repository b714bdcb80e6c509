//! The Rust functions under the Luau API. The `.luau` files beside this one build the API on them.

use std::{cell::RefCell, rc::Rc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use mlua::{
    BString, Error, Function, Lua, LuaString, Result, Table, Thread, Value, chunk::ChunkMode,
};

use super::coverage::Coverage;
use super::functions::Functions;
use super::jobs::{Jobs, State};
use super::{json, logs, vfs};
use crate::engine::modules::Modules;
use crate::engine::wire::{Context, Errand, ShellCommand, Streams};
use crate::engine::{Fault, World, install, parse, shell, syntax};
use crate::store::{files::StepTag, worlds};

/// What the engine's own Luau is called, so that errors can leave it out.
pub const CHUNK_NAME: &str = "engine";
/// In the order of loading. Each takes the host table and adds to it or to the globals.
const SCRIPTS: [&str; 6] = [
    include_str!("api.luau"),
    include_str!("tasks.luau"),
    include_str!("shell.luau"),
    include_str!("require.luau"),
    include_str!("toolboxes.luau"),
    include_str!("run.luau"),
];
const FOR_TESTS: &str = include_str!("testing.luau");
const SHORTEST_WAIT: Duration = Duration::from_millis(1);
const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::RuntimeError(fault.message)
    }
}

impl From<crate::Error> for Error {
    fn from(error: crate::Error) -> Self {
        Fault::from(error).into()
    }
}

/// Sets up the globals, and gives the function that runs a job.
pub fn install(
    lua: &Lua,
    world: &World,
    jobs: &Rc<RefCell<Jobs>>,
    is_for_tests: bool,
) -> Result<Function> {
    json::install(lua)?;
    let host = lua.create_table()?;
    add_language(&Functions { lua, host: &host, context: Rc::new(|| ()) })?;
    host.set("worldGuid", world.guid.as_str())?;
    add_errands(&Functions {
        lua,
        host: &host,
        context: Rc::new({
            let context = (world.clone(), jobs.clone());
            move || context.clone()
        }),
    })?;
    let (world, jobs, running) = (world.clone(), jobs.clone(), jobs.clone());
    add_world(&Functions {
        lua,
        host: &host,
        context: Rc::new(move || seen_by(&running.borrow(), &world)),
    })?;
    add_jobs(&Functions { lua, host: &host, context: Rc::new(move || jobs.clone()) })?;
    for script in SCRIPTS.into_iter().chain(is_for_tests.then_some(FOR_TESTS)) {
        lua.load(script).set_name(format!("={CHUNK_NAME}")).call::<()>(&host)?;
    }
    host.get("run")
}

/// All that a job and its threads change is one step.
fn seen_by(jobs: &Jobs, world: &World) -> World {
    let call = format!("{}-{}", world.step.call, jobs.current);
    let step = StepTag { call, tool: "a script".into(), caller: jobs.current_caller().into() };
    World { step, ..world.clone() }
}

/// An error's cause, without the traceback and labels that mlua adds.
pub fn describe(error: &Error) -> String {
    match error {
        Error::CallbackError { cause, .. } => describe(cause),
        Error::RuntimeError(message)
        | Error::MemoryError(message)
        | Error::SyntaxError { message, .. } => {
            message.split("\nstack traceback:").next().unwrap_or_default().to_owned()
        }
        other => other.to_string(),
    }
}

fn add_language(host: &Functions<()>) -> Result<()> {
    host.add("compile", |lua, (), (source, name, globals): (BString, String, Table)| {
        let source = syntax::without_bom(&source);
        // Bytecode is not checked when it loads, so only text is taken.
        let chunk = lua.load(source).set_mode(ChunkMode::Text);
        let chunk = chunk.set_name(format!("={name}")).set_environment(globals).into_function()?;
        Coverage::watch(lua, &name, &chunk);
        Ok(chunk)
    })?;
    host.add("collect", |lua, (), ()| lua.gc_collect())?;
    host.add("toBase64", |_, (), bytes: BString| Ok(BASE64_STANDARD.encode(&*bytes)))?;
    host.add("fromBase64", |lua, (), text: BString| {
        let bytes = BASE64_STANDARD.decode(text.trim_ascii());
        lua.create_string(
            bytes.map_err(|cause| Error::runtime(format!("it is not base64: {cause}")))?,
        )
    })?;
    host.add("mayReadInput", |_, (), command: String| Ok(shell::may_read_input(&command)))?;
    host.add("describe", |_, (), error: Error| Ok(describe(&error)))?;
    host.add("encode", |lua, (), value: Value| Ok(json::from_lua(lua, &value)?.to_string()))?;
    host.add("decode", |lua, (), text: String| {
        let value = serde_json::from_str::<serde_json::Value>(text.trim_start_matches('\u{feff}'));
        json::to_lua(lua, &value.map_err(Error::runtime)?)
    })
}

fn add_world(host: &Functions<World>) -> Result<()> {
    vfs::add(host)?;
    host.add("toolboxFiles", |_, world, ()| Ok(world.read(|files| files.toolboxes())?))?;
    host.add("worldName", |_, world, ()| {
        Ok(world.store.read(|db| worlds::name(db, &world.guid))?)
    })?;
    host.add("resolve", |_, world, (name, from): (String, String)| {
        Ok(world.read(|files| Modules { files, tree: None }.resolve(&name, &from))?.path)
    })?;
    host.add("installAsset", |lua, world, options: Value| {
        json::to_lua(lua, &install::asset(world, parse(json::from_lua(lua, &options)?)?)?)
    })?;
    host.add("installLibrary", |lua, world, options: Value| {
        json::to_lua(lua, &install::library(world, parse(json::from_lua(lua, &options)?)?)?)
    })
}

fn add_errands(host: &Functions<(World, Rc<RefCell<Jobs>>)>) -> Result<()> {
    let start = |(world, jobs): &(World, Rc<RefCell<Jobs>>), errand, on_end| {
        let mut world = seen_by(&jobs.borrow(), world);
        world.step.tool = "bash".into();
        jobs.borrow_mut().start_errand(Context::of(&world), errand, on_end)
    };
    host.add(
        "startShell",
        move |_, context, (line, input, on_end): (String, Option<BString>, Thread)| {
            let streams =
                Streams::Bytes { input_base64: input.map(|input| BASE64_STANDARD.encode(&*input)) };
            start(context, Errand::Shell(ShellCommand { line, streams }), on_end)
        },
    )?;
    host.add("startTests", move |lua, context, (params, on_end): (Value, Thread)| {
        start(context, Errand::Tests(parse(json::from_lua(lua, &params)?)?), on_end)
    })?;
    host.add("stopErrand", |_, (_, jobs), chosen: u64| {
        jobs.borrow_mut().stop_errands(|errand, _| errand == chosen);
        Ok(())
    })
}

fn add_jobs(host: &Functions<Rc<RefCell<Jobs>>>) -> Result<()> {
    host.add("log", |_, jobs, text: LuaString| {
        jobs.borrow_mut().log(&text.as_bytes());
        Ok(())
    })?;
    host.add("logThreadError", |_, jobs, error: LuaString| {
        jobs.borrow_mut().log_thread_error(logs::excerpt(&error.as_bytes()));
        Ok(())
    })?;
    host.add("now", |_, jobs, ()| Ok(jobs.borrow().schedule.now().as_secs_f64()))?;
    host.add("sleepers", |lua, jobs, ()| {
        let describe = |(job, thread): &(u64, Thread)| {
            let sleeper = lua.create_table_from([("taskId", *job)])?;
            sleeper.set("thread", thread).map(|()| sleeper)
        };
        jobs.borrow().schedule.threads().map(describe).collect::<Result<Vec<_>>>()
    })?;
    host.add("restart", |_, jobs, ()| {
        jobs.borrow_mut().wants_restart = true;
        Ok(())
    })?;
    host.add("sleep", |_, jobs, (seconds, thread): (f64, Thread)| {
        let time = Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(LONGEST_WAIT);
        jobs.borrow_mut().sleep(thread, time.clamp(SHORTEST_WAIT, LONGEST_WAIT))
    })?;
    host.add("finish", |lua, jobs, (job, value): (u64, Value)| {
        let state = match json::from_lua(lua, &value) {
            Ok(result) => State::Finished(result),
            Err(error) => State::Failed(describe(&error)),
        };
        jobs.borrow_mut().end(job, state);
        Ok(())
    })?;
    host.add("fail", |_, jobs, (job, error): (u64, LuaString)| {
        jobs.borrow_mut().end(job, State::Failed(logs::excerpt(&error.as_bytes())));
        Ok(())
    })?;
    host.add("tasks", |lua, jobs, ()| json::to_lua(lua, &jobs.borrow().tasks()))?;
    host.add("status", |_, jobs, task: u64| Ok(jobs.borrow().task(task)?.name()))?;
    host.add("logs", |lua, jobs, task: u64| json::to_lua(lua, &jobs.borrow().logs(task)?))?;
    host.add("result", |lua, jobs, task: u64| match jobs.borrow().task(task)? {
        State::Finished(result) => json::to_lua(lua, result),
        State::Failed(error) => json::to_lua(lua, error),
        State::Running(_) | State::Cancelled => Ok(Value::Nil),
    })?;
    host.add("cancel", |_, jobs, task: u64| {
        let was_active = jobs.borrow().is_active(task);
        if !was_active {
            jobs.borrow().task(task)?;
        }
        Ok((was_active, jobs.borrow_mut().abort(task, State::Cancelled)))
    })
}
