//! The tools on the hosted route. The service's catalogue says which there are and what they take,
//! and each of our declarations says what it adds.

mod listing;
mod moves;
mod undeclared;

use std::{borrow::Cow, sync::Arc};

use super::registry::ServedTools;
use super::schema::Described;
use super::tool::{Runner, check_name};
use super::{Call, Effect, Needs, Tool};
use crate::base::{Toolset, is_same_name};
use crate::service::{Catalogue, ServiceTool};

pub(super) use self::moves::{connect_to_any, moves_pin};

/// One tool of the service's, with what we know of it.
struct Counterparts {
    name: Cow<'static, str>,
    /// None where the catalogue lacks it. The service may take the call all the same.
    theirs: Option<Arc<ServiceTool>>,
    ours: Option<Arc<Tool>>,
}

pub(crate) fn served_tools(catalogue: Arc<Catalogue>, built_in: &[Arc<Tool>]) -> ServedTools {
    let (mut kept, mut served, mut unlisted) = (Vec::new(), Vec::new(), Vec::new());
    for tool in built_in {
        let theirs = catalogue.find(tool.name()).cloned();
        let pair = Counterparts { name: tool.name.clone(), theirs, ours: Some(tool.clone()) };
        match (&tool.adapter, &pair.theirs) {
            (None, _) => kept.push(tool.clone()),
            (_, Some(_)) => served.push(pair),
            (_, None) => unlisted.push(pair.into_tool(None)),
        }
    }
    for (at, theirs) in catalogue.0.iter().enumerate() {
        let is_taken = built_in.iter().any(|ours| ours.answers_to(&theirs.name))
            || catalogue.0[..at].iter().any(|earlier| is_same_name(&earlier.name, &theirs.name));
        // One whose name no harness would take is left to engine_call.
        if !is_taken && check_name(&theirs.name).is_ok() {
            served.push(Counterparts {
                name: theirs.name.clone().into(),
                theirs: Some(theirs.clone()),
                ours: None,
            });
        }
    }
    for (described, pair) in listing::describe_within_limits(&kept, &served).into_iter().zip(served)
    {
        let list = if described.is_some() { &mut kept } else { &mut unlisted };
        list.push(pair.into_tool(described));
    }
    ServedTools { catalogue, listed: kept, unlisted }
}

/// The service's tool of that name, whether or not it is listed, and even if one of ours hides it.
pub(super) fn service_tool(name: &str, catalogue: &Catalogue, built_in: &[Arc<Tool>]) -> Arc<Tool> {
    let must_take_part = |tool: &Tool| tool.adapter.is_some() || tool.needs == Needs::NewChoice;
    let ours = built_in.iter().find(|tool| must_take_part(tool) && tool.answers_to(name)).cloned();
    let theirs = catalogue.find(name).cloned();
    let name = ours
        .as_ref()
        .map(|ours| ours.name())
        .or(theirs.as_ref().map(|theirs| &*theirs.name))
        .unwrap_or(name);
    Counterparts { name: name.to_owned().into(), theirs, ours }.into_tool(None)
}

impl Counterparts {
    fn into_tool(self, described: Option<Described>) -> Arc<Tool> {
        let (name, ours, is_listed) = (self.name.clone(), self.ours.clone(), self.theirs.is_some());
        let hints = self.theirs.as_ref().and_then(|theirs| theirs.annotations.as_ref());
        let hinted_effect = match hints.map(|hints| (hints.read_only_hint, hints.destructive_hint))
        {
            Some((Some(true), _)) => Effect::Reads,
            Some((_, Some(false))) => Effect::Adds,
            _ => Effect::Destroys,
        };
        let describe = move || described.unwrap_or_else(|| listing::describe_briefly(&self));
        // We vouch for the tools that we know. Any other is what the service says it is.
        Arc::new(match ours {
            Some(ours) => Tool {
                needs: ours.needs,
                only_waits: ours.only_waits,
                names_world: ours.names_world,
                judges_files: ours.judges_files,
                ..Tool::new(
                    ours.toolset,
                    name,
                    describe,
                    ours.effect,
                    adapted(ours.clone(), is_listed),
                )
            },
            None => {
                let (toolset, needs) = kind_of(&name);
                let runner: Box<Runner> =
                    Box::new(move |given, call| Box::pin(undeclared::run(toolset, given, call)));
                Tool {
                    needs,
                    is_platform: true,
                    judges_files: if name == "play" { |_| true } else { |_| false },
                    ..Tool::new(toolset, name, describe, hinted_effect, runner)
                }
            }
        })
    }
}

/// Where the service lacks a tool that needs no engine, ours runs, and uses REST.
fn adapted(ours: Arc<Tool>, is_listed: bool) -> Box<Runner> {
    Box::new(move |given, call| {
        let ours = ours.clone();
        Box::pin(async move {
            let call = Call { schema: ours.described.schema.clone(), ..call.clone() };
            match ours.adapter.as_ref().filter(|_| is_listed || ours.needs == Needs::World) {
                Some(adapter) => (adapter.run)(given, &call).await,
                None => (ours.runner)(given, &call).await,
            }
        })
    })
}

/// Of a tool that we have no declaration of, its name is all that tells.
fn kind_of(tool: &str) -> (Toolset, Needs) {
    match tool.split_once('.') {
        _ if moves_pin(tool) => (Toolset::Worlds, Needs::NewChoice),
        Some(("world" | "session", _)) => (Toolset::Worlds, Needs::Route),
        Some(("zeromind", _)) => (Toolset::Library, Needs::Route),
        _ => (Toolset::Engine, Needs::World),
    }
}
