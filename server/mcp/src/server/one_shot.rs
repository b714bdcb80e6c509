//! A call from a process that ends with it, and so has to attach again and stay to the end.

use std::sync::Arc;

use rmcp::model::JsonObject;
use serde_json::json;

use super::{Server, Session};
use crate::tools::Declaration;
use crate::{
    base::{Kind, Output, Project, Result, failure, without_nulls},
    tools::builtin::wait::Wait,
    watch::Caller,
};

/// For a tab that is open already. `world_connect` is there to wait for one that is not.
const ATTACH_TIMEOUT_MS: u64 = 10_000;

impl Server {
    /// A tool that needs a world gets the one named `world`, or else this folder's last.
    pub async fn call_once(
        &self,
        tool: &str,
        arguments: JsonObject,
        world: Option<String>,
        caller: Arc<dyn Caller>,
    ) -> Result<Output> {
        let mut session = Session::new(self, true);
        // A tool that needs a world says so before it does anything.
        let output = match session.call(tool, arguments.clone(), caller.clone()).await {
            Err(failure) if failure.is(Kind::NotConnected) => {
                session = self.attach_for_one_call(world, caller.clone()).await?;
                session.call(tool, arguments, caller.clone()).await?
            }
            output => output?,
        };
        // A watcher ends with its process, so the process stays for it.
        match session.workspace.watchers.undelivered().filter(|_| tool != Wait::NAME) {
            Some(it) => {
                session.call(Wait::NAME, without_nulls(&json!({ "id": it.id })), caller).await
            }
            None => Ok(output),
        }
    }

    async fn attach_for_one_call(
        &self,
        name: Option<String>,
        caller: Arc<dyn Caller>,
    ) -> Result<Arc<Session>> {
        let last = Project::current(self.settings()).last_world().filter(|_| name.is_none());
        let guid = last.map(|world| world.guid);
        if name.is_none() && guid.is_none() {
            let remedy = "Pass --world NAME, or call world_connect; world_list shows the choices.";
            return Err(failure!(NotConnected, "No world is attached in this folder.", "{remedy}"));
        }
        let session = Session::new(self, false);
        let which = json!({ "name": name, "guid": guid, "timeout_ms": ATTACH_TIMEOUT_MS });
        match session.call("world.connect", without_nulls(&which), caller).await {
            Err(failure) if guid.is_some() => Err(failure
                .advise("It is the world last attached in this folder; --world picks another.")),
            attached => attached.map(|_| session),
        }
    }
}
