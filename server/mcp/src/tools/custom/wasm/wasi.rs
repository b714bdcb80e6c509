//! The part of WASI preview 1 that a tool needs: arguments, three streams, time and randomness.

use std::{
    convert::Infallible,
    io::{Cursor, Read},
    sync::mpsc::{Receiver, RecvTimeoutError},
    time::{Duration, Instant, UNIX_EPOCH},
};

use wasmi::{Caller, Error, Extern, Linker, Module, StoreLimits, Val, ValType};

use super::memory::{Errno, Memory, WasiResult, number};

const WASI: &str = "wasi_snapshot_preview1";
const STDIN: u64 = 0;
const STDOUT: u64 = 1;
const STDERR: u64 = 2;

/// All that a module can see or change outside itself.
pub(super) struct Process {
    name: String,
    pub limits: StoreLimits,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub max_output: usize,
    arguments: Cursor<String>,
    started: Instant,
    /// Disconnects when nobody waits for the result any more.
    caller: Receiver<Infallible>,
}

/// Links every function that `module` imports from WASI, whether we implement it or not.
pub(super) fn linker(module: &Module) -> Result<Linker<Process>, Error> {
    let mut linker = Linker::new(module.engine());
    linker.allow_shadowing(true);
    for import in module.imports() {
        let (from, name) = (import.module(), import.name().to_owned());
        let is_wasi = |results: &[ValType]| from == WASI && matches!(results, [] | [ValType::I32]);
        let Some(signature) = import.ty().func().filter(|it| is_wasi(it.results())) else {
            return Err(Error::new(format!("it imports {from}.{name}, which WASI does not have")));
        };
        linker.func_new(
            WASI,
            import.name(),
            signature.clone(),
            move |caller, params, results| {
                let answer = call(caller, &name, params)?;
                results.fill(Val::I32(answer.err().map_or(0, |errno| errno as i32)));
                Ok(())
            },
        )?;
    }
    Ok(linker)
}

/// The outer error ends the module; the inner one is for the module to handle.
fn call(mut caller: Caller<Process>, name: &str, params: &[Val]) -> Result<WasiResult, Error> {
    if let ("proc_exit", [Val::I32(status)]) = (name, params) {
        return Err(Error::i32_exit(*status));
    }
    let memory = caller.get_export("memory").and_then(Extern::into_memory);
    let memory = memory.ok_or_else(|| Error::new("it does not export its `memory`"))?;
    let (memory, process) = memory.data_and_store_mut(&mut caller);
    // Only a clock's precision has 64 bits among the parameters of our calls, and we ignore it.
    let params: Vec<u64> =
        params.iter().map(|it| it.i32().unwrap_or(0).cast_unsigned().into()).collect();
    let answer = process.answer(&mut Memory(memory), name, &params);
    // Our work costs no fuel, so a slice of fuel could otherwise last very long.
    process.pause(Duration::ZERO)?;
    if process.printed_too_much() {
        return Err(Error::new("it printed too much"));
    }
    Ok(answer)
}

impl Process {
    pub fn new(
        name: &str,
        arguments: &str,
        max_output: usize,
        limits: StoreLimits,
        caller: Receiver<Infallible>,
    ) -> Self {
        Self {
            name: name.to_owned(),
            limits,
            stdout: Vec::new(),
            stderr: Vec::new(),
            max_output,
            arguments: Cursor::new(arguments.to_owned()),
            started: Instant::now(),
            caller,
        }
    }

    pub fn printed_too_much(&self) -> bool {
        self.stdout.len().max(self.stderr.len()) > self.max_output
    }

    /// Sleeps, and fails as soon as the caller has gone.
    pub fn pause(&self, duration: Duration) -> Result<(), Error> {
        match self.caller.recv_timeout(duration) {
            Err(RecvTimeoutError::Timeout) => Ok(()),
            Err(RecvTimeoutError::Disconnected) => Err(Error::new("it was cancelled")),
        }
    }

