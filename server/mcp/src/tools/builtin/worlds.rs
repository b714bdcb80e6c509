//! Making, listing and deleting the user's worlds.

use reqwest::Method;
use rmcp::model::ContentBlock;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::prelude::*;
use crate::base::{Json, Output, Result, fail, pick, without_nulls};
use crate::service::{World, WorldList, shaped};
use crate::tools::world_names::{self, Which, name_by_guid};
use crate::tools::{declaration::run_ours, forward};

/// Lists your worlds.
#[derive(Deserialize, JsonSchema)]
pub(super) struct List {}

impl Declaration for List {
    const NAME: &str = "world.list";
    const TOOLSET: Toolset = Toolset::Worlds;
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: Needs = Needs::Route;
    const ON_HOSTED: OnHosted = OnHosted::SERVICES;
    const RELIES_ON: &[Reliance] = &[(Self::NAME, &[])];

    async fn run(self, call: &Call) -> Result<Output> {
        let worlds = call.api().worlds(WorldList::Live).await?.worlds;
        call.listen_for_tabs().await;
        Ok(Json::of(&worlds).into())
    }

    /// The result is documented as an array. What else the service said follows it.
    async fn run_hosted(given: JsonObject, call: &Call) -> Result<Output> {
        let listing = forward::to_service(call, &given).await?;
        let Some(mut fields) = listing.data.parse::<JsonObject>() else {
            return Ok(listing.into());
        };
        let worlds = fields.shift_remove("worlds").unwrap_or(json!([]));
        let rest = (!fields.is_empty()).then(|| ContentBlock::text(Json::of(&fields).into_text()));
        Ok(Output::from(worlds)
            .followed_by(rest.into_iter().chain(listing.into_other_blocks()).collect()))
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
    const TOOLSET: Toolset = Toolset::Worlds;
    const EFFECT: Effect = Effect::Adds;
    const NEEDS: Needs = Needs::Route;
    const ON_HOSTED: OnHosted = OnHosted::SERVICES;
    const RELIES_ON: &[Reliance] = &[(Self::NAME, &["name", "draft"])];

    async fn run(self, call: &Call) -> Result<Output> {
        #[derive(Deserialize)]
        struct Created {
            world: World,
        }
        let Created { world } = shaped(&call.api().post(&["worlds"], without_nulls(&self)).await?)?;
        call.listen_for_tabs().await;
        Ok(Json::of(&world).into())
    }

    async fn run_hosted(mut given: JsonObject, call: &Call) -> Result<Output> {
        if !call.service_takes("template")
            && given.shift_remove("template").is_some_and(|template| template != "empty")
        {
            fail!(
                InvalidArgument,
                "`template` takes only \"empty\" on this service.",
                "Leave it out, or use world_fork."
            );
        }
        make_private_by_default(&mut given, call);
        let created = forward::to_service(call, &given).await?;
        call.workspace.rule_out_guessing(None).await;
        Ok(created.into())
    }
}

/// Left to itself, the service makes a draft that is to become public.
fn make_private_by_default(given: &mut JsonObject, call: &Call) {
    let is_true = |name| given.get(name).is_some_and(|value| value == true);
    let is_draft = is_true("draft");
    // Whoever asks for a draft alone gets the service's own kind.
    if given.contains_key("visibility")
        || is_true("public")
        || (is_draft && !given.contains_key("public"))
    {
        return;
    }
    match (call.service_takes("visibility"), call.service_takes("draft")) {
        (false, false) => _ = given.insert("public".into(), json!(false)),
        (takes_visibility, takes_draft) => {
            given.extend(takes_visibility.then(|| ("visibility".into(), json!("private"))));
            given.extend((takes_draft && !is_draft).then(|| ("draft".into(), json!(false))));
        }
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
    const TOOLSET: Toolset = Toolset::Worlds;
    const EFFECT: Effect = Effect::Adds;
    const NEEDS: Needs = Needs::Route;
    const ON_HOSTED: OnHosted = OnHosted::SERVICES;
    const RELIES_ON: &[Reliance] = &[(Self::NAME, &["source"])];

    async fn run(self, call: &Call) -> Result<Output> {
        let source = Which { guid: Some(self.source.clone()), name: None };
        let (lists, body) = ([WorldList::Live], Some(pick(&self, "name").into()));
        let (source, reply) = act(call, &source, &lists, Method::POST, &["fork"], body).await?;
        call.listen_for_tabs().await;
        Ok(reply.with("source_guid", source.guid).into())
    }

    async fn run_hosted(mut given: JsonObject, call: &Call) -> Result<Output> {
        world_names::resolve(call, &mut given, "source").await?;
        let forked = forward::to_service(call, &given).await?;
        call.workspace.rule_out_guessing(None).await;
        Ok(forked.into())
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
    const TOOLSET: Toolset = Toolset::Worlds;
    const EFFECT: Effect = Effect::Adds;
    const NEEDS: Needs = Needs::Route;
    const ON_HOSTED: OnHosted = OnHosted::Services { adding: &["name", "guid"] };

    async fn run(self, call: &Call) -> Result<Output> {
        let (lists, body) = ([WorldList::Live], Some(json!({ "name": self.new_name })));
        let (world, reply) = act(call, &self.which, &lists, Method::PATCH, &[], body).await?;
        if let Some(attached) =
            call.workspace.attached().filter(|attached| attached.destination().guid == world.guid)
        {
            attached.rename(&self.new_name);
            call.workspace.remember(Some(attached.destination())).await;
        }
        Ok(summary((world, reply)))
    }

    async fn run_hosted(mut given: JsonObject, call: &Call) -> Result<Output> {
        name_by_guid(call, &mut given, &[WorldList::Live]).await?;
        Ok(forward::to_service(call, &given).await?.into())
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
    const TOOLSET: Toolset = Toolset::Worlds;
    const EFFECT: Effect = Effect::Destroys;
    const NEEDS: Needs = Needs::Route;
    const ON_HOSTED: OnHosted = OnHosted::Services { adding: &["name", "guid"] };
    const RELIES_ON: &[Reliance] = &[(Self::NAME, &["guid"])];

    async fn run(self, call: &Call) -> Result<Output> {
        let lists = [WorldList::Live, WorldList::Trash];
        let (world, reply) = act(call, &self.which, &lists, Method::DELETE, &[], None).await?;
        call.workspace.forget_world(world.guid.clone()).await;
        Ok(summary((world, reply)))
    }

    async fn run_hosted(mut given: JsonObject, call: &Call) -> Result<Output> {
        let world = name_by_guid(call, &mut given, &[WorldList::Live, WorldList::Trash]).await?;
        let deleted = forward::to_service(call, &given).await?;
        call.workspace.forget_world(world.guid).await;
        Ok(deleted.into())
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
    const TOOLSET: Toolset = Toolset::Worlds;
    const EFFECT: Effect = Effect::Adds;
    const NEEDS: Needs = Needs::Route;
    const ON_HOSTED: OnHosted = OnHosted::Services { adding: &["name", "guid"] };
    const RELIES_ON: &[Reliance] = &[(Self::NAME, &["guid"])];

    async fn run(self, call: &Call) -> Result<Output> {
        let lists = [WorldList::Trash, WorldList::Live];
        let restored =
            act(call, &self.which, &lists, Method::POST, &["restore"], Some(json!({}))).await?;
        call.listen_for_tabs().await;
        Ok(summary(restored))
    }

    async fn run_hosted(mut given: JsonObject, call: &Call) -> Result<Output> {
        name_by_guid(call, &mut given, &[WorldList::Trash, WorldList::Live]).await?;
        Ok(forward::to_service(call, &given).await?.into())
    }
}

/// Lists your deleted worlds, until they are purged.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Trash {}

impl Declaration for Trash {
    const NAME: &str = "world.trash";
    const TOOLSET: Toolset = Toolset::Worlds;
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: Needs = Needs::Route;
    const ON_HOSTED: OnHosted = OnHosted::SERVICES;
    const RELIES_ON: &[Reliance] = &[(Self::NAME, &[])];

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

    async fn run_hosted(given: JsonObject, call: &Call) -> Result<Output> {
        if given.is_empty() {
            return run_ours::<Self, ()>(given, call).await;
        }
        Ok(forward::to_service(call, &given).await?.into())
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
