//! The Rust functions under the Luau API. The `.luau` files beside this one build the API on them.

use std::{cell::RefCell, rc::Rc, time::Duration};

use mlua::{
    BString, Error, FromLuaMulti, Function, IntoLuaMulti, Lua, LuaString, Result, Table, Thread,
    Value, chunk::ChunkMode,
};

use super::jobs::{Jobs, State};
use super::{json, logs};
use crate::engine::{
    Fault, World, file_methods, install, modules, parse, path, syntax, wire::Context,
};
use crate::store::files::StepTag;

/// In the order of loading. Each takes the host table and adds to it or to the globals.
const SCRIPTS: [&str; 6] = [
    include_str!("api.luau"),
    include_str!("shell.luau"),
    include_str!("require.luau"),
    include_str!("toolboxes.luau"),
    include_str!("testing.luau"),
    include_str!("run.luau"),
];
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
pub fn install(lua: &Lua, world: &World, jobs: &Rc<RefCell<Jobs>>) -> Result<Function> {
    json::install(lua)?;
    let host = lua.create_table()?;
    add_language(&Functions { lua, host: &host, context: Rc::new(|| ()) })?;
    host.set("worldGuid", world.guid.as_str())?;
    add_shell(&Functions {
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
    for script in SCRIPTS {
        lua.load(script).set_name("=engine").call::<()>(&host)?;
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

struct Functions<'a, C> {
    lua: &'a Lua,
    host: &'a Table,
    /// Gives what a function works on, each time that it is called.
    context: Rc<dyn Fn() -> C>,
}

impl<C: 'static> Functions<'_, C> {
    fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        body: impl Fn(&Lua, &C, A) -> Result<R> + 'static,
    ) -> Result<()> {
        let context = self.context.clone();
        self.host.set(name, self.lua.create_function(move |lua, args| body(lua, &context(), args))?)
    }
}

fn add_language(host: &Functions<()>) -> Result<()> {
    host.add("compile", |lua, (), (source, name, globals): (BString, String, Table)| {
        let source = syntax::without_bom(&source);
        // Bytecode is not checked when it loads, so only text is taken.
        let chunk = lua.load(source).set_mode(ChunkMode::Text);
        chunk.set_name(format!("={name}")).set_environment(globals).into_function()
    })?;
    host.add("describe", |_, (), error: Error| Ok(describe(&error)))?;
    host.add("encode", |lua, (), value: Value| Ok(json::from_lua(lua, &value)?.to_string()))?;
    host.add("decode", |lua, (), text: String| {
        let value = serde_json::from_str::<serde_json::Value>(text.trim_start_matches('\u{feff}'));
        json::to_lua(lua, &value.map_err(Error::runtime)?)
    })
}

fn add_world(host: &Functions<World>) -> Result<()> {
    host.add("read", |lua, world, path: String| {
        lua.create_string(world.read(|files| files.read(&path::parse(&path)?))?)
    })?;
    host.add("write", |_, world, (path, content): (String, LuaString)| {
        Ok(world.write(|files| files.write(&path::parse(&path)?, &content.as_bytes()))?)
    })?;
    host.add("exists", |_, world, path: String| {
        Ok(world.read(|files| files.stat(&path::parse(&path)?))?.is_some())
    })?;
    host.add("list", |lua, world, path: String| {
        json::to_lua(lua, &world.read(|files| file_methods::listing(files, &path::parse(&path)?))?)
    })?;
    host.add("walk", |_, world, path: String| {
        let entries = world.read(|files| files.walk(&path::parse(&path)?))?.into_iter();
        Ok(entries.filter(|entry| !entry.is_folder()).map(|entry| entry.path).collect::<Vec<_>>())
    })?;
    host.add("endingIn", |_, world, ending: String| {
        Ok(world.read(|files| files.ending_in(&ending))?)
    })?;
    host.add("toolboxFiles", |_, world, ()| Ok(world.read(|files| files.toolboxes())?))?;
    host.add("mkdir", |_, world, path: String| {
        Ok(world.write(|files| files.make_folder(&path::parse(&path)?))?)
    })?;
    host.add("remove", |_, world, (path, recursive): (String, bool)| {
        Ok(world.write(|files| files.remove(&path::parse(&path)?, recursive))?)
    })?;
    host.add("resolve", |_, world, (name, from): (String, Option<String>)| {
        Ok(modules::resolve(world, &name, from.as_deref())?)
    })?;
    host.add("installAsset", |lua, world, options: Value| {
        json::to_lua(lua, &install::asset(world, parse(json::from_lua(lua, &options)?)?)?)
    })?;
    host.add("installLibrary", |lua, world, options: Value| {
        json::to_lua(lua, &install::library(world, parse(json::from_lua(lua, &options)?)?)?)
    })
}

fn add_shell(host: &Functions<(World, Rc<RefCell<Jobs>>)>) -> Result<()> {
    host.add("startShell", |_, (world, jobs), (command, on_end): (String, Thread)| {
        let mut world = seen_by(&jobs.borrow(), world);
        world.step.tool = "bash".into();
        jobs.borrow_mut().start_shell(Context::of(&world), command, on_end)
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
    host.add("takeThreadError", |_, jobs, ()| Ok(jobs.borrow_mut().take_thread_error()))?;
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
        jobs.borrow().task(task)?;
        Ok(jobs.borrow_mut().abort(task, State::Cancelled))
    })
}
