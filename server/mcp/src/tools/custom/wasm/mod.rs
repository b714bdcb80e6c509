//! Runs a WASI preview 1 module in this process, within limits.

mod memory;
mod wasi;

use std::{io, path::Path, sync::mpsc, time::Duration};

use wasmi::{
    Config, CustomFuelCosts, Engine, Error, Func, Instance, Linker, Module, ResumableCall, Store,
    StoreLimitsBuilder, TrapCode, Val,
};
use zeromind_common::capped;

use self::wasi::Process;
use crate::base::{Failure, Kind, Result, excerpt, failure};
use crate::tools::process::{Finished, timed_out, too_large};

const MAX_MODULE_MIB: u64 = 64;
const MAX_MEMORY_MIB: usize = 256;
const MAX_TABLES: usize = 8;
const MAX_TABLE_ENTRIES: usize = 1_000_000;
const MAX_CALL_DEPTH: usize = 20_000;
const MAX_STACK_BYTES: usize = 16 << 20;

/// An instruction costs about one unit.
const TOTAL_FUEL: u64 = 100_000_000_000;
/// How much runs before we look whether the result is still wanted.
const FUEL_SLICE: u64 = 1_000_000;
/// A start section cannot be paused, so it gets no more than we can wait for.
const START_SECTION_FUEL: u64 = 10_000_000;
/// Translation is free: it happens once a function, so the module's size bounds it.
const FUEL_COSTS: CustomFuelCosts = CustomFuelCosts {
    bytes_copied_per_fuel: 64,
    fuel_per_bytes_translated: 0,
    fuel_per_bytes_validated: 0,
};

pub(super) async fn run(
    module: &Path,
    name: &str,
    arguments: &str,
    deadline: Duration,
    max_output: usize,
) -> Result<Finished> {
    // The module stops once this end is dropped, whichever way this future ends.
    let (_waiting, caller) = mpsc::channel();
    // Growth past a limit must not trap: wasmi would then also trap where a slice of fuel ends.
    let limits = StoreLimitsBuilder::new()
        .memories(1)
        .memory_size(MAX_MEMORY_MIB << 20)
        .tables(MAX_TABLES)
        .table_elements(MAX_TABLE_ENTRIES)
        .build();
    let process = Process::new(name, arguments, max_output, limits, caller);
    let module = module.to_owned();
    let running = tokio::task::spawn_blocking(move || run_to_end(&module, process));
    let ended = tokio::time::timeout(deadline, running).await.map_err(|_| timed_out(deadline))?;
    ended.map_err(|crash| failure!(ExecutionFailed, "The runtime broke: {crash}."))?
}

fn run_to_end(path: &Path, process: Process) -> Result<Finished> {
    let (module, linker) = load(path).map_err(|error| {
        let is_missing = error.kind() == io::ErrorKind::NotFound;
        let (path, cause) = (path.display(), excerpt(&error.to_string(), 500));
        let kind = if is_missing { Kind::NotFound } else { Kind::ExecutionFailed };
        Failure::new(kind, format!("{path} cannot be run: {cause}."))
            .advise("Correct the path, or rebuild it.")
    })?;

    let mut store = Store::new(module.engine(), process);
    store.limiter(|process| &mut process.limits);
    let ended = execute(&mut store, &module, &linker);
    let process = store.into_data();
    if process.printed_too_much() {
        return Err(too_large(process.max_output));
    }
    let Process { stdout, mut stderr, .. } = process;
    let exit_code = ended.as_ref().map_or_else(Error::i32_exit_status, |status| Some(*status));
    if let (None, Err(trap)) = (exit_code, ended) {
        stderr.extend(format!("\nThe WebAssembly module was stopped: {trap}").bytes());
    }
    Ok(Finished { exit_code, stdout, stderr })
}

fn load(path: &Path) -> io::Result<(Module, Linker<Process>)> {
    let binary = capped::file(path, MAX_MODULE_MIB)?;
    if !binary.starts_with(b"\0asm\x01\0\0\0") {
        return Err(io::Error::other("it is not a binary WebAssembly module for WASI preview 1"));
    }
    let module = Module::new(&engine(), binary).map_err(io::Error::other)?;
    let linker = wasi::linker(&module).map_err(io::Error::other)?;
    Ok((module, linker))
}

fn engine() -> Engine {
    Engine::new(
        Config::default()
            .consume_fuel(true)
            .fuel_cost(FUEL_COSTS)
            .ignore_custom_sections(true)
            .set_max_recursion_depth(MAX_CALL_DEPTH)
            .set_max_stack_height(MAX_STACK_BYTES),
    )
}

/// Returns the status, unless the module traps or calls `proc_exit`.
fn execute(
    store: &mut Store<Process>,
    module: &Module,
    linker: &Linker<Process>,
) -> Result<i32, Error> {
    store.set_fuel(START_SECTION_FUEL)?;
    let instance = linker.instantiate_and_start(&mut *store, module);
    let instance = instance.map_err(|error| match error.as_trap_code() {
        Some(TrapCode::OutOfFuel) => Error::new("its start section ran out of fuel"),
        _ => error,
    })?;
    let (entry, mut results) = entry(store, instance)?;

    let mut reserve = TOTAL_FUEL;
    store.set_fuel(FUEL_SLICE)?;
    let mut call = entry.call_resumable(&mut *store, &[], &mut results)?;
    loop {
        let paused = match call {
            ResumableCall::Finished => return Ok(results.first().and_then(Val::i32).unwrap_or(0)),
            ResumableCall::HostTrap(trap) => return Err(trap.into_host_error()),
            ResumableCall::OutOfFuel(paused) => paused,
        };
        store.data().pause(Duration::ZERO)?;
        let slice = paused.required_fuel().max(FUEL_SLICE);
        reserve = reserve.checked_sub(slice).ok_or_else(|| Error::new("it ran out of fuel"))?;
        store.set_fuel(store.get_fuel()? + slice)?;
        call = paused.resume(&mut *store, &mut results)?;
    }
}

/// The function to call, and room for what it returns.
fn entry(store: &Store<Process>, instance: Instance) -> Result<(Func, Vec<Val>), Error> {
    if let Ok(start) = instance.get_typed_func::<(), ()>(store, "_start") {
        return Ok((*start.func(), Vec::new()));
    }
    let main = instance.get_typed_func::<(), i32>(store, "main").map_err(|_| {
        Error::new("it exports neither `_start` nor a `main` that takes nothing and returns an i32")
    })?;
    Ok((*main.func(), vec![Val::I32(0)]))
}
