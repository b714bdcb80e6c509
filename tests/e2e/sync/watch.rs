//! A command that runs with `--watch`.

use std::process::Stdio;

use tokio::{
    io::{AsyncBufReadExt, AsyncRead, BufReader},
    process::{Child, Command},
    sync::mpsc,
    time::{Instant, timeout_at},
};

use super::Rig;
use crate::support::HANG_TIMEOUT;

pub struct Watch {
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "it ends when it is dropped"))]
    pub process: Child,
    lines: mpsc::UnboundedReceiver<String>,
}

impl Watch {
    pub async fn start(rig: &Rig) -> Self {
        rig.start_with(&[("a.txt", "1"), ("b.txt", "2")]).await;
        let mut watch = Self::of(rig.zeromind(&["sync", "--watch"]));
        watch.says("Watching both").await;
        watch
    }

    pub fn of(command: std::process::Command) -> Self {
        let mut process = Command::from(command)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let (sender, lines) = mpsc::unbounded_channel();
        tokio::spawn(pass_on(process.stdout.take().unwrap(), sender.clone()));
        tokio::spawn(pass_on(process.stderr.take().unwrap(), sender));
        Self { process, lines }
    }

    /// Gives the lines that came before.
    pub async fn says(&mut self, start: &str) -> Vec<String> {
        let (mut others, deadline) = (Vec::new(), Instant::now() + HANG_TIMEOUT);
        while let Ok(Some(line)) = timeout_at(deadline, self.lines.recv()).await {
            if line.starts_with(start) {
                return others;
            }
            others.push(line);
        }
        panic!("no {start:?} among {others:?}");
    }
}

async fn pass_on(stream: impl AsyncRead + Unpin, sender: mpsc::UnboundedSender<String>) {
    let mut lines = BufReader::new(stream).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        sender.send(line).ok();
    }
}
