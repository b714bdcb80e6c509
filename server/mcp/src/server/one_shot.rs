//! A call from a process that ends with it, and so has to attach again and stay to the end.

use std::sync::Arc;

use rmcp::model::JsonObject;
use serde_json::json;

use super::{Server, Session};
use crate::base::{Kind, Output, Project, Result, fail, without_nulls};
use crate::tools::{Declaration, builtin::wait::Wait};
use crate::watch::Caller;

/// For a tab that is open already. `world_connect` is there to wait for one that is not.
const ATTACH_TIMEOUT_MS: u64 = 10_000;
const HOW_TO_ATTACH: &str =
    "Pass --world NAME, or call world_connect; world_list shows the choices.";
const IS_REMEMBERED: &str = "It is the world last attached in this folder; --world picks another.";

impl Server {
    /// A tool that needs a world gets the one named `world`, or else this folder's last.
    pub async fn call_once(
        &self,
        tool: &str,
        arguments: JsonObject,
        world: Option<String>,
        caller: Arc<dyn Caller>,
    ) -> Result<Output> {
        let call = async |session: &Session, tool: &str, arguments| {
            session.call(tool, arguments, caller.clone()).await
        };
        let mut session = Session::new(self, true);
        // A tool that needs a world says so before it does anything.
        let mut result = call(&session, tool, arguments.clone()).await;
        if result.as_ref().is_err_and(|failure| failure.is(Kind::NotConnected)) {
            let (which, hint) = self.world_to_attach(world)?;
            session = Session::new(self, false);
            call(&session, "world.connect", which).await.map_err(|it| it.advise(hint))?;
            result = call(&session, tool, arguments).await;
        }
        // A watcher ends with its process, so the process stays for it.
        match session.workspace.watchers.undelivered() {
            Some(watcher) if result.is_ok() && tool != Wait::NAME => {
                call(&session, Wait::NAME, without_nulls(&json!({ "id": watcher.id }))).await
            }
            _ => result,
        }
    }

    /// The arguments of `world_connect`, and what to add if it fails.
    fn world_to_attach(&self, name: Option<String>) -> Result<(JsonObject, &'static str)> {
        let (key, value, hint) = match (name, Project::current(self.settings()).last_world()) {
            (Some(name), _) => ("name", name, ""),
            (_, Some(last)) => ("guid", last.guid, IS_REMEMBERED),
            _ => fail!(NotConnected, "No world is attached in this folder.", "{HOW_TO_ATTACH}"),
        };
        Ok((without_nulls(&json!({ key: value, "timeout_ms": ATTACH_TIMEOUT_MS })), hint))
    }
}
