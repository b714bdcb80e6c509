//! Registration, linking and the profile.

use axum::{
    Form, Router,
    extract::{FromRequest, Request, State},
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use serde::Deserialize;
use serde_json::json;

use super::extract::{Body, Caller, Path, invalid};
use super::{Reply, guard, pages, reply};
use crate::app::App;
use crate::store::identity::{self, Approval, Install, ProfileChange, Registration};
use crate::{Error, Result};

pub fn routes() -> Router<App> {
    Router::new()
        .route("/v1/installs/register", post(register))
        .route("/v1/installs/{id}/link-codes", post(link_code))
        .route("/v1/installs/{id}/link-status", get(link_status))
        .route("/v1/installs/{id}/unlink", post(unlink))
        .route("/v1/link/approve", post(approve))
        .route("/v1/me", get(profile).patch(change_profile))
}

#[derive(Deserialize)]
struct CodeRequest {
    suggested_username: Option<String>,
}

#[derive(Deserialize)]
struct Code {
    user_code: String,
}

fn same_install(install: &Install, id: &str) -> Result<()> {
    if install.id == id { Ok(()) } else { Err(Error::Forbidden("the secret is another install's")) }
}

async fn register(State(app): State<App>, Body(install): Body<Registration>) -> Reply {
    app.standalone()?;
    reply(app.write(move |tx| identity::register(tx, &install)).await?)
}

async fn link_code(
    State(app): State<App>,
    install: Install,
    Path(id): Path<String>,
    headers: HeaderMap,
    Body(request): Body<CodeRequest>,
) -> Reply {
    same_install(&install, &id)?;
    app.standalone()?;
    let username = request.suggested_username;
    let code = app.write(move |tx| identity::new_code(tx, &id, username.as_deref())).await?;
    reply(json!({
        "user_code": code,
        "verification_url": guard::own_origin(&headers)? + "/link",
        "expires_in": identity::CODE_SECONDS,
        "interval": 5,
    }))
}

async fn link_status(State(app): State<App>, install: Install, Path(id): Path<String>) -> Reply {
    same_install(&install, &id)?;
    let Some(user) = install.user else { return reply(json!({ "status": "pending" })) };
    let profile = app.read(move |db| identity::profile(db, &user)).await?;
    let untouched = profile.display_name.is_none() && profile.bio.is_none();
    let mut status = json!({
        "status": "approved",
        "user_id": profile.user_id,
        "created": install.made_account && untouched,
        "username": profile.username,
    });
    for (field, text) in [("display_name", profile.display_name), ("bio", profile.bio)] {
        if let Some(text) = text {
            status[field] = text.into();
        }
    }
    reply(status)
}

async fn unlink(State(app): State<App>, install: Install, Path(id): Path<String>) -> Reply {
    same_install(&install, &id)?;
    app.standalone()?;
    app.write(move |tx| identity::unlink(tx, &id)).await?;
    app.hub.refresh();
    reply(json!({ "ok": true }))
}

/// Answers the page's form with a page, and JSON with JSON.
async fn approve(State(app): State<App>, request: Request) -> Result<Response> {
    let form = b"application/x-www-form-urlencoded";
    if request.headers().get(header::CONTENT_TYPE).is_some_and(|t| t.as_bytes().starts_with(form)) {
        let Form(Code { user_code }) = Form::from_request(request, &app).await.map_err(invalid)?;
        return Ok(pages::approval(&user_code, redeem(&app, user_code.clone()).await));
    }
    let Body(Code { user_code }) = Body::from_request(request, &app).await?;
    let approval = redeem(&app, user_code).await?;
    Ok(reply(json!({ "ok": true, "username": approval.username })).into_response())
}

async fn redeem(app: &App, code: String) -> Result<Approval> {
    app.standalone()?;
    let approval = app.write(move |tx| identity::approve(tx, &code)).await?;
    app.hub.refresh();
    approval.ok_or_else(|| {
        Error::NotFound("that code is wrong, used or expired; ask your agent for a new one".into())
    })
}

async fn profile(caller: Caller) -> Reply {
    reply(caller.read(identity::profile).await?)
}

async fn change_profile(caller: Caller, Body(change): Body<ProfileChange>) -> Reply {
    reply(caller.write(move |tx, user| identity::change_profile(tx, user, &change)).await?)
}
