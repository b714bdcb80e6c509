//! The tools on the hosted route. The service's catalogue says which there are and what they take,
//! and we add what it cannot do from where it is.

mod engine;
mod library;
mod listing;
mod worlds;

use std::{borrow::Cow, sync::Arc};

use rmcp::model::JsonObject;

use super::builtin::engine::EngineCall;
use super::registry::ServedTools;
use super::schema::Described;
use super::tool::{Checker, Running, check_name};
use super::{Call, Effect, Tool, arguments};
use crate::base::{Json, Output, Result, Toolset, is_same_name};
use crate::service::{Catalogue, ServiceTool, ToolResult};

/// Ours on every route. The service has no tools of these names, or has narrower ones.
const OURS: [&str; 10] = [
    "auth_status",
    "zm_link",
    "zm_link_poll",
    "zm_unlink",
    "zeromind.help",
    "upload_file",
    "world.sync",
    "watch",
    "unwatch",
    "wait",
];
const ENGINE_CALL: &str = "engine_call";

/// One tool of the service's, with what we know of it.
struct Counterparts {
    /// None where the catalogue lacks it. The service may take the call all the same.
    theirs: Option<Arc<ServiceTool>>,
    ours: Option<Arc<Tool>>,
}

pub(crate) fn served_tools(catalogue: Arc<Catalogue>, built_in: &[Arc<Tool>]) -> ServedTools {
    let (mut kept, mut served, mut unlisted) = (Vec::new(), Vec::new(), Vec::new());
    for tool in built_in {
        let pair =
            Counterparts { theirs: catalogue.find(tool.name()).cloned(), ours: Some(tool.clone()) };
        match tool.name() {
            name if OURS.contains(&name) || tool.toolset == Toolset::Zerolang => {
                kept.push(tool.clone())
            }
            ENGINE_CALL => kept.push(engine_call(tool, built_in.to_vec())),
            _ if pair.theirs.is_some() => served.push(pair),
            _ => unlisted.push(pair.into_tool(None)),
        }
    }
    for (at, theirs) in catalogue.0.iter().enumerate() {
        let is_taken = built_in.iter().any(|it| it.answers_to(&theirs.name))
            || catalogue.0[..at].iter().any(|it| is_same_name(&it.name, &theirs.name));
        // One whose name no harness would take is left to engine_call.
        if !is_taken && check_name(&theirs.name).is_ok() {
            served.push(Counterparts { theirs: Some(theirs.clone()), ours: None });
        }
    }
    for (described, pair) in listing::describe_within_limits(&kept, &served).into_iter().zip(served)
    {
        let list = if described.is_some() { &mut kept } else { &mut unlisted };
        list.push(pair.into_tool(described));
    }
    ServedTools { catalogue, listed: kept, unlisted }
}

