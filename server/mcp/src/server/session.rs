//! One client of the server.

use std::sync::Arc;

use rmcp::model::JsonObject;
use tokio::time::Instant;
use tracing::info;

use super::Server;
use crate::base::{Failure, Kind, Output, PROJECT_FILE, Project, ProjectFile, Result, Route};
use crate::engine::Pin;
use crate::tools::{Tool, Workspace};
use crate::watch::{Caller, Watchers};

const CONNECT: &str = "world.connect";
pub(super) const IF_DELETED: &str = "If it was deleted, world_restore brings it back.";

/// Arguments for a tab that is open already. The client can call `world_connect` to wait for one that is not.
pub(super) fn brief_connect() -> JsonObject {
    JsonObject::from_iter([("timeout_ms".into(), 10_000.into())])
}

pub(crate) struct Session {
    pub server: Server,
    pub workspace: Arc<Workspace>,
    role: Role,
}

/// Who the client is, which decides what it may attach and for how long.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// An MCP client that has the process to itself.
    OnlyWindow,
    OneOfManyWindows,
    /// A shell command's first try, with no world attached.
    Shell,
    /// A shell command's second try, in the world that `--world` or the project names.
    ShellInWorld,
    /// A shell command's second try, where nothing names a world.
    ShellAnywhere,
}

impl Session {
    pub fn new(server: &Server, role: Role) -> Arc<Self> {
        let (service, engine) = (server.service.clone(), server.engine.clone());
        let (attached, visited, greeted) = Default::default();
        let workspace = Workspace {
            watchers: Arc::new(Watchers::new(&service.settings)),
            pin: Pin::new(&service, !matches!(role, Role::OnlyWindow | Role::OneOfManyWindows)),
            speaks_for_folder: matches!(role, Role::OnlyWindow | Role::Shell),
            lets_service_choose: !matches!(role, Role::Shell | Role::ShellInWorld),
            service,
            engine,
            greeted,
            attached,
            visited,
        };
        Arc::new(Self { server: server.clone(), workspace: Arc::new(workspace), role })
    }

    pub async fn tool(&self, name: &str, caller: &dyn Caller) -> Result<Arc<Tool>> {
        self.server.tool_to_call(name, &self.server.service.harness_of(&caller.name())).await
    }

    /// Dropping the future cancels the call.
    pub async fn call(
        &self,
        tool: &Tool,
        arguments: JsonObject,
        caller: Arc<dyn Caller>,
    ) -> Result<Output> {
        if let Some(connected) = self.attach_project_for(tool, &arguments, &caller).await? {
            return Ok(connected);
        }
        self.run(tool, arguments, caller).await
    }

    /// Attaches the world of `zeromind.toml`, if the call needs one and the client has chosen none.
    /// Gives the result of a `world_connect` that names no world, since that is then done.
    async fn attach_project_for(
        &self,
        tool: &Tool,
        arguments: &JsonObject,
        caller: &Arc<dyn Caller>,
    ) -> Result<Option<Output>> {
        let names_world =
            |key: &&str| arguments.get(*key).is_some_and(|it| it != "" && !it.is_null());
        let is_bare_connect =
            tool.name() == CONNECT && !["name", "guid", "world"].iter().any(names_world);
        let is_window = matches!(self.role, Role::OnlyWindow | Role::OneOfManyWindows);
        let lacks_world =
            is_window && tool.needs_world() && self.workspace.visited.lock().is_empty();
        if !is_bare_connect && !lacks_world {
            return Ok(None);
        }
        let Some(file) = Project::current(self.server.settings()).file()? else { return Ok(None) };
        let arguments = if is_bare_connect { arguments.clone() } else { brief_connect() };
        match Box::pin(self.connect_to_project(&file, arguments, caller)).await {
            Ok(connected) => Ok(is_bare_connect.then_some(connected)),
            // The service has guides without an engine.
            Err(_)
                if tool.name() == "guides" && self.server.service.known_route() == Route::Mcp =>
            {
                Ok(None)
            }
            Err(failure) => Err(failure),
        }
    }

    /// `arguments` are those of `world_connect`, apart from the world.
    pub async fn connect_to_project(
        &self,
        file: &ProjectFile,
        arguments: JsonObject,
        caller: &Arc<dyn Caller>,
    ) -> Result<Output> {
        let mut connected = self.connect(&file.world, arguments.clone(), caller).await;
        if let Some(name) = file.name.as_ref().filter(|_| file.local)
            && connected.as_ref().is_err_and(|failure| failure.is(Kind::WorldNotFound))
        {
            connected = self.connect(name, arguments, caller).await;
        }
        connected.map_err(|failure| {
            let is_missing = failure.is(Kind::WorldNotFound);
            let failure = failure.advise(format!(
                "This folder's {PROJECT_FILE} names a world on {}.",
                file.service()
            ));
            if is_missing { failure.advise(IF_DELETED) } else { failure }
        })
    }

    pub async fn connect(
        &self,
        name_or_guid: &str,
        mut arguments: JsonObject,
        caller: &Arc<dyn Caller>,
    ) -> Result<Output> {
        arguments.insert("guid".into(), name_or_guid.into());
        self.run(&*self.tool(CONNECT, &**caller).await?, arguments, caller.clone()).await
    }

    async fn run(
        &self,
        tool: &Tool,
        arguments: JsonObject,
        caller: Arc<dyn Caller>,
    ) -> Result<Output> {
        let (service, started) = (&self.server.service, Instant::now());
        let may_reroute = tool.needs_route() && service.settings.engine_route.is_none();
        let (route, spare) = (service.known_route(), may_reroute.then(|| arguments.clone()));
        let mut result = tool.run(arguments, &self.workspace, caller.clone()).await;
        if let (Err(failure), Some(arguments)) = (&result, spare)
            && casts_doubt_on(route, failure)
            && service.api("tools").question_route().await.is_ok()
            && service.known_route() != route
            && (tool.is_read_only() || did_not_run(failure))
        {
            self.server.serve_known_tools();
            result = self.server.tool(tool.name())?.run(arguments, &self.workspace, caller).await;
        }
        let status = result.as_ref().map_or_else(|failure| failure.kind.code(), |_| "ok".into());
        info!(tool = tool.name(), status, time = ?started.elapsed(), "call");
        self.server.serve_known_tools();
        service.send_kept_reports();
        result
    }

    /// Stops its watchers, and frees its engine.
    pub fn close(&self, reason: &str) {
        self.workspace.watchers.cancel_all(reason);
        self.workspace.pin.release_at_exit();
    }
}

/// A bridge that is no longer served may refuse, or only stay silent.
fn casts_doubt_on(route: Route, failure: &Failure) -> bool {
    let is_silence =
        failure.is_outage() || matches!(failure.kind, Kind::Timeout | Kind::OutcomeUnknown);
    failure.is_absence() || (route == Route::Bridge && (is_silence || failure.status.is_some()))
}

fn did_not_run(failure: &Failure) -> bool {
    failure.is_outage() || failure.status.is_some_and(|it| (400..500).contains(&it) || it == 501)
}

impl Drop for Session {
    fn drop(&mut self) {
        self.close("The client disconnected.");
    }
}
