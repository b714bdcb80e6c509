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

use super::schema::Described;
use super::{Call, Effect, Workspace, arguments};
use crate::base::{Failure, Output, Result, Toolset, is_same_name};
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

pub(super) type Running = BoxFuture<'static, Result<Output>>;
type Runner = dyn Fn(JsonObject, Call) -> Running + Send + Sync;

/// Who holds the arguments to the schema.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Checker {
    Client,
    Service,
}

/// The longest that every harness takes, with its prefix for our server.
const MAX_NAME_BYTES: usize = 48;

pub struct Tool {
    pub(super) name: Cow<'static, str>,
    pub(crate) toolset: Toolset,
    pub(super) effect: Effect,
    pub(crate) only_waits: bool,
    pub(super) checker: Checker,
    /// Whether it is one of the service's that we have no counterpart of.
    pub(super) is_platform: bool,
    /// Made on first need, which keeps that off the path of a hook.
    pub(super) described: LazyLock<Described, Box<dyn FnOnce() -> Described + Send>>,
    pub(super) runner: Box<Runner>,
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
        let runner = move |arguments, call: Call| -> Running {
            Box::pin(run_declared::<D, State>(arguments, call.with_state(state.clone())))
        };
        let describe = || super::declared::describe::<D>(D::NAME);
        let tool = Self::new(toolset, D::NAME.into(), describe, D::EFFECT, Box::new(runner));
        Self { only_waits: D::ONLY_WAITS, ..tool }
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
        let runner = Box::new(move |arguments, _| -> Running { Box::pin(run(arguments)) });
        Ok(Self::new(toolset, name.to_owned().into(), || described, effect, runner))
    }

    pub(super) fn new(
        toolset: Toolset,
        name: Cow<'static, str>,
        describe: impl FnOnce() -> Described + Send + 'static,
        effect: Effect,
        runner: Box<Runner>,
    ) -> Self {
        let (checker, described) = (Checker::Client, LazyLock::new(Box::new(describe) as _));
        Self {
            name,
            toolset,
            effect,
            only_waits: false,
            checker,
            is_platform: false,
            described,
            runner,
        }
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

    /// Whether it cannot run until the service's route is known. A report is kept in an outage.
    pub(crate) fn needs_route(&self) -> bool {
        match self.toolset {
            Toolset::Identity => self.name == "zeromind.profile",
            Toolset::Library => self.name != "zeromind.issue",
            Toolset::Watch => self.name == "watch",
            Toolset::Worlds | Toolset::Engine | Toolset::Platform => true,
            Toolset::Own | Toolset::Zerolang => false,
        }
    }

    /// Whether it acts in the attached world.
    pub(crate) fn needs_world(&self) -> bool {
        self.toolset == Toolset::Engine || ["watch", "zeromind.install"].contains(&self.name())
    }

    pub fn answers_to(&self, name: &str) -> bool {
        let name = match name {
            "track" => "watch",
            "untrack" => "unwatch",
            name => name,
        };
        is_same_name(&self.name, name)
    }

    pub fn listing(&self, dotted: bool) -> rmcp::model::Tool {
        let Described { description, schema, .. } = &*self.described;
        let name = if dotted { self.name.clone() } else { self.listed_name().into() };
        let mut annotations = ToolAnnotations::new().read_only(self.is_read_only());
        annotations.destructive_hint =
            (!self.is_read_only()).then_some(self.effect == Effect::Destroys);
        rmcp::model::Tool::new(name, description.clone(), Arc::clone(schema))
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
        if self.checker == Checker::Client {
            arguments::conform(&mut arguments, schema, "")?;
        }
        let is_ignored = |name: &&String| !is_open && schema["properties"].get(name).is_none();
        let ignored: Vec<_> = arguments.keys().filter(is_ignored).cloned().collect();
        let harness = workspace.service.harness_of(&caller.name());
        let (workspace, tool, effect) = (workspace.clone(), self.name.clone(), self.effect);
        // Harnesses add arguments of their own, so a misnamed one is pointed out, not refused.
        match (self.runner)(arguments, Call { workspace, caller, tool, effect, harness, state: () })
            .await
        {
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

async fn run_declared<D: Declaration<S>, S: Sync>(
    arguments: JsonObject,
    call: Call<S>,
) -> Result<Output> {
    let tool: D = arguments::parse(arguments)?;
    call.within(tool.deadline(call.timeout()), tool.run(&call)).await
}
