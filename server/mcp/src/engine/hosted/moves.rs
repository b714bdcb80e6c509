//! The service's own tools that move the pin, or the engine under it. No other call is in flight
//! while one runs, and where it led is settled before any goes on.

use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use super::{OpenEngine, Pin};
use crate::base::{Destination, Result, fail};
use crate::engine::EngineSearch;
use crate::service::ToolResult;

impl Pin {
    /// Runs a tool that connects. Also gives the engine that it pinned, if that is listed.
    pub async fn connect_by(
        &self,
        tool: impl Future<Output = Result<ToolResult>>,
    ) -> Result<(ToolResult, Option<OpenEngine>)> {
        let rebinding = self.claim.begin_rebind(false).await;
        self.claim.free_abandoned(None).await;
        self.history.lock().doubt();
        let connected = tool.await?;
        let said: Value = connected.data.parse().unwrap_or_default();
        let engines = self.checker(self.conversation()).await.ask(None, None).await?.engines;
        let engine =
            said["session_id"].as_str().map_or(engines.pinned(), |tab| engines.find(tab)).cloned();
        rebinding.finish(engine.as_ref().map(|engine| engine.destination.clone())).await;
        Ok((connected, engine))
    }

    /// Runs a tool that may send an engine to `goal`. With `from`, only an engine that is there may be sent.
    pub async fn send_engine_by(
        &self,
        from: Option<&Destination>,
        goal: Option<&Destination>,
        tool: impl Future<Output = Result<ToolResult>>,
    ) -> Result<ToolResult> {
        let _rebinding = self.claim.begin_rebind(false).await;
        self.claim.free_abandoned(None).await;
        let conversation = self.conversation();
        if let Some(from) = from {
            // That destination may have no engine, and then there is none to send.
            self.confirm(conversation, from, EngineSearch::default(), Duration::ZERO).await.ok();
        }
        let before = self.checker(conversation).await.ask(None, None).await?.engines;
        let obvious = before.pinned().or(before.only_free());
        if from.zip(obvious).is_some_and(|(from, engine)| !from.admits(&engine.destination)) {
            fail!(
                AmbiguousWorld,
                "Nothing was moved: the attached world has no engine that this call can move, and it would take another world's.",
                "Name an engine with `session`, or use world_launch."
            );
        }
        self.expect_engine();
        let sent = tool.await;
        let said: Value = sent.as_ref().ok().and_then(|sent| sent.data.parse()).unwrap_or_default();
        let moved = said["session_id"].as_str().map_or(obvious, |tab| before.find(tab));
        // The service may not have loaded the branch that was asked for.
        let branch =
            |goal: &Destination| said["branch"].as_str().map(String::from).or(goal.branch.clone());
        let loaded = goal.map(|goal| Destination::new(&goal.guid, branch(goal)));
        let stays = |engine: &&OpenEngine| {
            loaded.as_ref().is_none_or(|loaded| loaded.admits(&engine.destination))
        };
        if let Some(engine) = moved.filter(|engine| said["switched"] == true && !stays(engine)) {
            self.history.lock().note_departure(engine.clone(), Instant::now());
        }
        self.history.lock().doubt();
        sent
    }
}
