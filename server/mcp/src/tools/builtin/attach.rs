//! Opening a world in the browser, and attaching the engine tools to it.

use std::time::{Duration, Instant};

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::worlds::Which;
use crate::base::{Failure, Json, Kind, Output, Result, Route, open_in_browser, without_nulls};
use crate::engine::{AskedConnect, AttachedWorld, PinSearch, Place};
use crate::service::{ToolResult, World, WorldList};
use crate::tools::{Call, Declaration, Effect, Workspace};

/// How long a tab that is already open gets to show itself before we do more to find one.
const OPEN_TAB_TIMEOUT: Duration = Duration::from_millis(700);

pub(in crate::tools) fn address(call: &Call, world: &World) -> Result<String> {
    Ok(call.settings().world_page("edit", &world.guid)?.into())
}

/// Gives a world's address, for the user to open.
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

/// Opens a world in the user's browser.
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

/// Attaches the engine tools to an open world, by name or guid. Read guides next.
#[derive(Deserialize, JsonSchema)]
pub(in crate::tools) struct Connect {
    #[serde(flatten)]
    which: Which,
    /// Default 45000
    timeout_ms: Option<u64>,
    /// Open the browser if no tab has it
    auto_launch: Option<bool>,
    #[serde(skip)]
    pub asked: AskedConnect,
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
        let result = connected(&target, self.asked.reply.into_inner());
        call.workspace.attach(Some(target)).await;
        Ok(result)
    }
}

fn connected(target: &AttachedWorld, reply: Option<ToolResult>) -> Output {
    let World { guid, name, .. } = &target.world;
    let mut result = without_nulls(
        &json!({ "ok": true, "session_id": target.tab(), "guid": guid, "name": name }),
    );
    if target.route() == Route::Mcp {
        let hosted =
            json!({ "connected": true, "world_guid": guid, "branch": target.place.branch });
        result.extend(without_nulls(&hosted));
    }
    result.extend(reply.as_ref().and_then(|it| it.data.parse::<JsonObject>()).unwrap_or_default());
    Output::from(Json::of(&result))
        .followed_by(reply.map(ToolResult::into_other_blocks).unwrap_or_default())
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
        let Workspace { engine, pin, speaks_for_folder, .. } = &*call.workspace;
        let find = async |world: World, timeout, asked| {
            let branch = self
                .asked
                .arguments
                .get("branch")
                .and_then(Value::as_str)
                .filter(|it| !it.is_empty());
            let place = Place { world: world.guid.clone(), branch: branch.map(str::to_owned) };
            let search = PinSearch {
                place: &place,
                preferred: in_use.as_ref(),
                timeout,
                urgent: true,
                asked,
            };
            AttachedWorld::find(engine, pin, world, search).await
        };
        // A shell command that attaches for its own sake takes no engine from anybody.
        let mut asked = (call.caller.stays() || *speaks_for_folder).then_some(&self.asked);
        let is_hosted = call.workspace.service.known_route() == Route::Mcp;
        let first_timeout = if is_hosted { Duration::ZERO } else { OPEN_TAB_TIMEOUT };
        match find(world.clone(), first_timeout, asked).await {
            Ok(target) => return Ok(target),
            // The tab that is about to open will be free.
            Err(failure) if failure.is(Kind::EngineClaimed) && self.auto_launch == Some(true) => {
                asked = None
            }
            Err(failure) if is_hosted && !failure.is(Kind::NoActiveSession) => return Err(failure),
            Err(_) => {}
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
        find(world, timeout, asked).await.map_err(|failure: Failure| match launched {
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
        let Workspace { service, pin, .. } = &*call.workspace;
        let released = match service.known_route() {
            Route::Mcp => pin.release().await.map(Output::from),
            Route::Bridge => Ok(json!({}).into()),
        };
        call.workspace.attach(None).await;
        Ok(released?.with("ok", true))
    }
}
