//! The tools that are engine methods. Arguments that we do not know go along in `more`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

use super::prelude::*;
use crate::base::{Kind, Output, Result, fail};
use crate::engine::Request;
use crate::service::ReplyText;
use crate::sync::may_publish;
use crate::tools::relay::{relay, relay_as_it_is};
use crate::tools::{
    arguments::{drop_unmeant, text},
    forward,
};

/// Declares a tool that is an engine's method of the same name. `relying_on` lists the arguments
/// that the service's tool must have.
macro_rules! engine_method {
    ($tool:ty, $name:literal, $effect:ident $(, relying_on $arguments:expr)? $(, { $($more:tt)* })?) => {
        impl Declaration for $tool {
            const NAME: &str = $name;
            const TOOLSET: Toolset = Toolset::Engine;
            const EFFECT: Effect = Effect::$effect;
            const NEEDS: Needs = Needs::World;
            const ON_HOSTED: OnHosted = OnHosted::SERVICES;
            const RELIES_ON: &[Reliance] = &[$(($name, &$arguments))?];

            async fn run(self, call: &Call) -> Result<Output> {
                relay_as_it_is(call, &self).await
            }

            $($($more)*)?
        }
    };
}
pub(super) use engine_method;

pub(super) fn uses_worlds_files(code: &str) -> bool {
    code.contains("require") || may_publish(code)
}

/// Runs Luau in the attached world. Look up API names in guides first.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Execute {
    code: String,
    #[serde(flatten)]
    more: Map<String, Value>,
}
engine_method!(Execute, "execute", Destroys, relying_on ["code", "as"], {
    const TAKES_EMPTY: &[&str] = &["code"];

    fn judges_files(given: &JsonObject) -> bool {
        given.contains_key("file") || text(given, "code").is_some_and(uses_worlds_files)
    }

    /// Beside a `file` to run, an empty `code` is only filled in.
    async fn prepare(given: &mut JsonObject, _: &Call) -> Result<()> {
        if given.contains_key("file") {
            drop_unmeant(given, &[]);
        }
        Ok(())
    }

    /// Only the local engine lets code run under a file's name.
    async fn run_hosted(mut given: JsonObject, call: &Call) -> Result<Output> {
        given.shift_remove("script_name");
        forward::to_engine(call, &given, |request| request).await
    }
});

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
engine_method!(Guides, "guides", Reads, relying_on ["path", "query", "list"], {
    /// The service has guides without an engine too.
    async fn run_hosted(given: JsonObject, call: &Call) -> Result<Output> {
        if let Ok(Some(_)) = call.target_if_any(false).await {
            match relay(call, Request::new(Self::NAME, &given)).await {
                Err(failure) if matches!(failure.kind, Kind::NoActiveSession | Kind::EngineClaimed) => {}
                result => return result,
            }
        }
        forward::to_any_engine(call, &given).await
    }
});

/// Finds ready-made engine operations; try it before raw Luau. By default, lists toolboxes.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct SearchTools {
    query: Option<String>,
    toolbox: Option<String>,
    limit: Option<u64>,
    #[serde(flatten)]
    more: Map<String, Value>,
}
engine_method!(SearchTools, "search_tools", Reads, relying_on["query"]);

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
engine_method!(UseTool, "use_tool", Destroys, relying_on ["toolbox", "tool", "args"], {
    async fn prepare(given: &mut JsonObject, _: &Call) -> Result<()> {
        if !given.contains_key("tool") && !given.contains_key("calls") {
            fail!(InvalidArgument, "Give `tool`, a name that search_tools found, or `calls` for a batch.");
        }
        Ok(())
    }
});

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
engine_method!(Capture, "capture", Reads, relying_on["renderLayers"], {
    /// Harnesses run a tool that is marked read-only without asking, and we repeat its calls.
    async fn prepare(given: &mut JsonObject, call: &Call) -> Result<()> {
        if call.effect == Effect::Reads && given.contains_key("save_path") {
            let remedy = "To save a picture, call engine_call with the method capture and these \
                          arguments as params.";
            fail!(ReadOnly, "capture only reads, and save_path writes a file.", "{remedy}");
        }
        forward::rename(call, given, "layers", "renderLayers");
        Ok(())
    }
});

/// Runs a shell over the world's files, not this machine's. Publish with zm add, commit and push.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Bash {
    command: String,
    #[serde(flatten)]
    more: Map<String, Value>,
}
engine_method!(Bash, "bash", Destroys, relying_on ["command", "as"], {
    fn judges_files(given: &JsonObject) -> bool {
        text(given, "command").is_some_and(may_publish)
    }

    async fn run_hosted(given: JsonObject, call: &Call) -> Result<Output> {
        forward::to_engine(call, &given, |request| request.with_reply_text(ReplyText::Printed)).await
    }
});

/// Runs the world's Luau tests, and lists failures.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct LuauTest {
    filter: Option<String>,
    #[serde(flatten)]
    more: Map<String, Value>,
}
engine_method!(LuauTest, "luau_test", Destroys, {
    fn judges_files(_: &JsonObject) -> bool {
        true
    }
});

/// Reports the engine's health.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct InstanceHealth {
    #[serde(flatten)]
    more: Map<String, Value>,
}
engine_method!(InstanceHealth, "instance_health", Reads);
