//! Starting a new turn, in each harness that has a way.

use std::time::Duration;

use serde_json::{Value, json};

use super::waiting::{fire, watch_arguments};
use crate::support::{
    HANG_TIMEOUT,
    local::text,
    mcp::{Mcp, outcome, stateless_meta},
    scripted::Scripted,
};

/// A client that is attached to a world.
struct Harness {
    mcp: Mcp,
}

impl Harness {
    async fn attach(mut mcp: Mcp, meta: Value) -> Self {
        mcp.meta = meta;
        mcp.ok("world_connect", json!({ "name": "snowboard" })).await;
        Self { mcp }
    }

    async fn named(service: &Scripted, name: &str, wake: &str, meta: Value) -> Self {
        let mut command = service.command(&[]);
        command.env("ZEROMIND_WAKE", wake);
        let mut mcp = Mcp::spawn(command);
        mcp.initialize(name).await;
        Self::attach(mcp, meta).await
    }

    async fn claude_code(service: &Scripted) -> Self {
        let meta = stateless_meta("claude-code", json!({ "extensions": { TASKS: {} } }));
        let mut mcp = Mcp::spawn(service.command(&[]));
        let server = mcp.request("server/discover", json!({ "_meta": meta })).await;
        assert_eq!(server["result"]["capabilities"]["extensions"][TASKS], json!({}));
        Self::attach(mcp, meta).await
    }

