//! The caller's worlds. Each route tells the bridge, which announces what changed.

use axum::{
    Router,
    http::StatusCode,
    response::IntoResponse,
    routing::{delete, get, post},
};
use serde::Deserialize;
use serde_json::json;

use super::extract::{Body, Caller, Path};
use super::{Reply, reply};
use crate::Result;
use crate::app::App;
use crate::store::{
    forks,
    worlds::{self, NewWorld},
};

pub fn routes() -> Router<App> {
    Router::new()
        .route("/v1/me/worlds", get(list))
        .route("/v1/me/worlds/trash", get(trash))
        .route("/v1/worlds", post(create))
        .route("/v1/worlds/{guid}", delete(remove).patch(rename))
        .route("/v1/worlds/{guid}/fork", post(fork))
        .route("/v1/worlds/{guid}/restore", post(restore))
}

#[derive(Deserialize)]
struct Creation {
    name: String,
    #[serde(rename = "template")]
    _template: Option<Template>,
    public: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Template {
    Empty,
}

#[derive(Deserialize)]
struct Fork {
    name: Option<String>,
}

#[derive(Deserialize)]
struct Renaming {
    name: String,
}

async fn list(caller: Caller) -> Reply {
    let worlds = caller.read(worlds::list).await?;
    // This is how a world that another process made gets its session here.
    caller.app.hub.refresh();
    reply(json!({ "worlds": worlds }))
}

async fn trash(caller: Caller) -> Reply {
    let worlds = caller.write(worlds::trash).await?;
    reply(json!({ "retention_days": worlds::RETENTION_DAYS, "worlds": worlds }))
}

async fn create(caller: Caller, Body(new): Body<Creation>) -> Reply {
    let install = caller.install.clone();
    let world = caller.write(move |tx, owner| {
        let (name, public) = (new.name.as_str(), new.public.unwrap_or(false));
        let install = Some(install.as_str());
        worlds::create(tx, &NewWorld { name, owner, public, install, forked_from: None })
    });
    let world = world.await?;
    caller.app.hub.refresh();
    reply(json!({ "world": world }))
}

async fn fork(
    caller: Caller,
    Path(source): Path<String>,
    Body(fork): Body<Fork>,
) -> Result<impl IntoResponse> {
    let install = caller.install.clone();
    let world = caller
        .write(move |tx, user| forks::fork(tx, user, &install, &source, fork.name.as_deref()))
        .await?;
    caller.app.hub.refresh();
    Ok((StatusCode::CREATED, reply(json!({ "world_guid": world.guid, "bootstrapped": true }))?))
}

async fn rename(caller: Caller, Path(guid): Path<String>, Body(new): Body<Renaming>) -> Reply {
    reply(caller.write(move |tx, user| worlds::rename(tx, user, &guid, &new.name)).await?)
}

async fn remove(caller: Caller, Path(guid): Path<String>) -> Reply {
    let world = caller.write(move |tx, user| worlds::set_trashed(tx, user, &guid, true)).await?;
    caller.app.engines.close(&world.guid);
    caller.app.hub.refresh();
    reply(world)
}

async fn restore(caller: Caller, Path(guid): Path<String>) -> Reply {
    let world = caller.write(move |tx, user| worlds::set_trashed(tx, user, &guid, false)).await?;
    caller.app.hub.refresh();
    reply(world)
}
