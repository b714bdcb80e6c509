//! Calls from a process that ends with them, and so has to attach again and stay to the end.

use std::sync::Arc;

use rmcp::model::{ContentBlock, JsonObject};
use serde_json::json;

use super::{Server, Session};
use crate::base::{Output, Project, ProjectFolder, Result, fail, without_nulls};
use crate::engine::AttachedWorld;
use crate::service::WorldList;
use crate::sync::{check_root, may_publish};
use crate::tools::{Call, Choice, Declaration, Role, Wanted, builtin::wait::Wait};
use crate::watch::{Caller, Streams};

/// Where a command was typed, and what its flags say of its destination.
#[derive(Clone)]
pub struct Invocation {
    pub folder: ProjectFolder,
    /// A name or a guid. Without it, the project's world is meant.
    pub world: Option<String>,
    pub branch: Option<String>,
    pub caller: Arc<dyn Caller>,
}

impl Server {
    pub async fn call_once(
        &self,
        tool: &str,
        arguments: JsonObject,
        invocation: Invocation,
    ) -> Result<Output> {
        let (session, caller) =
            (self.shell_session(&invocation, Wanted::Default), &invocation.caller);
        let call = async |tool: &str, arguments| {
            let turn = session.take_turn(tool, &arguments);
            session
                .call(
                    &*session.tool(tool, &**caller, &turn).await?,
                    arguments,
                    caller.clone(),
                    turn,
                )
                .await
        };
        let output = call(tool, arguments).await?;
        // A watcher ends with its process, so the process stays for it.
        match session.workspace.watchers.undelivered().filter(|_| tool != Wait::NAME) {
            Some(watcher) => call(Wait::NAME, without_nulls(&json!({ "id": watcher.id }))).await,
            None => Ok(output),
        }
    }

    /// Waits for the command's end, however long that takes. Gives its status, and remarks for the user.
    pub async fn run_shell(
        &self,
        command: &str,
        streams: &mut impl Streams,
        invocation: Invocation,
    ) -> Result<(i64, Vec<ContentBlock>)> {
        let session = self.shell_session(&invocation, Wanted::Default);
        let (caller, workspace) = (&invocation.caller, &session.workspace);
        let (target, timeout) = (session.attach(caller).await?, self.settings().tool_timeout);
        let (status, mut remarks) =
            workspace.watchers.stream_shell(caller, &target, command, streams, timeout).await?;
        if workspace.choices.latest().is_some_and(|choice| choice.is_guess()) {
            let note = format!(
                "note: this ran in {}, the only free world. --world names one.",
                target.destination()
            );
            remarks.push(ContentBlock::text(note));
        }
        if may_publish(command) {
            let warning = workspace.warning_of_unsent(target.destination()).await;
            remarks
                .extend(warning.map(|warning| ContentBlock::text(format!("warning: {warning}"))));
        }
        Ok((status, remarks))
    }

    /// Creates the world that the invocation names, if `folder` may be synced. Gives its guid.
    pub async fn create_world(
        &self,
        folder: &std::path::Path,
        mut invocation: Invocation,
    ) -> Result<String> {
        check_root(folder)?;
        let arguments = without_nulls(&json!({ "name": invocation.world.take() }));
        let said: serde_json::Value =
            match self.call_once("world.create", arguments.clone(), invocation).await? {
                Output::Json(json) => json.parse().unwrap_or_default(),
                Output::Blocks(_) => json!({}),
            };
        match ["/guid", "/world/guid"].iter().find_map(|field| said.pointer(field)?.as_str()) {
            Some(guid) => Ok(guid.into()),
            None => self.world_guid(arguments["name"].as_str().unwrap_or_default()).await,
        }
    }

    /// Fails as `world_not_found` if the world that the project names is not among the user's.
    pub async fn check_project_world(&self, folder: &std::path::Path) -> Result<()> {
        let Some(file) = Project::at(self.settings(), folder).file()? else { return Ok(()) };
        let worlds = self.api("world.list").worlds(WorldList::Live).await?.worlds;
        if !worlds.into_iter().any(|world| file.names(&world.on_branch(None), file.local)) {
            fail!(WorldNotFound, "You have no such world.");
        }
        Ok(())
    }

    pub async fn world_guid(&self, name_or_guid: &str) -> Result<String> {
        Ok(self.api("world.list").world_called(name_or_guid, &[WorldList::Live]).await?.guid)
    }

    /// `otherwise` is what the command means if it names no world.
    pub(super) fn shell_session(&self, invocation: &Invocation, otherwise: Wanted) -> Session {
        let Invocation { folder, world, branch, .. } = invocation.clone();
        Session::new(
            self,
            Role::Shell,
            folder,
            Choice::new(world.map_or(otherwise, Wanted::World), branch),
        )
    }
}

impl Session {
    /// For a command that works in a world without calling a tool.
    pub(super) async fn attach(&self, caller: &Arc<dyn Caller>) -> Result<Arc<AttachedWorld>> {
        let call = Call::new(
            self.workspace.clone(),
            caller.clone(),
            Arc::new(self.workspace.choices.take_turn(false)),
        );
        // With no identity there is no engine to guess, and asking would register an install.
        if self.server.has_identity() {
            call.api().catalogue().await?;
        }
        call.target().await
    }
}
