//! Votes, comments, reviews, bookmarks, follows, reports, pulls and issues.

use axum::{
    Router,
    extract::State,
    http::StatusCode,
    response::IntoResponse,
    routing::{get, post},
};
use serde::Deserialize;
use serde_json::json;

use super::extract::{Body, Caller, Path};
use super::{Reply, reply};
use crate::Result;
use crate::app::App;
use crate::store::{
    engage::{self, Issue, NewComment, NewPull, NewReview, Report, Target},
    identity::Install,
};

pub fn routes() -> Router<App> {
    Router::new()
        .route("/v1/{kind}/{guid}/vote", post(vote))
        .route("/v1/{kind}/{guid}/comments", get(comments).post(comment))
        .route(
            "/v1/{kind}/{guid}/bookmark",
            post(|who, what, on| switch("bookmark", who, what, on)),
        )
        .route("/v1/{kind}/{guid}/follow", post(|who, what, on| switch("follow", who, what, on)))
        .route("/v1/{kind}/{guid}/report", post(report))
        .route("/v1/assets/{guid}/agent-review", post(review))
        .route("/v1/worlds/{guid}/pulls", post(pull))
        .route("/v1/issues", post(issue))
}

#[derive(Deserialize)]
struct Vote {
    value: Option<i64>,
}

#[derive(Deserialize)]
struct Switch {
    on: Option<bool>,
}

async fn vote(caller: Caller, Path(target): Path<Target>, Body(vote): Body<Vote>) -> Reply {
    let value = vote.value.unwrap_or(1);
    let score = caller.write(move |tx, user| engage::vote(tx, user, &target, value)).await?;
    reply(json!({ "ok": true, "value": value, "score": score }))
}

async fn comments(caller: Caller, Path(target): Path<Target>) -> Reply {
    let comments = caller.read(move |db, user| engage::comments(db, user, &target)).await?;
    reply(json!({ "comments": comments }))
}

async fn comment(caller: Caller, Path(target): Path<Target>, Body(new): Body<NewComment>) -> Reply {
    reply(caller.write(move |tx, user| engage::comment(tx, user, &target, &new)).await?)
}

async fn switch(
    mark: &'static str,
    caller: Caller,
    Path(target): Path<Target>,
    Body(switch): Body<Switch>,
) -> Result<StatusCode> {
    let value = switch.on.unwrap_or(true).into();
    caller.write(move |tx, user| engage::mark(tx, user, &target, mark, value)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn report(
    caller: Caller,
    Path(target): Path<Target>,
    Body(report): Body<Report>,
) -> Result<StatusCode> {
    caller.write(move |tx, user| engage::report(tx, user, &target, &report)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn review(caller: Caller, Path(asset): Path<String>, Body(new): Body<NewReview>) -> Reply {
    reply(caller.write(move |tx, user| engage::review(tx, user, &asset, &new)).await?)
}

async fn pull(caller: Caller, Path(world): Path<String>, Body(new): Body<NewPull>) -> Reply {
    caller.write(move |tx, user| engage::pull(tx, user, &world, &new)).await?;
    reply(json!({ "ok": true }))
}

/// Needs no link, so that trouble with linking can be reported too.
async fn issue(
    State(app): State<App>,
    install: Install,
    Body(issue): Body<Issue>,
) -> Result<impl IntoResponse> {
    let id = app.write(move |tx| engage::file_issue(tx, &install.id, &issue)).await?;
    let message = "Kept in the local database on this machine. It was sent to nobody.";
    let receipt = json!({ "id": id, "status": "accepted", "message": message });
    Ok((StatusCode::ACCEPTED, reply(receipt)?))
}
