//! One client of the server.

use std::sync::Arc;

use rmcp::model::JsonObject;
use tokio::time::Instant;
use tracing::info;

use super::Server;
use crate::base::{Output, Result};
use crate::tools::Workspace;
use crate::watch::{Caller, Watchers};

pub(crate) struct Session {
    pub server: Server,
    pub workspace: Arc<Workspace>,
}

impl Session {
    /// Only a client that has the process to itself `speaks_for_folder`.
    pub fn new(server: &Server, speaks_for_folder: bool) -> Arc<Self> {
        let (service, engine) = (server.service.clone(), server.engine.clone());
        let watchers = Arc::new(Watchers::new(&service.settings));
        let (attached, visited, greeted) = Default::default();
        let workspace =
            Workspace { service, engine, watchers, greeted, speaks_for_folder, attached, visited };
        Arc::new(Self { server: server.clone(), workspace: Arc::new(workspace) })
    }

    /// Dropping the future cancels the call.
    pub async fn call(
        &self,
        name: &str,
        arguments: JsonObject,
        caller: Arc<dyn Caller>,
    ) -> Result<Output> {
        let (tool, started) = (self.server.tool(name)?, Instant::now());
        let result = tool.run(arguments, &self.workspace, caller).await;
        let status = result.as_ref().map_or_else(|failure| failure.kind.code(), |_| "ok".into());
        info!(tool = tool.name(), status, time = ?started.elapsed(), "call");
        self.server.service.send_kept_reports();
        result
    }

    pub fn cancel_watchers(&self, reason: &str) {
        self.workspace.watchers.cancel_all(reason);
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.cancel_watchers("The client disconnected.");
    }
}
