//! Serves the stand-in to another process. It reads its settings as a line of JSON and prints its
//! address. For each further line it prints what it has seen since the last, and it ends with its input.

#![allow(
    clippy::unwrap_used,
    clippy::disallowed_macros,
    clippy::print_stdout,
    reason = "it is part of the tests"
)]

use std::{collections::BTreeSet, io, sync::Arc, thread, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::{sync::mpsc, time::timeout};
use zeromind_stand_in::{
    Answer, Scene, StandIn,
    hosted::{Dialect, PLAIN},
    reply,
};

/// Whole requests are dropped this often, since a benchmark sends gigabytes.
const SUMMING_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Deserialize)]
struct Settings {
    is_hosted: bool,
    latency_ms: u64,
    /// By an engine's method, `shell` for a shell command, a tool with a dot, or a line such as `GET /v1/me`.
    replies: Arc<Map<String, Value>>,
}

#[derive(Default, Serialize)]
struct Seen {
    /// Such as `GET /v1/me`.
    lines: BTreeSet<String>,
    authorizations: BTreeSet<String>,
    /// Each tool's `name`, and the `thread` that called it.
    calls: Vec<Value>,
}

impl Seen {
    fn take_from(&mut self, scene: &mut Scene) {
        for request in scene.requests.drain(..) {
            let authorization = request.headers.get("authorization");
            self.authorizations.extend(authorization.map(|value| value.to_str().unwrap().into()));
            self.lines.insert(request.line);
        }
        let calls = scene.hosted.calls.drain(..);
        self.calls.extend(calls.map(|call| json!({ "name": call.tool, "thread": call.thread })));
        scene.calls.clear();
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let (sender, mut input) = mpsc::unbounded_channel();
    thread::spawn(move || io::stdin().lines().try_for_each(|line| sender.send(line.unwrap())));
    let service = start(serde_json::from_str(&input.recv().await.unwrap()).unwrap()).await;
    println!("{}", service.issuer);
    let mut seen = Seen::default();
    loop {
        let line = timeout(SUMMING_INTERVAL, input.recv()).await;
        seen.take_from(&mut service.scene());
        match line {
            Ok(Some(_)) => println!("{}", json!(std::mem::take(&mut seen))),
            Ok(None) => return,
            Err(_) => {}
        }
    }
}

async fn start(Settings { is_hosted, latency_ms, replies }: Settings) -> StandIn {
    let service = StandIn::start(is_hosted.then_some(Dialect { gzips: false, ..PLAIN })).await;
    service.scene().latency = Duration::from_millis(latency_ms);
    let (for_rest, for_tools) = (replies.clone(), replies.clone());
    service.on_request(move |request| reply(200, for_rest.get(&request.line)?.clone()));
    service.on_tool(move |call| {
        let data = for_tools.get(&call.tool).filter(|_| call.tool.contains('.'))?;
        Some(json!({ "content": [{ "type": "text", "text": data.to_string() }] }))
    });
    service.on_call(move |call| {
        let is_shell =
            call["params"]["code"].as_str().is_some_and(|code| code.contains("shell.runAsync"));
        let name = if is_shell { "shell" } else { call["method"].as_str().unwrap() };
        replies
            .get(name)
            .cloned()
            .map_or(Answer::Error("not_scripted", "It has no reply."), Answer::Result)
    });
    service
}
