//! Makes random calls, and notes where each was meant to go and what it was told.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use super::*;

const UPLOADED_FILES: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    Read,
    Write,
    Task,
    Watch,
    Upload,
}

#[derive(Debug)]
pub struct Report {
    pub work: Work,
    /// Only this call's arguments have it.
    pub mark: String,
    pub meant: Option<&'static str>,
    /// A command must always. A window must once it has been shown an engine of another place.
    pub must_tell_of_stray: bool,
    pub checks_before: usize,
    pub told: Result<Value, Value>,
}

pub struct Agent<'a> {
    service: &'a Scripted,
    chaos: Arc<Mutex<Chaos>>,
    mcp: Mcp,
    rng: Rng,
    attached: Option<&'static str>,
    reports: Vec<Report>,
}

impl<'a> Agent<'a> {
    pub async fn start(service: &'a Scripted, chaos: Arc<Mutex<Chaos>>, rng: Rng) -> Self {
        for n in 0..UPLOADED_FILES {
            service.home.write(&format!("project/art/{n}.txt"), "a");
        }
        let mcp = service.window_with(&IMPATIENT).await;
        Self { service, chaos, mcp, rng, attached: None, reports: Vec::new() }
    }

    pub async fn step(&mut self) {
        match self.rng.u8(..40) {
            _ if self.attached.is_none() => self.calls_behind_move("world_connect").await,
            0..=3 => self.calls_behind_move("world_connect").await,
            4 => self.calls_behind_move("world_open").await,
            5 => {
                self.mcp.call("world_disconnect", json!({})).await.ok();
                self.attached = None;
                self.calls_at_once(1).await;
            }
            6 => self.shell_command().await,
            7..=11 => tokio::time::sleep(Duration::from_millis(30)).await,
            12..=25 => {
                let count = self.rng.usize(2..12);
                self.calls_at_once(count).await;
            }
            _ => {
                for _ in 0..self.rng.usize(1..16) {
                    self.calls_at_once(1).await;
                }
            }
        }
        self.mcp.unread.clear();
    }

    /// Waits for the tasks and the watchers, and ends the window.
    pub async fn finish(mut self) -> Vec<Report> {
        for report in &mut self.reports {
            let Ok(started) = &report.told else { continue };
            if let Some(id) = started.get("watcher_id").or(started["_meta"].get("watcher_id")) {
                report.told = self.mcp.call("wait", json!({ "id": id })).await;
            }
        }
        self.mcp.close_input().await;
        self.reports
    }

    fn any_place(&mut self) -> &'static str {
        self.rng.choice(&self.chaos.lock().unwrap().places).unwrap()
    }

    /// Clients send calls without waiting for the connect before them.
    async fn calls_behind_move(&mut self, tool: &str) {
        let goal = self.any_place();
        let (world, branch) = world_and_branch(goal);
        let mut arguments = json!({ "world": world, "branch": branch });
        if tool == "world_connect" {
            arguments["timeout_ms"] = json!(2000);
        }
        let moving = self.mcp.begin(tool, arguments).await;
        let behind = self.begin_calls(2).await;
        if self
            .mcp
            .finish(moving)
            .await
            .is_ok_and(|reply| tool == "world_connect" || reply["switched"] == true)
        {
            self.attached = Some(goal);
        }
        self.finish_calls(behind).await;
    }

    async fn calls_at_once(&mut self, count: usize) {
        let begun = self.begin_calls(count).await;
        self.finish_calls(begun).await;
    }

    /// Gives each call's id, and its place among the reports.
    async fn begin_calls(&mut self, count: usize) -> Vec<(u64, usize)> {
        let mut begun = Vec::new();
        for _ in 0..count {
            let mark = self.next_mark();
            let (work, tool, arguments) = match self.rng.u8(..60) {
                0 => (
                    Work::Upload,
                    "upload_file",
                    json!({ "local_path": "art", "vfs_path": format!("/{mark}") }),
                ),
                1 => (Work::Task, "execute", json!({ "code": format!("task{mark}") })),
                2 => {
                    let condition = json!({ "expr": format!("watch{mark}"), "matcher": { "non_nil": true }, "poll_ms": 0, "timeout_ms": 3000 });
                    (Work::Watch, "watch", condition)
                }
                3..=20 => (Work::Read, "read_file", json!({ "path": mark })),
                21..=30 => (Work::Write, "write_file", json!({ "path": mark, "content": "a" })),
                31..=40 => (Work::Write, "bash", json!({ "command": mark })),
                _ => (Work::Write, "execute", json!({ "code": format!("write{mark}") })),
            };
            let position = self.add_report(work, mark);
            begun.push((self.mcp.begin(tool, arguments).await, position));
        }
        begun
    }

    async fn finish_calls(&mut self, begun: Vec<(u64, usize)>) {
        for (id, position) in begun {
            let mut response = self.mcp.response(id).await;
            // A reply in text has what we add to it in a further block.
            response["result"]["content"].as_array_mut().unwrap().truncate(1);
            let report = &mut self.reports[position];
            (report.meant, report.told) = (self.attached, crate::support::mcp::outcome(response));
        }
    }

    async fn shell_command(&mut self) {
        let (goal, mark) = (self.any_place(), self.next_mark());
        let (world, branch) = world_and_branch(goal);
        let position = self.add_report(Work::Write, mark.clone());
        let mut command =
            self.service.command(&["bash", "-c", &mark, "--world", world, "--branch", branch]);
        command.envs(IMPATIENT);
        let ran = command.run_beside().await;
        let report = &mut self.reports[position];
        (report.meant, report.must_tell_of_stray) = (Some(goal), true);
        report.told = if ran.status.success() {
            Ok(json!({ "result": ran.stdout }))
        } else {
            Err(ran.json())
        };
    }

    fn next_mark(&self) -> String {
        format!("(#{})", self.reports.len())
    }

    fn add_report(&mut self, work: Work, mark: String) -> usize {
        let chaos = self.chaos.lock().unwrap();
        let (must_tell_of_stray, checks_before) = (chaos.listed.len() > 1, chaos.checks.len());
        self.reports.push(Report {
            work,
            mark,
            meant: None,
            must_tell_of_stray,
            checks_before,
            told: Ok(Value::Null),
        });
        self.reports.len() - 1
    }
}
