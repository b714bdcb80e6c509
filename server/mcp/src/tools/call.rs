//! One call of a tool, and what it acts on.

use std::{borrow::Cow, sync::Arc, time::Duration};

use rmcp::model::JsonObject;

use super::{Workspace, choice::Turn};
use crate::base::{Failure, Output, Result, Settings, failure};
use crate::service::{Api, ServiceTool};
use crate::watch::Caller;

/// Zed and Roo Code give up on a call after a minute, whatever progress it reports.
const IMPATIENT_HARNESSES: [&str; 4] = ["zed", "roo", "roo-code", "zoo-code"];
const IMPATIENT_TIMEOUT: Duration = Duration::from_secs(50);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    Reads,
    /// Changes something, and loses nothing.
    Adds,
    /// May overwrite or delete.
    Destroys,
}

/// `State` is what the tools of one set share between calls.
#[derive(Clone)]
pub(crate) struct Call<State = ()> {
    pub workspace: Arc<Workspace>,
    pub caller: Arc<dyn Caller>,
    pub turn: Arc<Turn>,
    pub tool: Cow<'static, str>,
    pub effect: Effect,
    /// Of the arguments that we document, which on the hosted route need not be the service's.
    pub schema: Arc<JsonObject>,
    pub harness: String,
    pub state: State,
}

impl Call {
    /// It has no tool until one takes it over.
    pub fn new(workspace: Arc<Workspace>, caller: Arc<dyn Caller>, turn: Arc<Turn>) -> Self {
        let harness = workspace.service.harness_of(&caller.name());
        Self {
            workspace,
            caller,
            turn,
            tool: "world.connect".into(),
            effect: Effect::Reads,
            schema: Arc::default(),
            harness,
            state: (),
        }
    }
}

impl<State> Call<State> {
    pub fn settings(&self) -> &Settings {
        &self.workspace.service.settings
    }

    /// How long a call may usually take.
    pub fn timeout(&self) -> Duration {
        let Settings { tool_timeout, tool_timeout_is_default, .. } = *self.settings();
        let is_impatient = IMPATIENT_HARNESSES.contains(&self.harness.as_str());
        if is_impatient && tool_timeout_is_default { IMPATIENT_TIMEOUT } else { tool_timeout }
    }

    /// For a call that gives the agent a world's address.
    pub async fn listen_for_tabs(&self) {
        if self.caller.is_long_lived() {
            self.workspace.links.listen_for_tabs().await;
        }
    }

    pub fn api(&self) -> Api<'_> {
        let Workspace { service, links, .. } = &*self.workspace;
        Api {
            service,
            tool: &self.tool,
            harness: &self.harness,
            conversation: links.pin.conversation(),
            on_progress: None,
        }
    }

    /// The service's tool of the same name.
    pub fn service_tool(&self) -> Option<Arc<ServiceTool>> {
        self.workspace.service.known_tool(&self.tool)
    }

    pub fn service_takes(&self, argument: &str) -> bool {
        self.service_tool().is_some_and(|tool| tool.lists(argument))
    }

    pub fn with_state<Other>(&self, state: Other) -> Call<Other> {
        let Self { workspace, caller, turn, tool, effect, schema, harness, .. } = self;
        let (workspace, caller, turn, schema) =
            (workspace.clone(), caller.clone(), turn.clone(), schema.clone());
        Call {
            workspace,
            caller,
            turn,
            tool: tool.clone(),
            effect: *effect,
            schema,
            harness: harness.clone(),
            state,
        }
    }

    pub async fn within(
        &self,
        deadline: Duration,
        work: impl Future<Output = Result<Output>>,
    ) -> Result<Output> {
        tokio::time::timeout(deadline, work).await.unwrap_or_else(|_| {
            let cause = format!("{} timed out after {} ms", self.tool, deadline.as_millis());
            Err(match self.effect {
                Effect::Reads => {
                    failure!(Timeout, "{cause}.", "Try again; auth_status shows the connection.")
                }
                _ => Failure::outcome_unknown(cause),
            })
        })
    }
}
