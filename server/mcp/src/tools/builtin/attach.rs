//! Opening a world in the browser, and attaching the engine tools to it.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::worlds::Which;
use crate::base::{Failure, Json, Kind, Output, Result, open_in_browser, without_nulls};
use crate::engine::AttachedWorld;
use crate::service::{World, WorldList};
use crate::tools::{Call, Declaration, Effect};

/// How long a tab that is already open gets to show itself before we do more to find one.
const OPEN_TAB_TIMEOUT: Duration = Duration::from_millis(700);

fn address(call: &Call, world: &World) -> Result<String> {
    Ok(call.settings().issuer.join(&["edit", &world.guid])?.into())
}

/// Gives a world's address, for the user to open. Takes name or guid.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Address {
    #[serde(flatten)]
    which: Which,
}

impl Declaration for Address {
    const NAME: &str = "world.open_in_browser";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, call: &Call) -> Result<Output> {
        let url = address(call, &self.which.resolve(call, &[WorldList::Live]).await?)?;
        call.listen_for_tabs().await;
        Ok(json!({ "url": url }).into())
    }
}

/// Opens a world, by name or guid, in the user's browser.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Launch {
    #[serde(flatten)]
    which: Which,
}

impl Declaration for Launch {
    const NAME: &str = "world.launch";
    const EFFECT: Effect = Effect::Adds;

    async fn run(self, call: &Call) -> Result<Output> {
        let url = address(call, &self.which.resolve(call, &[WorldList::Live]).await?)?;
        call.listen_for_tabs().await;
        open_in_browser(&url).await?;
        Ok(json!({ "ok": true, "url": url }).into())
    }
}

/// Attaches the engine tools to a world, by name or guid, once it is open in the browser. Read
/// guides next.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Connect {
    #[serde(flatten)]
    which: Which,
    /// Default 45000
    timeout_ms: Option<u64>,
    /// Open the browser if no tab has it
    auto_launch: Option<bool>,
}

// Attaching changes no world, and without it a read-only server could read none.
impl Declaration for Connect {
    const NAME: &str = "world.connect";
    const EFFECT: Effect = Effect::Reads;
    const ONLY_WAITS: bool = true;

    fn deadline(&self, _: Duration) -> Duration {
        self.timeout() + Duration::from_secs(15)
    }

    async fn run(self, call: &Call) -> Result<Output> {
        if self.auto_launch == Some(true) && call.settings().selection.read_only {
            return Err(Failure::read_only("world_connect with auto_launch"));
        }
        let target = self.find(call).await.map_err(|failure| {
            let Ok(attached) = call.workspace.target() else { return failure };
            let failure =
                failure.advise(format!("Calls still go to {:?}.", attached.world.label()));
            failure.with("attached_world", &attached.world.guid)
        })?;
        let World { guid, name, .. } = &target.world;
        let result = json!({ "ok": true, "session_id": target.tab(), "guid": guid, "name": name });
        call.workspace.attach(Some(target)).await;
        Ok(Json::of(&without_nulls(&result)).into())
    }
}

impl Connect {
    fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.unwrap_or(45_000).min(u32::MAX.into()))
    }

    async fn find(&self, call: &Call) -> Result<AttachedWorld> {
        let started = Instant::now();
        let mut world = self.which.resolve(call, &[WorldList::Live]).await?;
        if world.name.is_none() && call.settings().is_embedded() {
            // Here only the user's own worlds have an engine, so there is no tab to wait for.
            world = call.api().world_named(&world.guid, &[WorldList::Live]).await?;
            let unknown = Failure::new(Kind::WorldNotFound, "You have no world with that guid.");
            world.name.as_ref().ok_or(unknown.advise("See world_list and world_trash."))?;
        }
        let url = address(call, &world)?;
        let in_use = call.workspace.target().ok().map(|attached| attached.tab());
        let find = |world, timeout| {
            AttachedWorld::find(&call.workspace.engine, world, in_use.as_ref(), timeout)
        };
        if let Ok(target) = find(world.clone(), OPEN_TAB_TIMEOUT).await {
            return Ok(target);
        }
        if world.name.is_none() {
            // The guid may be a name, and a local stack announces a new world when it lists it.
            world = call.api().world_named(&world.guid, &[WorldList::Live]).await.unwrap_or(world);
        }

        let launched = match self.auto_launch {
            Some(true) => open_in_browser(&address(call, &world)?).await,
            _ => Ok(()),
        };
        call.caller.progress(0, None, &format!("Waiting for {url} to be open in a browser"));
        let timeout = self.timeout().saturating_sub(started.elapsed()).max(OPEN_TAB_TIMEOUT / 4);
        find(world, timeout).await.map_err(|failure: Failure| match launched {
            Err(launch) => failure.with("launch_error", launch.to_string()),
            Ok(()) => failure,
        })
    }
}

/// Detaches from the world. Its tab stays open.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Disconnect {}

impl Declaration for Disconnect {
    const NAME: &str = "world.disconnect";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, call: &Call) -> Result<Output> {
        call.workspace.attach(None).await;
        Ok(json!({ "ok": true }).into())
    }
}
