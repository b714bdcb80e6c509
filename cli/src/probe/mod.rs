//! Starts an entry's exact command as a harness would, and talks MCP to it.

mod client;

use std::{process::Stdio, time::Duration};

use anyhow::{Context, anyhow, bail, ensure};
use semver::Version;
use serde_json::{Value, json};
use tokio::{io::AsyncReadExt, process::Command, time::timeout};
use zeromind_common::{OrLog, child};
use zeromind_installers::{Launch, Machine};

use self::client::McpClient;
use crate::{interrupt, runtime::block_on};

/// Long enough for npx to fetch the package.
const START_TIMEOUT: Duration = Duration::from_secs(90);
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);
const NOT_STARTED: &str = "did not start; check that this program is installed";
const WORLD: &str = "setup-check";
pub const LUAU: &str = "return 6 * 7";

/// What the server was seen to do.
pub struct Observed {
    pub tools: usize,
    pub version: Option<Version>,
    /// What [`LUAU`] gave, if it was run.
    pub luau: Option<Value>,
}

/// The last line that a failing server wrote to stderr.
#[derive(Debug, thiserror::Error)]
#[error("said \"{0}\"")]
struct StderrTail(String);

/// Why a handshake failed.
pub struct ProbeError {
    /// In our own words.
    pub stage: String,
    /// In the server's, which may hold anything.
    pub stderr_tail: Option<String>,
}

/// Completes a handshake and a tool listing and, on the local stack, runs a script in a new world.
pub fn check(machine: &Machine, launch: &Launch) -> anyhow::Result<Observed> {
    start(machine, launch, launch.is_local())
        .with_context(|| format!("`{} {}`", launch.command, launch.args.join(" ")))
}

/// Completes a handshake, and counts the tools.
pub fn handshake(machine: &Machine, launch: &Launch) -> Result<Observed, ProbeError> {
    start(machine, launch, false).map_err(|error| {
        let stderr_tail = error.downcast_ref::<StderrTail>().map(|words| words.0.clone());
        let stage = error.chain().nth(usize::from(stderr_tail.is_some()));
        ProbeError { stage: stage.map(ToString::to_string).unwrap_or_default(), stderr_tail }
    })
}

/// The server gets a config folder that is then thrown away, so nothing of this is left behind.
fn start(machine: &Machine, launch: &Launch, run_luau: bool) -> anyhow::Result<Observed> {
    let scratch =
        tempfile::tempdir_in(&machine.temp_dir).context("cannot create a temporary folder")?;
    let program = machine.find_program(&launch.command, launch.env.get("PATH").map(String::as_str));
    let mut command = Command::from(child::command(program.context(NOT_STARTED)?));
    // npx is a script, which looks for `node` on `PATH`.
    command.env("PATH", machine.trusted_path());
    // Harnesses drop most variables, so the entry has to work without ours.
    for name in machine.env.variables.keys().filter(|name| name.starts_with("ZEROMIND_")) {
        command.env_remove(name);
    }
    command.args(&launch.args).envs(&launch.env).env("ZEROMIND_CONFIG_DIR", scratch.path());
    // In a project, its `.npmrc` or `node_modules` would decide what npx runs.
    command.current_dir(&machine.env.home).kill_on_drop(true);
    block_on(supervise(command, run_luau))
}

async fn supervise(mut command: Command, run_luau: bool) -> anyhow::Result<Observed> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().context(NOT_STARTED)?;
    let pipes = child.stdout.take().zip(child.stdin.take()).zip(child.stderr.take());
    let ((stdout, stdin), mut stderr) = pipes.context("has no pipes")?;
    let stderr_text = tokio::spawn(async move {
        let mut text = String::new();
        stderr.read_to_string(&mut text).await.map(|_| text)
    });
    let conversation = converse(McpClient::new(stdin, stdout), run_luau);
    let observed = tokio::select! {
        observed = timeout(START_TIMEOUT, conversation) => observed,
        // A server that started just after the Ctrl-C never got it.
        () = interrupt::pressed() => {
            child.kill().await.or_log("stop a server");
            bail!("was stopped")
        }
    };
    let observed = observed.unwrap_or_else(|_| Err(anyhow!("did not answer in {START_TIMEOUT:?}")));
    // The server closes its stderr as it exits, and then holds no file in the scratch folder.
    let stderr_text = timeout(EXIT_TIMEOUT, stderr_text).await;
    let stderr_text = stderr_text.ok().and_then(|read| read.ok()?.ok()).unwrap_or_default();
    match stderr_text.lines().rfind(|line| !line.trim().is_empty()) {
        Some(last) => observed.context(StderrTail(last.into())),
        None => observed,
    }
}

async fn converse(mut server: McpClient, run_luau: bool) -> anyhow::Result<Observed> {
    let greeting = server.shake_hands().await.context("did not complete the MCP handshake")?;
    let version = greeting["serverInfo"]["version"].as_str().and_then(|it| it.parse().ok());
    let listing =
        server.request("tools/list", json!({})).await.context("did not list its tools")?;
    let listed = listing["tools"].as_array().map_or(&[][..], Vec::as_slice);
    // An entry may be read-only, or lack these toolsets.
    let can_run_luau =
        ["world_create", "execute"].iter().all(|it| listed.iter().any(|tool| tool["name"] == *it));
    let tools = listed.len();
    ensure!(tools > 0, "lists no tools");
    if !run_luau || !can_run_luau {
        return Ok(Observed { tools, version, luau: None });
    }
    server.call("world_create", json!({"name": WORLD})).await?;
    server.call("world_connect", json!({"name": WORLD})).await?;
    let answer = server.call("execute", json!({"code": LUAU})).await?;
    let result = serde_json::from_str::<Value>(&answer).unwrap_or_default()["result"].clone();
    ensure!(result.as_f64() == Some(42.0), "answered `{LUAU}` with {answer}");
    Ok(Observed { tools, version, luau: Some(result) })
}
