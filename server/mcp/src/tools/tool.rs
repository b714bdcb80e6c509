//! One tool: what it is called, what it takes and what it does.

use std::{
    borrow::Cow,
    sync::{Arc, LazyLock},
};

use futures_util::future::BoxFuture;
use rmcp::model::{JsonObject, ToolAnnotations};

use super::attaching::naming_fields;
use super::declaration::{Declaration, Needs, OnHosted, run_ours};
use super::schema::Described;
use super::{Call, Effect, Role, Wanted, arguments};
use crate::base::{Failure, Output, Result, Toolset, is_same_name};
use crate::service::Reliance;

pub(super) type Running<'a> = BoxFuture<'a, Result<Output>>;
pub(super) type Runner = dyn for<'a> Fn(JsonObject, &'a Call) -> Running<'a> + Send + Sync;

/// The longest that every harness takes, with its prefix for our server.
const MAX_NAME_BYTES: usize = 48;

pub struct Tool {
    pub(super) name: Cow<'static, str>,
    pub(super) aliases: &'static [&'static str],
    pub(crate) toolset: Toolset,
    pub(super) effect: Effect,
    pub(crate) needs: Needs,
    pub(crate) only_waits: bool,
    pub(super) names_world: bool,
    pub(super) judges_files: fn(&JsonObject) -> bool,
    pub(crate) relies_on: &'static [Reliance],
    /// Whether it is one of the service's that we have no counterpart of.
    pub(super) is_platform: bool,
    /// Made on first need, which keeps that off the path of a hook.
    pub(super) described: LazyLock<Described, Box<dyn FnOnce() -> Described + Send>>,
    pub(super) runner: Box<Runner>,
    /// For a tool of ours that gives way to the service's on the hosted route.
    pub(super) adapter: Option<Adapter>,
}

pub(super) struct Adapter {
    /// Our documented arguments that work although the service does not list them.
    pub adding: &'static [&'static str],
    pub run: for<'a> fn(JsonObject, &'a Call) -> Running<'a>,
}

impl Tool {
    pub(crate) fn of<D: Declaration>() -> Self {
        Self::with_state::<D, ()>(())
    }

    pub(crate) fn with_state<D, State>(state: State) -> Self
    where
        D: Declaration<State>,
        State: Clone + Send + Sync + 'static,
    {
        let runner: Box<Runner> = Box::new(move |mut given, call| {
            let state = state.clone();
            Box::pin(async move {
                prepare::<D, State>(&mut given, call).await?;
                run_ours::<D, State>(given, &call.with_state(state)).await
            })
        });
        let adapter = match D::ON_HOSTED {
            OnHosted::Ours => None,
            OnHosted::Services { adding } => {
                Some(Adapter { adding, run: run_services::<D, State> })
            }
        };
        let describe = || super::declared::describe::<D>(D::NAME);
        Self {
            aliases: D::ALIASES,
            needs: D::NEEDS,
            only_waits: D::ONLY_WAITS,
            names_world: D::NAMES_WORLD,
            judges_files: D::judges_files,
            relies_on: D::RELIES_ON,
            adapter,
            ..Self::new(D::TOOLSET, D::NAME.into(), describe, D::EFFECT, runner)
        }
    }

