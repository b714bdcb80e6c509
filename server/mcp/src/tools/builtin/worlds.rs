//! Making, listing and deleting the user's worlds.

use reqwest::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::filled;
use crate::base::{Failure, Json, Output, Result, fail, pick, without_nulls};
use crate::service::{World, WorldList, is_guid, shaped};
use crate::tools::{Call, Declaration, Effect};

#[derive(Deserialize, JsonSchema)]
pub(in crate::tools) struct Which {
    pub name: Option<String>,
    pub guid: Option<String>,
}

impl Which {
    /// Only a name costs a look-up, so another user's guid works too.
    pub async fn resolve(&self, call: &Call, lists: &[WorldList]) -> Result<World> {
        match (filled(&self.guid), filled(&self.name)) {
            (Some(guid), _) if is_guid(guid) => Ok(World::from_guid(guid)),
            (Some(name), _) | (_, Some(name)) => call.api().world_named(name, lists).await,
            _ => {
                Err(Failure::argument("Give the world's `name` or `guid`; world_list shows both."))
            }
        }
    }
}

/// Lists your worlds.
#[derive(Deserialize, JsonSchema)]
pub(super) struct List {}

impl Declaration for List {
    const NAME: &str = "world.list";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, call: &Call) -> Result<Output> {
        let worlds = call.api().worlds(WorldList::Live).await?.worlds;
        call.listen_for_tabs().await;
        Ok(Json::of(&worlds).into())
    }
}

/// Creates a world, private by default. Attach it with world_connect.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Create {
    name: String,
    /// Only "empty"
    template: Option<String>,
    public: Option<bool>,
}

impl Declaration for Create {
    const NAME: &str = "world.create";
    const EFFECT: Effect = Effect::Adds;

    async fn run(self, call: &Call) -> Result<Output> {
        #[derive(Deserialize)]
        struct Created {
            world: World,
        }
        if self.name.trim().is_empty() {
            fail!(InvalidArgument, "`name` takes a string that is not empty.");
        }
        let Created { world } = shaped(&call.api().post(&["worlds"], without_nulls(&self)).await?)?;
        call.listen_for_tabs().await;
        Ok(Json::of(&world).into())
    }
}

/// Copies a world as yours, with the same visibility.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Fork {
    /// A guid, or your world's name
    source: String,
    name: Option<String>,
}

impl Declaration for Fork {
    const NAME: &str = "world.fork";
    const EFFECT: Effect = Effect::Adds;

    async fn run(self, call: &Call) -> Result<Output> {
        let source = Which { guid: Some(self.source.clone()), name: None };
        let (lists, body) = ([WorldList::Live], Some(pick(&self, "name").into()));
        let (source, reply) = act(call, &source, &lists, Method::POST, &["fork"], body).await?;
        call.listen_for_tabs().await;
        Ok(reply.with("source_guid", source.guid).into())
    }
}

/// Renames a world.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Rename {
    #[serde(flatten)]
    which: Which,
    new_name: String,
}

impl Declaration for Rename {
    const NAME: &str = "world.rename";
    const EFFECT: Effect = Effect::Adds;

    async fn run(self, call: &Call) -> Result<Output> {
        let (lists, body) = ([WorldList::Live], Some(json!({ "name": self.new_name })));
        let (world, reply) = act(call, &self.which, &lists, Method::PATCH, &[], body).await?;
        if let Some(attached) =
            call.workspace.target().ok().filter(|it| it.world.guid == world.guid)
        {
            call.workspace.attach(Some(attached.renamed(&self.new_name))).await;
        }
        Ok(summary((world, reply)))
    }
}

/// Moves a world to the trash.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Delete {
    #[serde(flatten)]
    which: Which,
}

impl Declaration for Delete {
    const NAME: &str = "world.delete";
    const EFFECT: Effect = Effect::Destroys;

    async fn run(self, call: &Call) -> Result<Output> {
        let lists = [WorldList::Live, WorldList::Trash];
        let (world, reply) = act(call, &self.which, &lists, Method::DELETE, &[], None).await?;
        call.workspace.forget_world(world.guid.clone()).await;
        Ok(summary((world, reply)))
    }
}

/// Restores a world from the trash.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Restore {
    #[serde(flatten)]
    which: Which,
}

impl Declaration for Restore {
    const NAME: &str = "world.restore";
    const EFFECT: Effect = Effect::Adds;

    async fn run(self, call: &Call) -> Result<Output> {
        let lists = [WorldList::Trash, WorldList::Live];
        let restored =
            act(call, &self.which, &lists, Method::POST, &["restore"], Some(json!({}))).await?;
        call.listen_for_tabs().await;
        Ok(summary(restored))
    }
}

/// Lists your deleted worlds, until they are purged.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Trash {}

impl Declaration for Trash {
    const NAME: &str = "world.trash";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, call: &Call) -> Result<Output> {
        let mut trash = call.api().worlds(WorldList::Trash).await?;
        let retention = trash.rest.get("retention_days").and_then(Value::as_f64);
        for world in &mut trash.worlds {
            let days_left = || {
                let deleted =
                    chrono::DateTime::parse_from_rfc3339(world.rest.get("deleted_at")?.as_str()?)
                        .ok()?;
                let age =
                    chrono::Utc::now().signed_duration_since(deleted).as_seconds_f64() / 86_400.0;
                Some((retention? - age).max(0.0) as u64)
            };
            let days_left = json!(days_left());
            world.rest.entry("purges_in_days").or_insert(days_left);
        }
        Ok(Json::of(&trash).into())
    }
}

/// Sends a request about a world. What looked like a guid and is unknown may be a world's name.
async fn act(
    call: &Call,
    which: &Which,
    lists: &[WorldList],
    method: Method,
    action: &[&str],
    body: Option<Value>,
) -> Result<(World, Json)> {
    let send = async |world: World| {
        let route = [&["worlds", world.guid.as_str()], action].concat();
        let reply = call.api().write(method.clone(), &route, body.clone()).await?;
        Ok((world, reply))
    };
    let world = which.resolve(call, lists).await?;
    let sent: Result<_> = send(world.clone()).await;
    if world.name.is_none()
        && sent.as_ref().is_err_and(|failure| failure.status == Some(404))
        && let Ok(named) = call.api().world_named(&world.guid, lists).await
        && named.guid != world.guid
    {
        return send(named).await;
    }
    sent
}

/// The reply's account of the world, completed by what we knew: the reply may be empty.
fn summary((world, reply): (World, Json)) -> Output {
    let mut summary = without_nulls(&json!({ "guid": world.guid, "name": world.name }));
    summary.extend(pick(&reply.parse::<Value>(), "guid name deleted_at"));
    Value::Object(summary).into()
}
