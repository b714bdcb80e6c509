//! A harness's end of the server.

use std::{
    collections::VecDeque,
    process::{Command, ExitStatus, Stdio},
};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdin, ChildStdout},
    time::timeout,
};

use super::HANG_TIMEOUT;

/// What carries a client's messages.
pub trait Wire {
    async fn write_line(&mut self, line: &[u8]);
    async fn read_line(&mut self) -> Option<String>;
}

pub struct Pipes {
    pub process: Child,
    input: Option<ChildStdin>,
    output: Lines<BufReader<ChildStdout>>,
}

impl Wire for Pipes {
    async fn write_line(&mut self, line: &[u8]) {
        self.input.as_mut().unwrap().write_all(&[line, b"\n"].concat()).await.unwrap();
    }

    async fn read_line(&mut self) -> Option<String> {
        self.output.next_line().await.unwrap()
    }
}

pub struct Mcp<W = Pipes> {
    pub wire: W,
    /// Unless it is null, this goes with every request as its `_meta`.
    pub meta: Value,
    /// Messages that came while another was awaited.
    pub unread: VecDeque<Value>,
    last_id: u64,
}

/// The `_meta` of a client of the revision that has no handshake.
pub fn stateless_meta(client: &str, capabilities: Value) -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": client, "version": "1" },
        "io.modelcontextprotocol/clientCapabilities": capabilities,
    })
}

impl Mcp {
    /// The server, before any handshake.
    pub fn spawn(command: Command) -> Self {
        let mut command = tokio::process::Command::from(command);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut process = command.spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap()).lines();
        Self::over(Pipes { input: process.stdin.take(), output, process })
    }

    pub async fn start(command: Command) -> Self {
        let mut mcp = Self::spawn(command);
        mcp.initialize("tests").await;
        mcp
    }

    /// A server on the local stack of `home`, attached to a new world named `a`.
    pub async fn in_new_world(home: &super::Home) -> Self {
        let mut mcp = Self::start(home.zeromind(&["serve", "--local"])).await;
        mcp.ok("world_create", json!({ "name": "a" })).await;
        mcp.ok("world_connect", json!({ "name": "a" })).await;
        mcp
    }

    /// Sends the server a signal such as `STOP`.
    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.wire.process.id().unwrap());
        assert!(Command::new("/bin/sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub async fn close_input(&mut self) -> ExitStatus {
        self.wire.input.take();
        timeout(HANG_TIMEOUT, self.wire.process.wait()).await.expect("the server lives on").unwrap()
    }
}

impl<W: Wire> Mcp<W> {
    pub fn over(wire: W) -> Self {
        Self { wire, meta: Value::Null, unread: VecDeque::new(), last_id: 0 }
    }

    pub async fn initialize(&mut self, client: &str) -> Value {
        let client = json!({ "name": client, "version": "1" });
        let params =
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
        let result = self.request("initialize", params).await["result"].take();
        self.notify("notifications/initialized", json!({})).await;
        result
    }

    pub async fn write(&mut self, line: impl AsRef<[u8]>) {
        self.wire.write_line(line.as_ref()).await;
    }

    pub async fn notify(&mut self, method: &str, params: Value) {
        self.write(json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string())
            .await;
    }

    /// Sends a request and returns its id.
    pub async fn send(&mut self, method: &str, mut params: Value) -> u64 {
        for (key, value) in self.meta.as_object().into_iter().flatten() {
            params["_meta"][key] = value.clone();
        }
        self.last_id += 1;
        let request =
            json!({ "jsonrpc": "2.0", "method": method, "params": params, "id": self.last_id });
        self.write(request.to_string()).await;
        self.last_id
    }

    /// The first message that is `wanted`. Every line of output has to be JSON-RPC.
    pub async fn receive(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(at) = self.unread.iter().position(&wanted) {
            return self.unread.remove(at).unwrap();
        }
        loop {
            let line =
                timeout(HANG_TIMEOUT, self.wire.read_line()).await.expect("the server hangs");
            let message: Value = serde_json::from_str(&line.expect("the server exited")).unwrap();
            assert_eq!(message["jsonrpc"], "2.0");
            if wanted(&message) {
                return message;
            }
            self.unread.push_back(message);
        }
    }

    pub async fn response(&mut self, id: u64) -> Value {
        self.receive(|message| message["id"] == id).await
    }

    pub async fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params).await;
        self.response(id).await
    }

    pub async fn tools(&mut self) -> Vec<Value> {
        serde_json::from_value(
            self.request("tools/list", json!({})).await["result"]["tools"].take(),
        )
        .unwrap()
    }

    /// Starts a tool call, with a progress token, and returns its id.
    pub async fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        let meta = json!({ "progressToken": self.last_id + 1 });
        self.send("tools/call", json!({ "name": tool, "arguments": arguments, "_meta": meta }))
            .await
    }

    pub async fn finish(&mut self, id: u64) -> Result<Value, Value> {
        outcome(self.response(id).await)
    }

    pub async fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, Value> {
        let id = self.begin(tool, arguments).await;
        self.finish(id).await
    }

    pub async fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        self.call(tool, arguments).await.unwrap_or_else(|error| panic!("{tool} failed: {error}"))
    }

    /// The failure of a call, which has this `code` and says each of `phrases`.
    pub async fn fails(
        &mut self,
        tool: &str,
        arguments: Value,
        code: &str,
        phrases: &[&str],
    ) -> Value {
        let failure = self.call(tool, arguments).await.expect_err(tool);
        assert_failure(&failure, code, phrases);
        failure
    }

    /// What the Luau returns.
    pub async fn execute(&mut self, code: &str) -> Value {
        self.ok("execute", json!({ "code": code })).await["result"].take()
    }

    /// The params of the notification that ends a watcher.
    pub async fn watcher_end(&mut self, id: &Value) -> Value {
        let is_end = |it: &Value| {
            it["method"] == "notifications/zeromind/watcher" && it["params"]["watcher_id"] == *id
        };
        self.receive(is_end).await["params"].take()
    }
}

/// The JSON of a tool's one text block, or its one image block as it is.
pub fn outcome(mut response: Value) -> Result<Value, Value> {
    let result = &mut response["result"];
    assert!(result.get("structuredContent").is_none());
    let Some([block]) = result["content"].as_array().map(Vec::as_slice) else {
        panic!("{response}")
    };
    let value =
        block["text"].as_str().map_or(block.clone(), |text| serde_json::from_str(text).unwrap());
    if result["isError"] == true { Err(value) } else { Ok(value) }
}

#[track_caller]
pub fn assert_failure(failure: &Value, code: &str, phrases: &[&str]) {
    assert_eq!(failure["error"], code, "{failure}");
    for phrase in phrases {
        assert!(
            failure["message"].as_str().unwrap().contains(phrase),
            "no {phrase:?} in {failure}"
        );
    }
}
