//! One client of the server.

use std::sync::Arc;

use rmcp::model::JsonObject;
use serde_json::json;
use tokio::time::Instant;
use tracing::info;

use super::Server;
use crate::base::{Failure, Kind, Output, Project, ProjectFolder, Result, Route};
use crate::tools::{Call, Choice, Needs, Role, Tool, Turn, Wanted, Workspace, chooses_world};
use crate::watch::Caller;

pub(crate) struct Session {
    pub server: Server,
    pub workspace: Arc<Workspace>,
}

impl Session {
    pub fn of_window(server: &Server, role: Role, folder: ProjectFolder) -> Arc<Self> {
        Arc::new(Self::new(server, role, folder, Choice::new(Wanted::Default, None)))
    }

    pub(super) fn new(server: &Server, role: Role, folder: ProjectFolder, first: Choice) -> Self {
        let workspace =
            Workspace::new(server.service.clone(), server.bridge.clone(), role, folder, first);
        Self { server: server.clone(), workspace: Arc::new(workspace) }
    }

    /// Has to come before anything is awaited for the call, so that calls keep their order.
    pub fn take_turn(&self, tool: &str, arguments: &JsonObject) -> Arc<Turn> {
        Arc::new(self.workspace.choices.take_turn(chooses_world(
            &self.server.registry,
            tool,
            arguments,
        )))
    }

    pub async fn tool(&self, name: &str, caller: &dyn Caller, turn: &Turn) -> Result<Arc<Tool>> {
        // A connect may be interrupted at any later point.
        if turn.has_yet_to_choose() {
            self.workspace.change_project(Project::note_start_of_connect).await;
        }
        self.server.tool_to_call(name, &self.server.service.harness_of(&caller.name())).await
    }

    /// Dropping the future cancels the call.
    pub async fn call(
        &self,
        tool: &Tool,
        arguments: JsonObject,
        caller: Arc<dyn Caller>,
        turn: Arc<Turn>,
    ) -> Result<Output> {
        let (service, started) = (&self.server.service, Instant::now());
        let call = || Call::new(self.workspace.clone(), caller.clone(), turn.clone());
        let may_reroute = tool.needs != Needs::Nothing && service.settings.engine_route.is_none();
        let (route, spare) = (service.known_route(), may_reroute.then(|| arguments.clone()));
        let mut result = tool.run(arguments, call()).await;
        if let (Err(failure), Some(arguments)) = (&result, spare)
            && casts_doubt_on(route, failure)
            && service.api("tools").question_route().await.is_ok()
            && service.known_route() != route
            && failure.is_harmless_to_repeat(tool.is_read_only())
        {
            self.server.serve_known_tools();
            result = self.server.tool(tool.name())?.run(arguments, call()).await;
        }
        if turn.has_yet_to_choose() {
            result = match (result, self.workspace.destination_without(&turn)) {
                (Err(failure), _) => {
                    Err(self.workspace.explain_failed_connect(&turn, failure).await)
                }
                (Ok(output), Some(kept)) => {
                    Ok(output.with("notice", format!("Calls still go to {kept}.")))
                }
                (unchanged, None) => unchanged,
            };
        }
        if let Some(strays) = self.workspace.links.pin.take_untold_strays() {
            let fields = [
                ("warning", json!(strays.to_string())),
                ("may_be_in", strays.details["may_be_in"].clone()),
            ];
            result = match result {
                Ok(output) => Ok(output.with_all(fields)),
                Err(failure) => Err(failure.with("warning", strays.to_string())),
            };
        }
        let status = result.as_ref().map_or_else(|failure| failure.kind.code(), |_| "ok".into());
        info!(tool = tool.name(), status, time = ?started.elapsed(), "call");
        self.server.serve_known_tools();
        self.server.follow_news_of_tools();
        service.send_kept_reports();
        result
    }

    /// Stops its watchers, and frees its engine.
    pub fn close(&self, reason: &str) {
        self.workspace.watchers.cancel_all(reason);
        self.workspace.links.pin.close();
    }
}

/// A bridge that is no longer served may refuse, or only stay silent.
fn casts_doubt_on(route: Route, failure: &Failure) -> bool {
    let is_silence = failure.is_outage() || failure.is(Kind::Timeout);
    failure.is_absence() || (route == Route::Bridge && (is_silence || failure.status.is_some()))
}

impl Drop for Session {
    fn drop(&mut self) {
        self.close("The client disconnected.");
    }
}
