//! The scopes of search and the views of inspect.

use axum::{
    Router,
    routing::{MethodRouter, get},
};
use rusqlite::Connection;
use serde::Serialize;
use serde_json::{Value, json};

use super::extract::{Caller, Params, Path};
use super::reply;
use crate::app::App;
use crate::engine::install::{self, InstallOptions, Library};
use crate::store::{
    inspect::{self, Count},
    query::{Query, Sort},
    search::{self, Page},
    worlds,
};
use crate::{Error, Result};

/// A read of the library: by whom, with which parameters, and about which guid, if the path has one.
struct Look<'a> {
    db: &'a Connection,
    user: &'a str,
    guid: &'a str,
    query: &'a Query,
}

pub fn routes() -> Router<App> {
    Router::new()
        .route("/v1/discover", scope(assets))
        .route("/v1/discover/worlds", scope(find_worlds))
        .route("/v1/discover/top-by-kind", scope(top_by_kind))
        .route("/v1/discover/kinds", scope(kinds))
        .route("/v1/discover/capabilities", scope(capabilities))
        .route("/v1/discover/similar/{guid}", view(similar))
        .route("/v1/schemas", scope(schemas))
        .route("/v1/search", scope(both))
        .route("/v1/feed", get(feed))
        .route("/v1/worlds/{guid}", view(world_detail))
        .route("/v1/worlds/{guid}/summary", view(world_summary))
        .route("/v1/worlds/{guid}/contents", view(world_assets))
        .route("/v1/worlds/{guid}/published", view(world_assets))
        .route("/v1/assets/{guid}", view(asset_detail))
        .route("/v1/assets/{guid}/dependents", view(dependents))
        .route("/v1/assets/{guid}/closure", view(closure))
        .route("/v1/assets/{guid}/children", view(children))
        .route("/v1/assets/{guid}/pulls", view(pulls))
        .route("/v1/assets/{guid}/preview", get(preview))
}

type Answer = fn(Look) -> Result<Value>;

fn scope(answer: Answer) -> MethodRouter<App> {
    get(move |caller, query| look(answer, caller, Path(String::new()), query))
}

fn view(answer: Answer) -> MethodRouter<App> {
    get(move |caller, guid, query| look(answer, caller, guid, query))
}

async fn look(
    answer: Answer,
    caller: Caller,
    Path(guid): Path<String>,
    Params(query): Params<Query>,
) -> super::Reply {
    let query = query.checked()?;
    reply(caller.read(move |db, user| answer(Look { db, user, guid: &guid, query: &query })).await?)
}

async fn preview(
    caller: Caller,
    Path(guid): Path<String>,
    Params(options): Params<InstallOptions>,
) -> super::Reply {
    reply(caller.read(move |db, user| install::preview(Library { db, user }, guid, options)).await?)
}

fn paged(key: &str, page: Page<impl Serialize>, query: &Query) -> Value {
    json!({
        key: page.items,
        "total": page.total,
        "limit": query.limit(),
        "offset": query.offset,
        "ranking": { "mode": page.mode },
    })
}

fn counted(key: &str, counts: Vec<Count>) -> Value {
    counts.into_iter().map(|value| json!({ key: value.name, "count": value.count })).collect()
}

fn required<'a>(name: &str, value: &'a Option<String>) -> Result<&'a str> {
    value.as_deref().ok_or_else(|| Error::Invalid(format!("this search needs {name}")))
}

fn assets(Look { db, user, query, .. }: Look) -> Result<Value> {
    Ok(paged("hits", search::assets(db, user, query, None)?, query))
}

fn find_worlds(Look { db, user, query, .. }: Look) -> Result<Value> {
    Ok(paged("worlds", search::worlds(db, user, query)?, query))
}

fn both(Look { db, user, query, .. }: Look) -> Result<Value> {
    required("q", &query.q)?;
    Ok(json!({
        "worlds": search::worlds(db, user, query)?.items,
        "assets": search::assets(db, user, query, None)?.items,
    }))
}

/// Here alone, `kind` chooses worlds or assets, and `asset_kind` is the kind of asset.
async fn feed(caller: Caller, Params(mut query): Params<Query>) -> super::Reply {
    let only = std::mem::replace(&mut query.kind, query.asset_kind.take());
    let query = query.checked()?;
    let page = caller.read(move |db, user| search::feed(db, user, &query, only.as_deref()));
    let (items, next_cursor) = page.await?;
    reply(json!({ "items": items, "next_cursor": next_cursor }))
}

fn similar(Look { db, user, guid, query }: Look) -> Result<Value> {
    Ok(json!({ "hits": search::similar(db, user, guid, query)? }))
}

fn top_by_kind(Look { db, user, query, .. }: Look) -> Result<Value> {
    let kind = required("kind", &query.kind)?;
    let top = Query { sort: Some(Sort::Top), ..query.clone() };
    Ok(json!({ "kind": kind, "assets": search::assets(db, user, &top, None)?.items }))
}

fn kinds(Look { db, user, .. }: Look) -> Result<Value> {
    Ok(json!({ "kinds": counted("kind", inspect::kinds(db, user, None)?) }))
}

fn capabilities(Look { db, user, query, .. }: Look) -> Result<Value> {
    let found = search::values(db, user, &["capability"], query)?;
    Ok(json!({ "capabilities": counted("capability", found) }))
}

fn schemas(Look { db, user, query, .. }: Look) -> Result<Value> {
    let found = search::values(db, user, &["provides_schema", "conforms_to"], query)?;
    Ok(json!({ "schemas": counted("schema", found) }))
}

fn world_detail(Look { db, user, guid, .. }: Look) -> Result<Value> {
    Ok(json!(inspect::world_detail(db, user, guid)?))
}

fn world_summary(Look { db, user, guid, .. }: Look) -> Result<Value> {
    Ok(json!(inspect::world_summary(db, user, guid)?))
}

fn world_assets(Look { db, user, guid, query }: Look) -> Result<Value> {
    worlds::visible(db, user, guid)?;
    Ok(paged("assets", search::assets(db, user, query, Some(guid))?, query))
}

fn asset_detail(Look { db, user, guid, .. }: Look) -> Result<Value> {
    Ok(json!(inspect::asset_detail(db, user, guid)?))
}

fn dependents(Look { db, user, guid, query }: Look) -> Result<Value> {
    Ok(json!({ "dependents": inspect::dependents(db, user, guid, query)? }))
}

fn closure(Look { db, user, guid, query }: Look) -> Result<Value> {
    Ok(json!({ "closure": inspect::closure(db, user, guid, query)? }))
}

fn children(Look { db, user, guid, query }: Look) -> Result<Value> {
    Ok(json!({ "children": inspect::children(db, user, guid, query)? }))
}

fn pulls(Look { db, user, guid, query }: Look) -> Result<Value> {
    Ok(json!({ "pulls": inspect::pulls(db, user, guid, query)? }))
}