    fn answer(&mut self, memory: &mut Memory, name: &str, params: &[u64]) -> WasiResult {
        let argv = [self.name.as_str(), self.arguments.get_ref()];
        match (name, params) {
            ("args_sizes_get", &[count, size]) => measure_strings(memory, &argv, count, size),
            ("args_get", &[pointers, text]) => write_strings(memory, &argv, pointers, text),
            ("environ_sizes_get", &[count, size]) => measure_strings(memory, &[], count, size),
            ("environ_get" | "sched_yield", _) | ("fd_close", [STDIN..=STDERR]) => Ok(()),
            ("clock_res_get", &[clock, out]) => {
                self.now(clock).and_then(|_| memory.write(out, &1000_u64.to_le_bytes()))
            }
            ("clock_time_get", &[clock, _, out]) => {
                memory.write(out, &self.now(clock)?.to_le_bytes())
            }
            ("random_get", &[at, length]) => {
                getrandom::fill(memory.bytes(at, length)?).map_err(|_| Errno::Io)
            }
            ("poll_oneoff", &[subscriptions, events, count, out]) => {
                let ready = self.poll(&memory.records(subscriptions, count)?)?;
                memory.write(events, ready.as_flattened())?;
                memory.write_u32(out, ready.len() as u64)
            }
            ("fd_read", &[fd @ STDIN, iovecs, count, out])
            | ("fd_write", &[fd @ (STDOUT | STDERR), iovecs, count, out]) => {
                let mut total = 0;
                for iovec in memory.records(iovecs, count)? {
                    total += self.transfer(fd, memory.buffer(iovec)?)? as u64;
                }
                memory.write_u32(out, total)
            }
            // Both give the file type "unknown", as for a pipe, so nothing takes us for a terminal.
            ("fd_filestat_get", &[STDIN..=STDERR, out]) => memory.write(out, &[0; 64]),
            ("fd_fdstat_get", &[fd @ STDIN..=STDERR, out]) => {
                let (may_read, may_write) = (1 << 1, 1 << 6);
                let rights = if fd == STDIN { may_read } else { may_write };
                memory.write(out, [0, rights, 0].map(u64::to_le_bytes).as_flattened())
            }
            ("fd_seek" | "fd_tell", [STDIN..=STDERR, ..]) => Err(Errno::NotSeekable),
            // From `fd_prestat_get`, this is how a C library learns that no folder is open.
            _ if ["fd_", "path_", "sock_"].iter().any(|kind| name.starts_with(kind)) => {
                Err(Errno::BadDescriptor)
            }
            _ => Err(Errno::Unsupported),
        }
    }

    /// Fills `buffer` from stdin, or prints it.
    fn transfer(&mut self, fd: u64, buffer: &mut [u8]) -> WasiResult<usize> {
        let stream = match fd {
            STDIN => return self.arguments.read(buffer).map_err(|_| Errno::Io),
            STDOUT => &mut self.stdout,
            _ => &mut self.stderr,
        };
        // One byte over the cap is enough to show that it was passed.
        let room = self.max_output.saturating_add(1) - stream.len();
        stream.extend(&buffer[..buffer.len().min(room)]);
        Ok(buffer.len())
    }

    /// Nanoseconds. The monotonic clock stands in for the two that count CPU time.
    fn now(&self, clock: u64) -> WasiResult<u64> {
        let time = match clock {
            0 => UNIX_EPOCH.elapsed().unwrap_or_default(),
            1..=3 => self.started.elapsed(),
            _ => return Err(Errno::Invalid),
        };
        Ok(time.as_nanos() as u64)
    }

    /// Sleeps until the first subscription is due, and returns the events of those that are.
    fn poll(&self, subscriptions: &[[u8; 48]]) -> WasiResult<Vec<[u8; 32]>> {
        let waits = subscriptions.iter().map(|it| self.wait(it)).collect::<WasiResult<Vec<_>>>()?;
        let shortest = *waits.iter().min().ok_or(Errno::Invalid)?;
        self.pause(Duration::from_nanos(shortest)).map_err(|_| Errno::Io)?;
        let due = subscriptions.iter().zip(waits).filter(|(_, wait)| *wait == shortest);
        let events = due.map(|(subscription, _)| {
            let mut event = [0; 32];
            event[..8].copy_from_slice(&subscription[..8]); // The module's own label.
            event[10] = subscription[8]; // The kind.
            event
        });
        Ok(events.collect())
    }

    /// Nanoseconds until a subscription is due. Our streams are always ready.
    fn wait(&self, subscription: &[u8; 48]) -> WasiResult<u64> {
        let is_clock = subscription[8] == 0;
        let is_absolute = subscription[40] & 1 == 1;
        let (clock, time) = (number(&subscription[16..20]), number(&subscription[24..32]));
        Ok(match (is_clock, is_absolute) {
            (true, true) => time.saturating_sub(self.now(clock)?),
            (true, false) => time,
            (false, _) => 0,
        })
    }
}

fn measure_strings(memory: &mut Memory, strings: &[&str], count: u64, size: u64) -> WasiResult {
    memory.write_u32(count, strings.len() as u64)?;
    memory.write_u32(size, strings.iter().map(|it| it.len() as u64 + 1).sum())
}

fn write_strings(
    memory: &mut Memory,
    strings: &[&str],
    pointers: u64,
    mut text: u64,
) -> WasiResult {
    for (pointer, string) in (pointers..).step_by(4).zip(strings) {
        memory.write_u32(pointer, text)?;
        memory.write(text, &[string.as_bytes(), b"\0"].concat())?;
        text += string.len() as u64 + 1;
    }
    Ok(())
}
