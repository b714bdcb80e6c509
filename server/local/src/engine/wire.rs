//! What the server and a worker process say to each other, as lines of JSON on the worker's pipes.

use std::{
    io::{self, Write},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Outcome, World, params::LuauTest};
use crate::store::{Store, files::StepTag};

/// The hidden command of this program that runs a worker.
pub const WORKER_COMMAND: &str = "engine-worker";
/// A worker's exit status when an update has replaced the program since the server started.
pub const OTHER_VERSION: u8 = 3;

/// No two calls of a server have the same. A call that becomes a task keeps it as the task's id.
pub type CallId = u64;

/// Tells apart the errands that one worker's scripts have started.
pub type ErrandId = u64;

/// Work that a script waits for and another worker does, so that stopping it costs no globals.
#[derive(Serialize, Deserialize)]
pub enum Errand {
    Shell(ShellCommand),
    Tests(LuauTest),
}

#[derive(Serialize, Deserialize)]
pub struct ShellCommand {
    pub line: String,
    pub streams: Streams,
}

#[derive(Serialize, Deserialize)]
pub enum Streams {
    /// It has no input, and its output comes as text.
    Text,
    /// Its output comes in base64 too. Without an input, a command that reads it is refused.
    Bytes { input_base64: Option<String> },
}

#[derive(Serialize, Deserialize)]
pub struct TestRequest {
    pub path: String,
    pub filter: String,
    pub has_coverage: bool,
}

/// From the server.
#[derive(Serialize, Deserialize)]
pub enum Order {
    Call(CallId, Context, Request),
    Cancel(CallId),
    /// Asks for `Response::Alive`, which shows that the worker is not stuck.
    Ping,
    ErrandEnded(ErrandId, Outcome),
}

#[derive(Serialize, Deserialize)]
pub struct Context {
    pub user: String,
    pub world: String,
    pub step: StepTag,
    pub may_write: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    Luau(LuauRequest),
    /// Ends the worker's Luau, so that it can serve another call.
    DropLuau,
    Shell(ShellCommand),
    Test(TestRequest),
    /// Gives the `Coverage` of files that have not run.
    UnusedLines {
        paths: Vec<String>,
    },
    /// Finds the syntax errors in these files.
    Check {
        paths: Vec<String>,
    },
}

#[derive(Serialize, Deserialize)]
pub enum LuauRequest {
    /// Runs one of the methods of `run.luau`.
    Run {
        method: String,
        params: Box<RawValue>,
    },
    /// Follows a background task.
    Wait {
        task: CallId,
        timeout: Duration,
    },
    Health,
}

/// From the worker.
#[derive(Serialize, Deserialize)]
pub enum Response {
    Answer(CallId, Outcome),
    StartErrand(ErrandId, Context, Errand),
    StopErrand(ErrandId),
    /// `idle` says that no script will run until the next call.
    Alive {
        idle: bool,
    },
}

impl Context {
    pub fn of(world: &World) -> Self {
        let World { user, guid, step, store } = world;
        Self {
            user: user.clone(),
            world: guid.clone(),
            step: step.clone(),
            may_write: store.may_write(),
        }
    }

    pub fn open(self, store: &Store) -> World {
        let store = if self.may_write { store.clone() } else { store.read_only() };
        World { store, user: self.user, guid: self.world, step: self.step }
    }
}

impl Response {
    /// A write fails only when the server has gone, and the worker is then about to exit.
    pub fn send(&self) {
        io::stdout().write_all(&line(self)).ok();
    }
}

pub fn line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).unwrap_or_default();
    line.push(b'\n');
    line
}
