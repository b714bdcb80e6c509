//! A program and all that it starts. They end when this is dropped, or when we die in any way.

use std::{io, process::ExitStatus};

use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use zeromind_common::OrLog;

type Pipes = (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>);

/// A process group, led by a guard that kills it when our end of its input closes.
#[cfg(unix)]
pub(super) struct Tree {
    guard: tokio::process::Child,
    program: tokio::process::Child,
}

#[cfg(unix)]
impl Tree {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        use std::process::Stdio;

        let guard = Command::from(zeromind_common::child::command("/bin/sh"))
            .args(["-c", "trap '' HUP INT TERM TTIN TTOU; read _; kill -s KILL 0"])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .map_err(|error| io::Error::other(format!("/bin/sh: {error}")))?;
        let group = guard.id().and_then(|id| id.try_into().ok()).unwrap_or_default();
        let program = command.process_group(group).kill_on_drop(true).spawn()?;
        Ok(Self { guard, program })
    }

    pub fn take_pipes(&mut self) -> Pipes {
        (self.program.stdin.take(), self.program.stdout.take(), self.program.stderr.take())
    }

    /// Waits for the program alone.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.program.wait().await
    }

    pub async fn end(mut self) {
        // Waiting closes the guard's input. It has a limit, since someone may have paused the group.
        let ended = tokio::time::timeout(std::time::Duration::from_secs(2), self.guard.wait());
        ended.await.or_log("end a tool's processes");
    }
}

/// A job object, which the system ends when its handle closes.
#[cfg(windows)]
pub(super) struct Tree(Box<dyn process_wrap::tokio::ChildWrapper>);

#[cfg(windows)]
impl Tree {
    pub fn spawn(command: Command) -> io::Result<Self> {
        use process_wrap::tokio::{CommandWrap, JobObject, KillOnDrop};

        CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn().map(Self)
    }

    pub fn take_pipes(&mut self) -> Pipes {
        (self.0.stdin().take(), self.0.stdout().take(), self.0.stderr().take())
    }

    /// Waits for the program alone.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.inner_mut().wait().await
    }

    pub async fn end(mut self) {
        self.0.start_kill().or_log("end a tool's processes");
    }
}