    /// A tool that was found while running. `run` keeps its own deadline.
    pub(crate) fn added<F: Future<Output = Result<Output>> + Send + 'static>(
        toolset: Toolset,
        name: &str,
        described: Described,
        effect: Effect,
        run: impl Fn(JsonObject, &Call) -> F + Send + Sync + 'static,
    ) -> Result<Self> {
        check_name(name)?;
        let runner: Box<Runner> = Box::new(move |mut given, call| {
            let running =
                arguments::conform(&mut given, &call.schema, "").map(|()| run(given, call));
            Box::pin(async { running?.await })
        });
        Ok(Self::new(toolset, name.to_owned().into(), || described, effect, runner))
    }

    pub(super) fn new(
        toolset: Toolset,
        name: Cow<'static, str>,
        describe: impl FnOnce() -> Described + Send + 'static,
        effect: Effect,
        runner: Box<Runner>,
    ) -> Self {
        Self {
            name,
            aliases: &[],
            toolset,
            effect,
            needs: Needs::Nothing,
            only_waits: false,
            names_world: false,
            judges_files: |_| false,
            relies_on: &[],
            is_platform: false,
            described: LazyLock::new(Box::new(describe)),
            runner,
            adapter: None,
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

    pub fn answers_to(&self, name: &str) -> bool {
        is_same_name(&self.name, name) || self.aliases.contains(&name)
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

    pub(crate) async fn run(&self, arguments: JsonObject, call: Call) -> Result<Output> {
        self.run_with_effect(arguments, Call { effect: self.effect, ..call }).await
    }

    /// `engine_call` keeps its own effect, since the user has approved it as one that may write.
    pub(super) async fn run_with_effect(
        &self,
        mut arguments: JsonObject,
        call: Call,
    ) -> Result<Output> {
        let Described { schema, is_open, .. } = &*self.described;
        let call = Call { tool: self.name.clone(), schema: schema.clone(), ..call };
        // Gemini CLI adds this to every tool, for its own use.
        arguments.shift_remove("wait_for_previous");
        let is_listed =
            |name: &str| schema.get("properties").is_some_and(|listed| listed.get(name).is_some());
        if self.needs == Needs::World {
            let unlisted = |name: &str| {
                arguments::text(&arguments, name)
                    .filter(|_| !is_listed(name) && !call.service_takes(name))
            };
            let world = ["attached_world", "world", "world_guid", "world_name"]
                .into_iter()
                .find_map(unlisted);
            if world.or(unlisted("branch")).is_some() {
                Box::pin(call.check_is_meant(world, unlisted("branch"))).await?;
            }
        }
        let ignored: Vec<_> =
            arguments.keys().filter(|name| !is_open && !is_listed(name)).cloned().collect();
        let judges_files = (self.judges_files)(&arguments);
        let mut result =
            (self.runner)(arguments, &call).await.map(|output| self.naming_world(output, &call));
        if judges_files
            && let Some(world) = call.turn.choice_so_far().and_then(|choice| choice.world())
            && let Some(warning) =
                Box::pin(call.workspace.warning_of_unsent(world.destination())).await
        {
            result = match result {
                Ok(output) => Ok(output.with("unsynced", warning)),
                Err(failure) => Err(failure.with("unsynced", warning)),
            };
        }
        // Harnesses add arguments of their own, so a misnamed one is pointed out, not refused.
        match result {
            result if ignored.is_empty() => result,
            Ok(Output::Json(json)) => Ok(json.with("ignored_arguments", ignored).into()),
            result => result.map_err(|failure| failure.with("ignored_arguments", ignored)),
        }
    }

    /// An agent that is wrong about where its calls go finds out with its first write.
    fn naming_world(&self, output: Output, call: &Call) -> Output {
        let choice = call
            .turn
            .choice_so_far()
            .filter(|_| self.needs == Needs::World && !self.is_read_only());
        let Some((choice, attachment)) =
            choice.as_ref().and_then(|choice| Some((choice, choice.attachment.get()?)))
        else {
            return output;
        };
        let destination = attachment.world.destination();
        let was_only_launched =
            matches!(choice.wanted, Wanted::World(_)) && call.workspace.role != Role::Shell;
        let may_surprise = attachment.is_guess
            || was_only_launched
            || choice.has_outlived_a_connect
            || destination.side_branch().is_some();
        if self.names_world || may_surprise {
            output.with_all(naming_fields(&destination))
        } else {
            output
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

async fn prepare<D: Declaration<State>, State>(given: &mut JsonObject, call: &Call) -> Result<()> {
    arguments::drop_unmeant(given, D::TAKES_EMPTY);
    D::prepare(given, call).await
}

fn run_services<D: Declaration<State>, State>(mut given: JsonObject, call: &Call) -> Running<'_> {
    Box::pin(async move {
        prepare::<D, State>(&mut given, call).await?;
        if let Some(theirs) = call.service_tool() {
            arguments::convert(&mut given, &theirs.input_schema);
        }
        // One that waits keeps its own time.
        let deadline = if D::ONLY_WAITS { std::time::Duration::MAX } else { call.timeout() };
        call.within(deadline, D::run_hosted(given, call)).await
    })
}
