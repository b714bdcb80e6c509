//! Tells apart the clients of the stateless revision, which has no session id.

use axum::http::request::Parts;
use rmcp::model::ProtocolVersion;
use serde::Deserialize;
use serde_json::{Value, json};
use url::form_urlencoded;

use crate::base::digest;

/// Each holds a digest, so that its size is not the client's to choose.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// From `?client=NAME`, which the user gives to one client only.
    Named(String),
    /// From what a program says of itself, which two of its windows may have in common.
    Program(String),
}

#[derive(Deserialize)]
struct Envelope {
    method: String,
    params: Params,
}

#[derive(Deserialize)]
struct Params {
    _meta: Value,
}

impl Key {
    /// None for a request of the revisions that have sessions.
    pub fn of(parts: &Parts, body: &[u8]) -> Option<Self> {
        let Envelope { method, params: Params { _meta: meta } } =
            serde_json::from_slice(body).ok()?;
        let revision = meta["io.modelcontextprotocol/protocolVersion"].as_str()?;
        if method == "initialize" || revision < ProtocolVersion::V_2026_07_28.as_str() {
            return None;
        }
        let mut query = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        if let Some((_, name)) = query.find(|(key, name)| key == "client" && !name.is_empty()) {
            return Some(Self::Named(digest(&*name)));
        }
        let program = &meta["io.modelcontextprotocol/clientInfo"];
        Some(Self::Program(digest(json!([program["name"], program["version"]]).to_string())))
    }
}
