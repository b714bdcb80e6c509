//! The inside of a worker process, where all code and commands of users run.

use std::{
    io::{self, BufRead},
    path::PathBuf,
    process::{self, ExitCode},
    sync::{
        Arc,
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use super::luau::{Cancelled, Luau, test_file};
use super::wire::{OTHER_VERSION, Order, Request, Response};
use super::{shell, starters, syntax};
use crate::store::{Store, waiting};

/// Interpreters recurse as deeply as their input nests.
const STACK_BYTES: usize = 64 << 20;

/// Serves the server of that version, on stdin and stdout, for as long as it lives.
pub fn run_worker(version: &str, data_dir: PathBuf) -> io::Result<ExitCode> {
    if version != env!("CARGO_PKG_VERSION") {
        return Ok(OTHER_VERSION.into());
    }
    let (inbox, orders) = mpsc::channel();
    let cancelled = Arc::new(Cancelled::default());
    let seen_by_scripts = cancelled.clone();
    let store = Store::new(data_dir, starters);
    let serving = thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || serve(&store, &orders, &seen_by_scripts))?;

    // The pipe closes however the server ends, on every system. This thread does nothing else, so
    // it notices even while a script is stuck.
    thread::Builder::new().spawn(move || {
        let lines = io::stdin().lock().lines();
        for order in lines.map_while(|line| serde_json::from_str(&line.ok()?).ok()) {
            if let Order::Cancel(call) = order {
                cancelled.add(call);
            }
            inbox.send(order).ok();
        }
        process::exit(0);
    })?;
    Ok(if serving.join().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn serve(store: &Store, orders: &Receiver<Order>, cancelled: &Arc<Cancelled>) {
    // To wait for another process is not to be stuck.
    waiting::while_waiting(|| Response::Alive { idle: false }.send());
    let mut luau: Option<Luau> = None;
    loop {
        let pause = luau.as_ref().and_then(Luau::time_to_next_event);
        match orders.recv_timeout(pause.unwrap_or(Duration::MAX)) {
            Ok(Order::Call(call, context, request)) => {
                let world = context.open(store);
                let answer = |outcome| Response::Answer(call, outcome).send();
                match request {
                    Request::Luau(request) => luau
                        .get_or_insert_with(|| Luau::new(world.clone(), cancelled.clone()))
                        .handle(call, &world.step.caller, request),
                    Request::DropLuau => {
                        luau = None;
                        answer(Ok(().into()));
                    }
                    Request::Shell(command) => answer(shell::run(world, &command)),
                    Request::Test(request) => answer(test_file::run(world, &request)),
                    Request::UnusedLines { paths } => {
                        answer(test_file::unused_lines(world, &paths))
                    }
                    Request::Check { paths } => answer(syntax::diagnose(&world, &paths)),
                }
            }
            Ok(Order::Cancel(call)) => {
                luau.iter().for_each(|luau| luau.cancel(call));
                cancelled.remove(call);
            }
            Ok(Order::ErrandEnded(errand, outcome)) => {
                luau.iter().for_each(|luau| luau.end_errand(errand, &outcome))
            }
            Ok(Order::Ping) => Response::Alive { idle: pause.is_none() }.send(),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        luau.iter_mut().for_each(Luau::turn);
    }
}
