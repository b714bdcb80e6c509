//! Running a command to its end.

use std::{
    io::{Seek, Write},
    process::{Command, ExitStatus},
    thread,
    time::Duration,
};

use serde_json::Value;
use tokio::{sync::oneshot, time::timeout};

/// Only turns a hang into a failure.
pub const HANG_TIMEOUT: Duration = Duration::from_secs(90);

#[derive(Debug)]
pub struct Ran {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

pub trait Run {
    fn run(&mut self) -> Ran;
    fn input(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self;
    /// Starts at once, and lets a service on the test's own thread answer meanwhile.
    fn run_beside(self) -> impl Future<Output = Ran>;
}

impl Run for Command {
    fn run(&mut self) -> Ran {
        let output = self.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Ran { status: output.status, stdout, stderr }
    }

    fn input(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes.as_ref()).and_then(|()| file.rewind()).unwrap();
        self.stdin(file)
    }

    fn run_beside(mut self) -> impl Future<Output = Ran> {
        let (done, ran) = oneshot::channel();
        thread::spawn(move || done.send(self.run()));
        async { timeout(HANG_TIMEOUT, ran).await.expect("the command hangs").unwrap() }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status.code(), Some(status), "{}", self.text());
        self
    }

    /// Stdout, followed by stderr.
    pub fn text(&self) -> String {
        self.stdout.clone() + &self.stderr
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        self.stdout.parse().unwrap_or_else(|_| panic!("no JSON in {self:?}"))
    }
}
