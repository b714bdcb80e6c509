//! The tools that are engine methods. Arguments that we do not know go along in `more`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

use super::filled;
use super::relay::{forward, relay};
use crate::base::{Output, Result, fail};
use crate::engine::Request;
use crate::tools::{Call, Declaration, Effect};

macro_rules! engine_method {
    ($tool:ty, $name:literal, $effect:ident) => {
        impl Declaration for $tool {
            const NAME: &str = $name;
            const EFFECT: Effect = Effect::$effect;

            async fn run(self, call: &Call) -> Result<Output> {
                forward(call, &self).await
            }
        }
    };
}
pub(super) use engine_method;

/// Runs Luau in the attached world. Look up API names in guides first.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Execute {
    code: String,
    #[serde(flatten)]
    more: Map<String, Value>,
}
engine_method!(Execute, "execute", Destroys);

/// The engine's documentation; by default its README.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Guides {
    path: Option<String>,
    query: Option<String>,
    list: Option<bool>,
    limit: Option<u64>,
    context_lines: Option<u64>,
    #[serde(flatten)]
    more: Map<String, Value>,
}
engine_method!(Guides, "guides", Reads);

/// Finds ready-made engine operations; try it before raw Luau. By default, lists toolboxes.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct SearchTools {
    query: Option<String>,
    toolbox: Option<String>,
    limit: Option<u64>,
    #[serde(flatten)]
    more: Map<String, Value>,
}
engine_method!(SearchTools, "search_tools", Reads);

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum BatchMode {
    Sequential,
    Parallel,
}

/// Runs one or more operations that search_tools found.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct UseTool {
    toolbox: Option<String>,
    tool: Option<String>,
    /// Positional, each any JSON
    args: Option<Vec<Value>>,
    /// A batch of {toolbox, tool, args}
    calls: Option<Vec<Map<String, Value>>>,
    mode: Option<BatchMode>,
    #[serde(flatten)]
    more: Map<String, Value>,
}

impl Declaration for UseTool {
    const NAME: &str = "use_tool";
    const EFFECT: Effect = Effect::Destroys;

    async fn run(self, call: &Call) -> Result<Output> {
        if filled(&self.tool).is_none() && self.calls.is_none() {
            fail!(
                InvalidArgument,
                "Give `tool`, a name that search_tools found, or `calls` for a batch."
            );
        }
        forward(call, &self).await
    }
}

/// Takes a picture of the world, to check each visual change. More parameters: zeromind_help tools.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Capture {
    /// main (default), editor, screen, camera, entity, position or ui_window
    source: Option<String>,
    /// What to frame
    entity: Option<Value>,
    /// "collage" shows motion over duration
    mode: Option<String>,
    duration: Option<Number>,
    /// final (default), albedo, normal, depth and more
    pass: Option<String>,
    layers: Option<Vec<String>>,
    width: Option<u64>,
    height: Option<u64>,
    format: Option<String>,
    #[serde(flatten)]
    more: Map<String, Value>,
}

impl Declaration for Capture {
    const NAME: &str = "capture";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, call: &Call) -> Result<Output> {
        refuse_saving(&self.more)?;
        forward(call, &self).await
    }
}

/// Harnesses run a tool that is marked read-only without asking, and we repeat its calls.
pub(in crate::tools) fn refuse_saving(capture: &Map<String, Value>) -> Result<()> {
    if capture.get("save_path").is_some_and(|path| !path.is_null()) {
        let remedy = "To save a picture, call engine_call with the method capture and these \
                      arguments as params.";
        fail!(ReadOnly, "capture only reads, and save_path writes a file.", "{remedy}");
    }
    Ok(())
}

/// Runs a shell over the world's files, not this machine's. Publish with zm add, commit and push.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Bash {
    command: String,
    #[serde(flatten)]
    more: Map<String, Value>,
}
engine_method!(Bash, "bash", Destroys);

/// Runs the world's Luau tests, and lists failures.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct LuauTest {
    filter: Option<String>,
    #[serde(flatten)]
    more: Map<String, Value>,
}
engine_method!(LuauTest, "luau_test", Destroys);

/// Reports the engine's health.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct InstanceHealth {
    #[serde(flatten)]
    more: Map<String, Value>,
}
engine_method!(InstanceHealth, "instance_health", Reads);

/// Calls an unlisted tool, such as play, edit, pause or preview. See zeromind_help tools.
#[derive(Deserialize, JsonSchema)]
pub(in crate::tools) struct EngineCall {
    pub method: String,
    pub params: Option<Map<String, Value>>,
}

impl Declaration for EngineCall {
    const NAME: &str = "engine_call";
    const EFFECT: Effect = Effect::Destroys;

    async fn run(self, call: &Call) -> Result<Output> {
        if self.method.is_empty()
            || !self.method.chars().all(|c| c == '_' || c.is_ascii_alphanumeric())
        {
            fail!(InvalidArgument, "`method` takes the name of an engine method, such as play.");
        }
        relay(call, Request::new(&self.method, &self.params.unwrap_or_default())).await
    }
}
