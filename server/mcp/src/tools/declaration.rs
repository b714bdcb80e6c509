//! All that there is to say of a built-in tool, as the type of its arguments.

use std::time::Duration;

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{Call, Effect, arguments, forward};
use crate::base::{Output, Result, Toolset};
use crate::service::Reliance;

/// The type's doc comment is the tool's description.
pub(crate) trait Declaration<State = ()>:
    DeserializeOwned + JsonSchema + Send + 'static
{
    /// The tool's own name, with its dot.
    const NAME: &str;
    const ALIASES: &[&str] = &[];
    const TOOLSET: Toolset;
    const EFFECT: Effect;
    const NEEDS: Needs = Needs::Nothing;
    /// Such a call costs nothing while it lasts, so it does not queue behind others or hold them up.
    const ONLY_WAITS: bool = false;
    /// Whether each result says which world and branch it went to.
    const NAMES_WORLD: bool = false;
    /// The arguments for which an empty string is a value. For any other, it means none, as null does.
    const TAKES_EMPTY: &[&str] = &[];
    const ON_HOSTED: OnHosted = OnHosted::Ours;
    /// The service's tools that it calls on the hosted route, for `doctor` to look for.
    const RELIES_ON: &[Reliance] = &[];

    /// `usual` is `ZEROMIND_TOOL_TIMEOUT_MS`.
    fn deadline(&self, usual: Duration) -> Duration {
        usual
    }

    /// Whether this call tests or publishes the world's files, which should then be the folder's latest.
    fn judges_files(_arguments: &JsonObject) -> bool {
        false
    }

    /// Mends or refuses the arguments on every route, before they are held to a schema.
    fn prepare(
        _arguments: &mut JsonObject,
        _call: &Call,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    fn run(self, call: &Call<State>) -> impl Future<Output = Result<Output>> + Send;

    /// What runs in place of `run`, with [`OnHosted::Services`].
    fn run_hosted(
        arguments: JsonObject,
        call: &Call,
    ) -> impl Future<Output = Result<Output>> + Send {
        async move {
            match Self::NEEDS {
                Needs::World => forward::to_engine(call, &arguments, |request| request).await,
                _ => Ok(forward::to_service(call, &arguments).await?.into()),
            }
        }
    }
}

/// What has to be known or attached before a tool can run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Needs {
    Nothing,
    /// The service's route.
    Route,
    /// That, and the attached world, in which it acts.
    World,
    /// The route. It changes which world is attached, so later calls wait for it.
    NewChoice,
}

/// Whose tool runs on the hosted route.
#[derive(Clone, Copy)]
pub(crate) enum OnHosted {
    /// The service has no tool of this name, or a narrower one.
    Ours,
    /// The service's, with its schema. `adding` are the arguments of ours that work there too.
    Services { adding: &'static [&'static str] },
}

impl OnHosted {
    pub const SERVICES: Self = Self::Services { adding: &[] };
}

/// Holds the arguments to our own schema, and runs our own tool.
pub(super) async fn run_ours<D: Declaration<State>, State: Sync>(
    mut given: JsonObject,
    call: &Call<State>,
) -> Result<Output> {
    arguments::conform(&mut given, &call.schema, "")?;
    let tool: D = arguments::parse(given)?;
    call.within(tool.deadline(call.timeout()), tool.run(call)).await
}
