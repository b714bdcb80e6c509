//! The JSON-RPC messages that we send, and those that come back.

use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use reqwest::{
    Body, RequestBuilder,
    header::{CONTENT_LENGTH, CONTENT_TYPE},
};
use serde::Deserialize;
use serde_json::{Value, json};
use zeromind_common::redact;

use crate::base::{Credentials, Failure, Json, Kind, Payload, Ran, failure, without_nulls};

const TOOL_CALL: &str = "tools/call";

// JSON-RPC's error codes, and those that MCP's SDKs give to a request that got no answer.
const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;
const INTERNAL_ERROR: i64 = -32603;
const CONNECTION_CLOSED: i64 = -32000;
const REQUEST_TIMEOUT: i64 = -32001;

pub(super) struct RpcMessage {
    pub method: &'static str,
    /// The whole message or, for a tool call, all that comes before its arguments.
    head: Bytes,
    arguments: Option<Payload>,
    /// Only a request has one.
    pub id: Option<u64>,
}

/// What the server says while a request of ours is open.
pub(super) enum ServerMessage {
    Answer(RpcAnswer),
    Request { reply: RpcMessage },
    Progress { done: f64, total: Option<f64>, message: String },
    ToolsChanged,
    Other,
}

#[derive(Deserialize)]
struct WireMessage {
    #[serde(default)]
    id: Value,
    method: Option<String>,
    #[serde(default)]
    params: Value,
    result: Option<Json>,
    error: Option<RpcError>,
}

#[derive(Deserialize)]
pub(super) struct RpcError {
    code: i64,
    message: String,
    data: Option<Json>,
}

pub(super) type RpcAnswer = Result<Json, RpcError>;

impl RpcMessage {
    pub fn request(conversation: &str, method: &'static str, params: Value) -> Self {
        let (id, mut params) = (next_id(), without_nulls(&params));
        params.insert("_meta".into(), json!({ "threadId": conversation }));
        let body = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        Self { id: Some(id), ..Self::whole(method, body) }
    }

    /// The arguments are spliced in as they are, since they may be a whole file.
    pub fn tool_call(
        conversation: &str,
        tool: &str,
        arguments: Payload,
        wants_progress: bool,
    ) -> Self {
        let (id, tool, thread) = (next_id(), json!(tool), json!(conversation));
        let token =
            if wants_progress { format!(r#","progressToken":{id}"#) } else { String::new() };
        let head = format!(
            r#"{{"jsonrpc":"2.0","id":{id},"method":"{TOOL_CALL}","params":{{"name":{tool},"_meta":{{"threadId":{thread}{token}}},"arguments":"#
        );
        Self { method: TOOL_CALL, head: head.into(), arguments: Some(arguments), id: Some(id) }
    }

    pub fn notification(method: &'static str, params: Value) -> Self {
        Self::whole(method, json!({ "jsonrpc": "2.0", "method": method, "params": params }))
    }

    /// We declare no capability, so a ping is the only request that we serve.
    fn reply_to(method: &str, id: Value) -> Self {
        let (key, value) = match method {
            "ping" => ("result", json!({})),
            _ => ("error", json!({ "code": METHOD_NOT_FOUND, "message": "Method not found" })),
        };
        Self::whole("reply", json!({ "jsonrpc": "2.0", "id": id, key: value }))
    }

    fn whole(method: &'static str, body: Value) -> Self {
        Self { method, head: body.to_string().into(), arguments: None, id: None }
    }

    pub fn as_body_of(&self, request: RequestBuilder) -> RequestBuilder {
        const END: Bytes = Bytes::from_static(b"}}");
        let (head, request) = (self.head.clone(), request.header(CONTENT_TYPE, "application/json"));
        match self.arguments.clone() {
            None => request.body(head),
            Some(Payload::InMemory(arguments)) => request.body([head, arguments, END].concat()),
            Some(arguments) => {
                let length = head.len() + arguments.len() + END.len();
                let one = |bytes| stream::iter([Ok(bytes)]);
                let pieces = one(head).chain(arguments.pieces()).chain(one(END));
                request.header(CONTENT_LENGTH, length).body(Body::wrap_stream(pieces))
            }
        }
    }

    pub fn is_tool_call(&self) -> bool {
        self.method == TOOL_CALL
    }

    pub fn expects_answer(&self) -> bool {
        self.id.is_some()
    }

    /// What a message from the server means for this request.
    pub fn interpret(&self, json: &[u8]) -> ServerMessage {
        let Ok(WireMessage { id, method, params, result, error }) = serde_json::from_slice(json)
        else {
            return ServerMessage::Other;
        };
        match (method.as_deref(), params["progress"].as_f64()) {
            (Some(method), _) if !id.is_null() => {
                ServerMessage::Request { reply: Self::reply_to(method, id) }
            }
            (Some("notifications/progress"), Some(done))
                if params["progressToken"].as_u64() == self.id =>
            {
                let message = params["message"].as_str().unwrap_or_default().into();
                ServerMessage::Progress { done, total: params["total"].as_f64(), message }
            }
            (Some("notifications/tools/list_changed"), _) => ServerMessage::ToolsChanged,
            // An error has no id where the server could not read ours.
            (None, _) if id.as_u64() == self.id || id.is_null() => error
                .map(Err)
                .or(result.map(Ok))
                .map_or(ServerMessage::Other, ServerMessage::Answer),
            _ => ServerMessage::Other,
        }
    }
}

impl RpcError {
    /// A tool's name is one of a call's parameters.
    pub fn may_mean_changed_tools(&self) -> bool {
        matches!(self.code, METHOD_NOT_FOUND | INVALID_PARAMS)
    }

    pub fn into_failure(self, sent: &Credentials) -> Failure {
        let ran = match self.code {
            PARSE_ERROR | INVALID_REQUEST | METHOD_NOT_FOUND | INVALID_PARAMS => Ran::No,
            INTERNAL_ERROR | CONNECTION_CLOSED | REQUEST_TIMEOUT => Ran::Maybe,
            _ => Ran::Yes,
        };
        let cause = redact::secrets(&self.message, [&*sent.install_secret]);
        let data = self.data.and_then(|data| without_secret(data, sent).parse::<Value>());
        let details = without_nulls(&json!({ "rpc_code": self.code, "data": data }));
        Failure::new(Kind::PlatformError, cause).with_all(details).having_run(ran)
    }
}

fn next_id() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

pub(super) fn too_large() -> Failure {
    failure!(TooLarge, "A reply was too large to be read at all.", "Ask for less at a time.")
        .having_run(Ran::Maybe)
}

/// An error may quote the token that came with the request.
pub(super) fn without_secret(result: Json, sent: &Credentials) -> Json {
    let secret = &*sent.install_secret;
    if memchr::memmem::find(result.text().as_bytes(), secret.as_bytes()).is_none() {
        return result;
    }
    serde_json::from_str(&redact::secrets(result.text(), [secret])).unwrap_or_default()
}
