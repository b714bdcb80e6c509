//! Serves MCP as Streamable HTTP, on loopback, to those who have the token.

mod access;
mod clients;
mod key;

use std::{io, net::SocketAddr, path::PathBuf, str::FromStr, sync::Arc};

use axum::{
    Json, Router,
    body::{Body, Bytes},
    extract::{DefaultBodyLimit, State},
    http::{Method, Request, StatusCode, request::Parts},
    middleware::{from_fn, from_fn_with_state},
    response::{IntoResponse, Response},
    routing::{any, get},
};
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;
use tokio::net::TcpListener;
use zeromind_common::{loopback, signal};

use self::{access::Token, clients::Clients, key::Key};
use super::messages::MAX_LINE_BYTES;
use crate::base::{ProjectFolder, Result, VERSION, failure};
use crate::server::Server;

/// An address that no other machine can reach.
#[derive(Clone, Copy)]
pub struct Loopback(SocketAddr);

impl FromStr for Loopback {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let address = text.parse().ok().filter(|it: &SocketAddr| it.ip().is_loopback());
        address.map(Self).ok_or("give a loopback IP address and a port, such as 127.0.0.1:3004")
    }
}

/// Returns when the process is told to stop. `announce` is given the URL, and the token's file
/// unless the token came from the environment.
pub async fn serve_http(
    server: &Server,
    folder: ProjectFolder,
    address: Loopback,
    announce: impl FnOnce(String, Option<PathBuf>),
) -> Result<()> {
    let (token, token_file) = Token::load(server.settings())?;
    let clients = Arc::new(Clients::new(server.clone(), folder)?);
    let routes = Router::new()
        .route("/mcp", any(mcp).layer(from_fn_with_state(token, access::require_token)))
        .route("/healthz", get(async || Json(json!({ "ok": true, "version": VERSION }))))
        .layer(DefaultBodyLimit::max(MAX_LINE_BYTES))
        .layer(from_fn(access::refuse_foreign))
        .with_state(clients.clone());
    let serving = async {
        let listener = TcpListener::bind(address.0).await?;
        announce(format!("http://{}/mcp", listener.local_addr()?), token_file);
        match loopback::serve(listener, routes).await {}
    };
    let outcome: io::Result<()> = tokio::select! {
        // First, so that signals are caught by the time that the address is announced.
        biased;
        () = signal::stop() => Ok(()),
        outcome = serving => outcome,
        never = clients.expire_idle() => match never {},
    };
    clients.stop();
    let Loopback(address) = address;
    outcome.map_err(|it| {
        failure!(CannotListen, "Cannot listen on {address}: {it}.", "Choose another --listen.")
    })
}

async fn mcp(State(clients): State<Arc<Clients>>, parts: Parts, body: Bytes) -> Response {
    let known = match Key::of(&parts, &body) {
        Some(key) => clients.stateless(key).map(Some),
        None if parts.method == Method::POST && !parts.headers.contains_key("mcp-session-id") => {
            clients.has_room().then_some(None)
        }
        None => Some(None),
    };
    let Some(known) = known else {
        let message = "This server has as many clients as it takes. Close some, or restart it.";
        return (StatusCode::SERVICE_UNAVAILABLE, message).into_response();
    };
    let sessions = clients.sessions.clone();
    // rmcp asks for a handler once a session, and at each stateless request without saying whose.
    let handler = move || io::Result::Ok(known.clone().unwrap_or_else(|| clients.admit(None)));
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_max_request_body_bytes(MAX_LINE_BYTES);
    let request = Request::from_parts(parts, Body::from(body));
    StreamableHttpService::new(handler, sessions, config).handle(request).await.into_response()
}
