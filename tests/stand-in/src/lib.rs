//! A service on loopback that answers as a test tells it to, and notes what it is sent. It has the
//! MCP endpoint of today's service, or the REST routes and the bridge of the earlier one.
//!
//! It runs on one thread. The Rust tests link it, and `main.rs` serves it to the JavaScript ones.

#![allow(clippy::unwrap_used, clippy::disallowed_methods, reason = "a test may panic")]

mod bridge;
pub mod hosted;
mod rest;
mod scene;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use axum::{
    Json, Router,
    extract::{FromRequestParts, Query, Request, State, WebSocketUpgrade},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use self::hosted::{Dialect, ToolCall};
pub use self::scene::Scene;

/// Each world's guid and name.
const WORLDS: [(&str, &str); 2] = [("wld_snow", "snowboard"), ("wld_kart", "kart")];

#[derive(Clone)]
pub struct Http {
    /// Such as `GET /v1/me`.
    pub line: String,
    pub query: BTreeMap<String, String>,
    pub headers: HeaderMap,
    pub body: Value,
}

pub enum Answer {
    Result(Value),
    /// A result, as JSON spelled exactly so.
    Verbatim(String),
    Error(&'static str, &'static str),
    Silence,
}

/// What the network, or a gateway, does with a request.
pub enum Fate {
    Served,
    Refused(Response),
    /// It is carried out, and this comes back in place of its reply.
    Garbled(Response),
}

#[derive(Clone)]
pub struct StandIn {
    pub issuer: String,
    scene: Arc<Mutex<Scene>>,
}

impl StandIn {
    /// It has the worlds snowboard and kart, and the tab `ses_1` on the first. With no dialect, it
    /// is the earlier service.
    pub async fn start(dialect: Option<Dialect>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let issuer = format!("http://{}", listener.local_addr().unwrap());
        let service = Self { issuer, scene: Arc::new(Mutex::new(Scene::new(dialect))) };
        let router = Router::new().fallback(serve).with_state(service.clone());
        let listener =
            axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
        tokio::spawn(async { axum::serve(listener, router).await });
        service
    }

    pub fn scene(&self) -> MutexGuard<'_, Scene> {
        // There is one thread, so waiting for this lock would be waiting for ever.
        self.scene.try_lock().unwrap()
    }

    /// The script may change the scene just before each request is carried out.
    pub fn on_arrival(&self, script: impl FnMut(&mut Scene, &Http) -> Fate + Send + 'static) {
        self.scene().network = Some(Box::new(script));
    }

    /// A script that gives nothing leaves the request to the usual answers.
    pub fn on_request(&self, mut script: impl FnMut(&Http) -> Option<Response> + Send + 'static) {
        self.on_arrival(move |_, request| script(request).map_or(Fate::Served, Fate::Refused));
    }

    pub fn on_call(&self, script: impl FnMut(&Value) -> Answer + Send + 'static) {
        self.scene().engine = Some(Box::new(script));
    }

    pub fn on_tool(&self, script: impl FnMut(&ToolCall) -> Option<Value> + Send + 'static) {
        self.scene().hosted.script = Some(Box::new(script));
    }

    pub fn count(&self, line: &str) -> usize {
        self.scene().requests.iter().filter(|request| request.line == line).count()
    }
}

impl Http {
    /// The tool that it calls, if any.
    pub fn tool(&self) -> Option<&str> {
        self.body["params"]["name"].as_str()
    }
}

/// The answer of an `execute` whose script returned `value`.
pub fn returns(value: impl Into<Value>) -> Answer {
    Answer::Result(json!({ "result": value.into(), "state": { "mode": "edit" } }))
}

pub fn reply(status: u16, body: Value) -> Option<Response> {
    let status = StatusCode::from_u16(status).unwrap();
    Some(if body.is_null() { status.into_response() } else { (status, Json(body)).into_response() })
}

/// A timer takes a millisecond even for no time at all.
async fn delay(time: Duration) {
    if !time.is_zero() {
        tokio::time::sleep(time).await;
    }
}

async fn serve(State(service): State<StandIn>, request: Request) -> Response {
    let (mut parts, body) = request.into_parts();
    let Ok(body) = axum::body::to_bytes(body, usize::MAX).await else {
        return StatusCode::BAD_REQUEST.into_response();
    };
    let request = Http {
        line: format!("{} {}", parts.method, parts.uri.path()),
        query: Query::try_from_uri(&parts.uri).unwrap().0,
        headers: parts.headers.clone(),
        body: serde_json::from_slice(&body).unwrap_or_default(),
    };
    let upgrade = WebSocketUpgrade::from_request_parts(&mut parts, &()).await;
    let (is_mcp, dialect) = (parts.uri.path() == "/mcp", service.scene().hosted.dialect);
    if is_mcp && dialect.is_none() {
        service.scene().questions_for_mcp += 1;
        return StatusCode::NOT_FOUND.into_response();
    }
    let latency = service.scene().latency;
    delay(latency / 2).await;
    let fate = service.scene().receive(&request);
    let carrying_out = async {
        if let Some(dialect) = dialect.filter(|_| is_mcp) {
            return hosted::serve(&service, dialect, request).await;
        }
        let scene = service.scene();
        match (upgrade, scene.upgrade_refusal) {
            (Ok(_), Some(status)) => reply(status, Value::Null).unwrap(),
            (Ok(upgrade), None) => bridge::serve(service.clone(), upgrade),
            (Err(_), _) => rest::serve(&scene, &request),
        }
    };
    let response = match fate {
        Fate::Served => carrying_out.await,
        Fate::Refused(refusal) => refusal,
        Fate::Garbled(garbled) => {
            carrying_out.await;
            garbled
        }
    };
    delay(latency / 2).await;
    response
}