impl Counterparts {
    fn name(&self) -> Cow<'static, str> {
        let theirs = || self.theirs.as_ref().map(|it| it.name.clone()).unwrap_or_default().into();
        self.ours.as_ref().map_or_else(theirs, |ours| ours.name.clone())
    }

    /// We vouch for the tools that we know. Any other is what the service says it is.
    fn effect(&self) -> Effect {
        let hints = self.theirs.as_ref().and_then(|it| it.annotations.as_ref());
        match (&self.ours, hints.map(|it| (it.read_only_hint, it.destructive_hint))) {
            (Some(ours), _) => ours.effect,
            (_, Some((Some(true), _))) => Effect::Reads,
            (_, Some((_, Some(false)))) => Effect::Adds,
            _ => Effect::Destroys,
        }
    }

    fn toolset(&self) -> Toolset {
        self.ours.as_ref().map_or_else(|| family(&self.name()), |ours| ours.toolset)
    }

    fn into_tool(self, described: Option<Described>) -> Arc<Tool> {
        let (name, toolset, effect) = (self.name(), self.toolset(), self.effect());
        let (only_waits, is_platform) =
            (self.ours.as_ref().is_some_and(|it| it.only_waits), self.ours.is_none());
        let pair = Arc::new(self);
        let runner = Box::new({
            let pair = pair.clone();
            move |arguments, call| -> Running {
                let pair = pair.clone();
                Box::pin(async move { pair.run(arguments, &call).await })
            }
        });
        let describe = move || described.unwrap_or_else(|| listing::describe_briefly(&pair));
        let tool = Tool::new(toolset, name, describe, effect, runner);
        Arc::new(Tool { only_waits, is_platform, checker: Checker::Service, ..tool })
    }

    async fn run(&self, mut arguments: JsonObject, call: &Call) -> Result<Output> {
        if let Some(theirs) = &self.theirs {
            arguments::convert(&mut arguments, &theirs.input_schema);
        }
        if call.tool == "world.connect" {
            return worlds::connect(self, arguments, call).await;
        }
        let running = async {
            match family(&call.tool) {
                Toolset::Worlds => worlds::run(self, arguments, call).await,
                Toolset::Library if !library::needs_engine(&call.tool, &arguments) => {
                    library::run(self, arguments, call).await
                }
                _ => engine::run(self, arguments, call).await,
            }
        };
        call.within(call.timeout(), running).await
    }

    fn takes(&self, argument: &str) -> bool {
        self.theirs.as_ref().is_some_and(|it| it.lists(argument))
    }

    /// Gives one of our documented arguments the service's name for it.
    fn rename(&self, arguments: &mut JsonObject, ours: &str, theirs: &str) {
        if !self.takes(ours) && self.takes(theirs) && !arguments.contains_key(theirs) {
            let value = arguments.shift_remove(ours);
            arguments.extend(value.map(|value| (theirs.into(), value)));
        }
    }

    /// Runs our own tool, which uses the REST API unless it knows of the hosted route.
    async fn run_ours(&self, arguments: JsonObject, call: &Call) -> Result<Output> {
        match &self.ours {
            Some(ours) => ours.run(arguments, &call.workspace, call.caller.clone()).await,
            None => send(call, &arguments).await.map(Output::from),
        }
    }
}

fn family(tool: &str) -> Toolset {
    match tool.split_once('.') {
        Some(("world" | "session", _)) => Toolset::Worlds,
        Some(("zeromind", _)) => Toolset::Library,
        _ => Toolset::Engine,
    }
}

/// Calls the service's tool, wherever the pin is.
async fn send(call: &Call, arguments: &JsonObject) -> Result<ToolResult> {
    call.api()
        .call_tool(&call.tool, Json::of(arguments).into_text(), call.effect == Effect::Reads)
        .await
}

/// Reaches any tool of the service's, also one that came after the listing.
fn engine_call(ours: &Arc<Tool>, built_in: Vec<Arc<Tool>>) -> Arc<Tool> {
    let built_in = Arc::new(built_in);
    let runner = Box::new(move |arguments: JsonObject, call: Call| -> Running {
        let built_in = built_in.clone();
        Box::pin(async move {
            let EngineCall { method, params } = arguments::parse(arguments)?;
            let theirs = call.workspace.service.known_tool(&method);
            let is_adapted = |tool: &&Arc<Tool>| {
                tool.answers_to(&method)
                    && tool.needs_route()
                    && !OURS.contains(&tool.name())
                    && tool.name() != ENGINE_CALL
            };
            let pair = Counterparts { theirs, ours: built_in.iter().find(is_adapted).cloned() };
            let tool = Some(pair.name()).filter(|it| !it.is_empty()).unwrap_or(method.into());
            let toolset = pair.ours.as_ref().map_or_else(|| family(&tool), |it| it.toolset);
            call.settings().selection.require(toolset, pair.ours.is_none(), &tool)?;
            pair.run(params.unwrap_or_default(), &Call { tool, ..call }).await
        })
    });
    let described = ours.clone();
    Arc::new(Tool::new(
        ours.toolset,
        ours.name.clone(),
        move || described.described.clone(),
        ours.effect,
        runner,
    ))
}
