//! The little of an MCP client that a probe needs. rmcp's would add 0.6 MB to the binary.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{ChildStdin, ChildStdout},
};

/// Dropping it closes the server's input, which tells the server to exit.
pub struct McpClient {
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl McpClient {
    pub fn new(input: ChildStdin, output: ChildStdout) -> Self {
        Self { input, output: BufReader::new(output).lines(), last_id: 0 }
    }

    /// Gives what the server says of itself.
    pub async fn shake_hands(&mut self) -> Result<Value> {
        let client = json!({ "name": "zeromind-probe", "version": env!("CARGO_PKG_VERSION") });
        let hello =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        let greeting = self.request("initialize", hello).await?;
        self.send(json!({ "method": "notifications/initialized" })).await?;
        Ok(greeting)
    }

    /// Gives the text of a call that succeeded.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> Result<String> {
        let outcome = self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        let outcome = outcome.await.with_context(|| format!("failed in {tool}"))?;
        let text = outcome["content"][0]["text"].as_str().unwrap_or_default();
        ensure!(outcome["isError"] != true, "failed in {tool}: {text}");
        Ok(text.into())
    }

    /// Passes over notifications, and over lines that are not JSON, as most clients do.
    pub async fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params })).await?;
        loop {
            let line = self.output.next_line().await?.context("the connection closed")?;
            let message: Value = serde_json::from_str(&line).unwrap_or_default();
            if message["id"] == self.last_id && message["method"].is_null() {
                return message
                    .get("result")
                    .cloned()
                    .with_context(|| message["error"].to_string());
            }
        }
    }

    async fn send(&mut self, mut message: Value) -> Result<()> {
        message["jsonrpc"] = json!("2.0");
        self.input.write_all(format!("{message}\n").as_bytes()).await?;
        Ok(self.input.flush().await?)
    }
}
