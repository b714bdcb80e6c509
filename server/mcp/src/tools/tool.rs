//! One tool: what it is called, what it takes and what it does.

use std::{
    borrow::Cow,
    sync::{Arc, LazyLock},
    time::Duration,
};

use futures_util::future::BoxFuture;
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::schema::{self, Described};
use super::{Call, Effect, Workspace, arguments};
use crate::base::{Failure, Output, Result, Toolset, failure};
use crate::watch::Caller;

/// A tool, as the type of its arguments. The type's doc comment is the description.
pub(crate) trait Declaration<State = ()>:
    DeserializeOwned + JsonSchema + Send + 'static
{
    /// The tool's own name, with its dot.
    const NAME: &str;
    const EFFECT: Effect;
    /// Such a call costs nothing while it lasts, so it does not queue behind others or hold them up.
    const ONLY_WAITS: bool = false;

    /// `usual` is `ZEROMIND_TOOL_TIMEOUT_MS`.
    fn deadline(&self, usual: Duration) -> Duration {
        usual
    }

    fn run(self, call: &Call<State>) -> impl Future<Output = Result<Output>> + Send;
}

type Running = BoxFuture<'static, Result<Output>>;
type Runner = dyn Fn(JsonObject, Arc<Workspace>, Arc<dyn Caller>, String) -> Running + Send + Sync;

/// The longest that every harness takes, with its prefix for our server.
const MAX_NAME_BYTES: usize = 48;

pub struct Tool {
    name: Cow<'static, str>,
    pub(crate) toolset: Toolset,
    effect: Effect,
    pub(crate) only_waits: bool,
    /// Made on first need, which keeps that off the path of a hook.
    described: LazyLock<Described, Box<dyn FnOnce() -> Described + Send>>,
    runner: Box<Runner>,
}

impl Tool {
    pub(crate) fn of<D: Declaration>(toolset: Toolset) -> Self {
        Self::with_state::<D, ()>(toolset, ())
    }

    pub(crate) fn with_state<D, State>(toolset: Toolset, state: State) -> Self
    where
        D: Declaration<State>,
        State: Clone + Send + Sync + 'static,
    {
        let (tool, effect) = (D::NAME, D::EFFECT);
        let runner = move |arguments, workspace, caller, harness| -> Running {
            let call = Call { workspace, caller, tool, effect, harness, state: state.clone() };
            Box::pin(run_declared::<D, State>(arguments, call))
        };
        let (described, runner) =
            (LazyLock::new(Box::new(schema::describe::<D>) as _), Box::new(runner));
        Self { name: tool.into(), toolset, effect, only_waits: D::ONLY_WAITS, described, runner }
    }

    /// A tool that was found while running. `run` keeps its own deadline.
    pub(crate) fn added<F: Future<Output = Result<Output>> + Send + 'static>(
        toolset: Toolset,
        name: &str,
        described: Described,
        effect: Effect,
        run: impl Fn(JsonObject) -> F + Send + Sync + 'static,
    ) -> Result<Self> {
        check_name(name)?;
        let runner = Box::new(move |arguments, _, _, _| -> Running { Box::pin(run(arguments)) });
        let described = LazyLock::new(Box::new(|| described) as _);
        Ok(Self {
            name: name.to_owned().into(),
            toolset,
            effect,
            only_waits: false,
            described,
            runner,
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Several harnesses refuse a dot.
    pub fn listed_name(&self) -> String {
        self.name.replace('.', "_")
    }

    pub fn is_read_only(&self) -> bool {
        self.effect == Effect::Reads
    }

    pub fn answers_to(&self, name: &str) -> bool {
        let name = match name {
            "track" => "watch",
            "untrack" => "unwatch",
            name => name,
        };
        self.name == name
            || self.name.bytes().map(|it| if it == b'.' { b'_' } else { it }).eq(name.bytes())
    }

    pub fn listing(&self, dotted: bool) -> rmcp::model::Tool {
        let Described { description, schema, .. } = &*self.described;
        let name = if dotted { self.name.clone() } else { self.listed_name().into() };
        let mut annotations = ToolAnnotations::new().read_only(self.is_read_only());
        annotations.destructive_hint =
            (!self.is_read_only()).then_some(self.effect == Effect::Destroys);
        rmcp::model::Tool::new(name, description.clone(), Arc::clone(schema))
            .with_title(self.name())
            .with_annotations(annotations)
    }

    pub(crate) async fn run(
        &self,
        mut arguments: JsonObject,
        workspace: &Arc<Workspace>,
        caller: Arc<dyn Caller>,
    ) -> Result<Output> {
        let Described { schema, is_open, .. } = &*self.described;
        // Gemini CLI adds this to every tool, for its own use.
        arguments.shift_remove("wait_for_previous");
        // The service checks the arguments of its own tools.
        if self.toolset != Toolset::Platform {
            arguments::conform(&mut arguments, schema, "")?;
        }
        let is_ignored = |name: &&String| !is_open && schema["properties"].get(name).is_none();
        let ignored: Vec<_> = arguments.keys().filter(is_ignored).cloned().collect();
        let harness = workspace.service.harness_of(&caller.name());
        // Harnesses add arguments of their own, so a misnamed one is pointed out, not refused.
        match (self.runner)(arguments, workspace.clone(), caller, harness).await {
            result if ignored.is_empty() => result,
            Ok(Output::Json(json)) => Ok(json.with("ignored_arguments", ignored).into()),
            result => result.map_err(|failure| failure.with("ignored_arguments", ignored)),
        }
    }
}

pub(super) fn check_name(name: &str) -> Result<()> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    if is_plain
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.len() <= MAX_NAME_BYTES
    {
        return Ok(());
    }
    let rule = "A tool's name is a letter, then letters, digits, _ or -";
    Err(Failure::argument(format!("{rule}, and at most {MAX_NAME_BYTES} in all.")))
}

async fn run_declared<D: Declaration<S>, S>(
    arguments: JsonObject,
    call: Call<S>,
) -> Result<Output> {
    let tool =
        D::deserialize(Value::from(arguments)).map_err(|it| Failure::argument(it.to_string()))?;
    let deadline = tool.deadline(call.timeout());
    tokio::time::timeout(deadline, tool.run(&call)).await.unwrap_or_else(|_| {
        let cause = format!("{} timed out after {} ms", D::NAME, deadline.as_millis());
        Err(match D::EFFECT {
            Effect::Reads => {
                failure!(Timeout, "{cause}.", "Try again; auth_status shows the connection.")
            }
            _ => Failure::outcome_unknown(cause),
        })
    })
}
