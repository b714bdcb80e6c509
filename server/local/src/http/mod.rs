//! The REST routes and the pages.

mod bridge;
mod engage;
mod extract;
mod guard;
mod identity;
mod large_files;
mod library;
mod pages;
mod worlds;

use axum::{
    Json, Router,
    extract::DefaultBodyLimit,
    http::{Method, StatusCode, Uri},
    middleware,
    response::{IntoResponse, Response},
    routing::get,
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Error, Result, app::App};

const BODY_BYTES: usize = 1 << 20;

type Reply = Result<Json<Value>>;

fn reply(value: impl Serialize) -> Reply {
    Ok(Json(json!(value)))
}

pub fn router(app: App) -> Router {
    Router::new()
        .merge(identity::routes())
        .merge(worlds::routes())
        .merge(large_files::routes())
        .merge(library::routes())
        .merge(engage::routes())
        .merge(pages::routes())
        .route("/v1/bridge", get(bridge::upgrade))
        .fallback(no_route)
        .method_not_allowed_fallback(no_route)
        .layer(DefaultBodyLimit::max(BODY_BYTES))
        .layer(middleware::from_fn(guard::same_machine))
        .with_state(app)
}

async fn no_route(method: Method, uri: Uri) -> Error {
    Error::NotFound(format!("the local stack has no route {method} {}", uri.path()))
}

impl Error {
    fn status(&self) -> (StatusCode, &'static str) {
        match self {
            Self::Invalid(_) => (StatusCode::BAD_REQUEST, "bad_request"),
            Self::Unauthorized(_) => (StatusCode::UNAUTHORIZED, "unauthorized"),
            Self::Forbidden(_) => (StatusCode::FORBIDDEN, "forbidden"),
            Self::NotFound(_) => (StatusCode::NOT_FOUND, "not_found"),
            Self::RateLimited { .. } => (StatusCode::TOO_MANY_REQUESTS, "rate_limited"),
            Self::Damaged(_) => (StatusCode::CONFLICT, "database_damaged"),
            Self::Unavailable(_) | Self::Database(_) | Self::Io(_) => {
                (StatusCode::INTERNAL_SERVER_ERROR, "internal")
            }
        }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let (status, error) = self.status();
        (status, Json(json!({ "error": error, "message": self.to_string() }))).into_response()
    }
}
