//! The REST routes' usual answers.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::json;

use crate::{Http, Scene, WORLDS};

pub(crate) fn serve(scene: &Scene, request: &Http) -> Response {
    let is_for_identity = request.line.contains("/v1/installs/") || request.line == "GET /v1/me";
    if !scene.has_library_routes && !is_for_identity {
        return StatusCode::NOT_FOUND.into_response();
    }
    let world = |(guid, name)| json!({ "guid": guid, "name": name, "is_public": false, "owner_user_id": "usr_1" });
    let body = match request.line.rsplit('/').next().unwrap() {
        "register" => {
            let count = scene.requests.iter().filter(|other| other.line == request.line).count();
            json!({ "install_id": format!("ins_new{count}"), "install_secret": format!("sec_new{count}") })
        }
        "link-status" => json!({ "status": "approved", "user_id": "usr_1" }),
        "trash" => json!({ "retention_days": 30, "worlds": [] }),
        _ if request.line == "GET /v1/me/worlds" => json!({ "worlds": WORLDS.map(world) }),
        _ => json!({ "from": request.line }),
    };
    Json(body).into_response()
}