    /// The whole response, which may announce a task.
    async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let id = self.mcp.begin(tool, arguments).await;
        self.mcp.response(id).await
    }

    async fn is_promised_a_new_turn(&mut self) -> bool {
        let watcher = self.mcp.ok("watch", watch_arguments()).await;
        let instructions = text(&watcher["wake_instructions"]);
        assert!(instructions.contains(&text(&watcher["watcher_id"])));
        instructions.contains("can end your turn")
    }

    async fn settled(&mut self, task: &Value) -> Value {
        let polling = async {
            loop {
                let task = self.mcp.request("tasks/get", task.clone()).await["result"].take();
                if task["status"] != "working" {
                    return task;
                }
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        tokio::time::timeout(HANG_TIMEOUT, polling).await.unwrap()
    }
}

const TASKS: &str = "io.modelcontextprotocol/tasks";

#[tokio::test]
async fn wait_is_a_task_that_can_be_cancelled_and_completes_with_the_record() {
    let service = Scripted::start().await;
    let mut claude = Harness::claude_code(&service).await;
    assert!(claude.is_promised_a_new_turn().await);
    let id = claude.mcp.ok("wait", json!({})).await["watchers"][0]["watcher_id"].take();
    let mut tasks = Vec::new();
    for _ in 0..2 {
        let task = claude.call("wait", json!({ "id": id })).await["result"].take();
        assert_eq!([&task["resultType"], &task["status"]], ["task", "working"]);
        tasks.push(json!({ "taskId": task["taskId"] }));
    }
    let update = json!({ "taskId": tasks[0]["taskId"], "inputResponses": {} });
    assert!(claude.mcp.request("tasks/update", update).await["result"].is_object());
    claude.mcp.request("tasks/cancel", tasks[0].clone()).await;
    assert_eq!(claude.settled(&tasks[0]).await["status"], "cancelled");
    fire(&service);
    let task = claude.settled(&tasks[1]).await;
    assert_eq!(task["status"], "completed");
    let record = outcome(task).unwrap();
    assert_eq!(record["value"], "engine says");
    assert_eq!(claude.mcp.ok("wait", json!({ "id": id })).await, record);
    assert_eq!(claude.mcp.unread, [Value::Null; 0], "it subscribed to nothing");
    assert_eq!(
        claude.mcp.request("tasks/get", json!({ "taskId": "a" })).await["error"]["code"],
        -32602
    );
}

#[tokio::test]
async fn a_client_of_an_earlier_revision_gets_no_task() {
    let service = Scripted::start().await;
    let mut mcp = Mcp::spawn(service.command(&[]));
    let hello = json!({
        "protocolVersion": "2025-11-25",
        "capabilities": { "extensions": { TASKS: {} } },
        "clientInfo": { "name": "tests", "version": "1" },
    });
    mcp.request("initialize", hello).await;
    mcp.notify("notifications/initialized", json!({})).await;
    let mut mcp = Harness::attach(mcp, Value::Null).await.mcp;
    let watcher = mcp.ok("watch", watch_arguments()).await;
    let wait = json!({ "id": watcher["watcher_id"], "timeout_ms": 2000 });
    assert_eq!(mcp.ok("wait", wait).await["state"], "watching");
}

#[tokio::test]
async fn a_new_turn_is_promised_only_where_one_will_come() {
    let service = Scripted::start().await;
    for (name, wake, is_promised) in [
        ("opencode", "plugin", true),
        ("opencode", "", false),
        ("claude-code", "plugin", false),
        // There is no `codex` on the path.
        ("codex-mcp-client", "", false),
    ] {
        let mut harness = Harness::named(&service, name, wake, json!({ "threadId": "t-1" })).await;
        assert_eq!(harness.is_promised_a_new_turn().await, is_promised, "{name} {wake}");
    }
}

#[cfg(unix)]
mod codex {
    use std::{fs, os::unix::fs::PermissionsExt};

    use super::*;
    use crate::{server::waiting::begin_wait, support::scripted::eventually};

    /// Beside a `codex` that notes its arguments, a line a run, and exits with `status`.
    async fn start(service: &Scripted, status: u8) -> Harness {
        let script =
            format!("#!/bin/sh\nIFS='|'\necho \"$*\" >> \"$HOME/queued\"\nexit {status}\n");
        let program = service.home.write("bin/codex", script);
        fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
        service.home.write("queued", "");
        Harness::named(service, "codex-mcp-client", "", json!({ "threadId": "t-1" })).await
    }

    async fn queued(service: &Scripted, lines: usize) -> String {
        eventually(|| service.home.read("queued").matches('\n').count() >= lines).await;
        service.home.read("queued")
    }

    #[tokio::test]
    async fn only_an_end_that_the_agent_has_not_seen_is_queued_and_in_fixed_words() {
        let service = Scripted::start().await;
        let mut codex = start(&service, 0).await;
        let delivered = codex.mcp.ok("watch", watch_arguments()).await;
        let call = begin_wait(&mut codex.mcp, &delivered).await;
        let stopped = codex.mcp.ok("watch", watch_arguments()).await;
        codex.mcp.ok("unwatch", json!({ "id": stopped["watcher_id"] })).await;
        fire(&service);
        codex.mcp.finish(call).await.unwrap();

        codex.mcp.meta = json!({ "threadId": "--help" });
        assert!(!codex.is_promised_a_new_turn().await);
        codex.mcp.meta = json!({ "threadId": "t-1" });
        let unseen = codex.mcp.ok("watch", watch_arguments()).await;
        assert!(text(&unseen["wake_instructions"]).contains("can end your turn"));
        let id = text(&unseen["watcher_id"]);
        let message =
            format!("ZeroMind watcher {id} has ended. Call wait with that id for the outcome.");
        assert_eq!(queued(&service, 1).await, format!("queue|--thread|t-1|--message|{message}\n"));
    }

    #[tokio::test]
    async fn watchers_that_end_together_share_a_message() {
        let service = Scripted::start().await;
        let mut codex = start(&service, 0).await;
        for _ in 0..100 {
            codex.mcp.ok("watch", watch_arguments()).await;
        }
        fire(&service);
        let first = queued(&service, 1).await;
        assert!(first.contains(" have ended.") && first.len() < 300, "{first}");
    }

    #[tokio::test]
    async fn a_queue_that_fails_is_no_longer_promised() {
        let service = Scripted::start().await;
        let mut codex = start(&service, 2).await;
        fire(&service);
        assert!(codex.is_promised_a_new_turn().await);
        let asking = async {
            while codex.is_promised_a_new_turn().await {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        };
        tokio::time::timeout(HANG_TIMEOUT, asking).await.unwrap();
        queued(&service, 1).await;
    }
}
