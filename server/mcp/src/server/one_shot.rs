//! A call from a process that ends with it, and so has to attach again and stay to the end.

use std::sync::Arc;

use rmcp::model::JsonObject;
use serde_json::json;

use super::{Role, Server, Session, session::brief_connect};
use crate::base::{Kind, Output, Project, Result, failure, without_nulls};
use crate::service::{WorldList, is_guid};
use crate::tools::{Declaration, builtin::wait::Wait};
use crate::watch::Caller;

const HOW_TO_ATTACH: &str = "Pass --world NAME, change to a folder that is synced with a world, or call world_connect; world_list shows the choices.";
const IS_REMEMBERED: &str =
    "This command used the world that was last attached in this folder; --world picks another.";

impl Server {
    /// A tool that needs a world gets the one named `world`, or else this folder's.
    pub async fn call_once(
        &self,
        tool: &str,
        arguments: JsonObject,
        world: Option<String>,
        caller: Arc<dyn Caller>,
    ) -> Result<Output> {
        let call = async |session: &Session, tool: &str, arguments| {
            session.call(&*session.tool(tool, &*caller).await?, arguments, caller.clone()).await
        };
        let mut session = Session::new(self, Role::Shell);
        // A tool that needs a world says so before it does anything.
        let mut result = call(&session, tool, arguments.clone()).await;
        if result.as_ref().is_err_and(|failure| failure.is(Kind::NotConnected)) {
            session = self.attach_for_shell(world, &caller).await?;
            result = call(&session, tool, arguments).await.map_err(|failure| match failure.kind {
                Kind::NotConnected => failure!(
                    NotConnected,
                    "No world is attached in this folder.",
                    "{HOW_TO_ATTACH}"
                ),
                _ => failure,
            });
        }
        // A watcher ends with its process, so the process stays for it.
        match session.workspace.watchers.undelivered() {
            Some(watcher) if result.is_ok() && tool != Wait::NAME => {
                call(&session, Wait::NAME, without_nulls(&json!({ "id": watcher.id }))).await
            }
            _ => result,
        }
    }

    /// Only a name costs a request.
    pub async fn world_guid(&self, name_or_guid: &str) -> Result<String> {
        if is_guid(name_or_guid) {
            return Ok(name_or_guid.into());
        }
        Ok(self.api("world.list").world_named(name_or_guid, &[WorldList::Live]).await?.guid)
    }

    async fn attach_for_shell(
        &self,
        name: Option<String>,
        caller: &Arc<dyn Caller>,
    ) -> Result<Arc<Session>> {
        let (session, project) =
            (Session::new(self, Role::ShellInWorld), Project::current(self.settings()));
        let mut arguments = brief_connect();
        if let Some(name) = name {
            session.connect(&name, arguments, caller).await?;
        } else if let Some(file) = project.file()? {
            session.connect_to_project(&file, arguments, caller).await?;
        } else if let Some(last) = project.last_world() {
            arguments.extend(last.branch.map(|branch| ("branch".into(), branch.into())));
            session
                .connect(&last.guid, arguments, caller)
                .await
                .map_err(|it| it.advise(IS_REMEMBERED))?;
        } else {
            return Ok(Session::new(self, Role::ShellAnywhere));
        }
        Ok(session)
    }
}
