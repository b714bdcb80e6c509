//! One JSON-RPC message, and the finding of its answer in a body or an event stream.

use std::{
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use reqwest::{
    Body, RequestBuilder, Response,
    header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderValue},
};
use serde::Deserialize;
use serde_json::{Value, json};
use sse_stream::SseStream;
use tokio::time::timeout;
use zeromind_common::{capped, redact};

use super::{Conversation, without_secret};
use crate::base::{
    Credentials, Failure, Json, Kind, Payload, Result, excerpt, failure, without_nulls,
};
use crate::service::{attempt::Attempt, http::root_cause, reply::not_the_api};

const TOOL_CALL: &str = "tools/call";
/// A connection can be used again only if its stream is read to the end, which follows the answer.
const STREAM_END_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct RpcMessage {
    pub method: &'static str,
    /// The whole message or, for a tool call, all that comes before its arguments.
    head: Bytes,
    arguments: Option<Payload>,
    pub only_reads: bool,
    /// A notification has none.
    id: Option<u64>,
}

#[derive(Deserialize)]
struct RpcResponse {
    #[serde(default)]
    id: Value,
    result: Option<Json>,
    error: Option<RpcError>,
}

#[derive(Deserialize)]
pub(super) struct RpcError {
    code: i64,
    message: String,
    data: Option<Json>,
}

type RpcAnswer = std::result::Result<Json, RpcError>;

impl RpcMessage {
    pub fn request(conversation: &Conversation, method: &'static str, params: Value) -> Self {
        let (id, mut params) = (next_id(), without_nulls(&params));
        params.insert("_meta".into(), json!({ "threadId": conversation.id() }));
        let body = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        Self {
            method,
            head: body.to_string().into(),
            arguments: None,
            only_reads: true,
            id: Some(id),
        }
    }

    /// The arguments are spliced in as they are, since they may be a whole file.
    pub fn tool_call(
        conversation: &Conversation,
        tool: &str,
        arguments: Payload,
        only_reads: bool,
    ) -> Self {
        let (id, tool, thread) = (next_id(), json!(tool), json!(conversation.id()));
        let head = format!(
            r#"{{"jsonrpc":"2.0","id":{id},"method":"{TOOL_CALL}","params":{{"name":{tool},"_meta":{{"threadId":{thread}}},"arguments":"#
        );
        let (head, arguments) = (head.into(), Some(arguments));
        Self { method: TOOL_CALL, head, arguments, only_reads, id: Some(id) }
    }

    pub fn notification(method: &'static str) -> Self {
        let head = json!({ "jsonrpc": "2.0", "method": method }).to_string().into();
        Self { method, head, arguments: None, only_reads: true, id: None }
    }

    pub fn as_body_of(&self, request: RequestBuilder) -> RequestBuilder {
        const END: Bytes = Bytes::from_static(b"}}");
        let head = self.head.clone();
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

    pub async fn answer(
        &self,
        mut response: Response,
        attempt: &Attempt<'_>,
        max_bytes: usize,
    ) -> Result<RpcAnswer> {
        let is_stream = |kind: &HeaderValue| kind.as_bytes().starts_with(b"text/event-stream");
        if self.id.is_none() {
            return Ok(Ok(Json::default()));
        }
        if response.headers().get(CONTENT_TYPE).is_some_and(is_stream) {
            return self.answer_among_events(response, attempt, max_bytes).await;
        }
        let body = capped::body(&mut response, max_bytes, drop).await;
        let body = body.map_err(|error| attempt.interrupted(&error))?;
        if body.len() > max_bytes {
            return Err(too_large());
        }
        self.answer_in(&body).ok_or_else(|| not_the_api("something that is not MCP"))
    }

    async fn answer_among_events(
        &self,
        response: Response,
        attempt: &Attempt<'_>,
        max_bytes: usize,
    ) -> Result<RpcAnswer> {
        let mut received = 0;
        let chunks = response.bytes_stream().map(move |chunk| {
            received += chunk.as_ref().map_or(0, Bytes::len);
            if received > max_bytes {
                Err(too_large())
            } else {
                chunk.map_err(|it| Failure::connection_lost(root_cause(&it)))
            }
        });
        let mut events = Box::pin(SseStream::from_bytes_stream(chunks));
        let cut_off = loop {
            match events.next().await {
                Some(Ok(event)) => {
                    if let Some(answer) =
                        event.data.and_then(|data| self.answer_in(data.as_bytes()))
                    {
                        tokio::spawn(timeout(STREAM_END_TIMEOUT, events.count()));
                        return Ok(answer);
                    }
                }
                Some(Err(error)) => break error.to_string(),
                None => break "its stream ended first".into(),
            }
        };
        let cause = format!("No answer from {}: {}", attempt.origin(), excerpt(&cut_off, 200));
        Err(if attempt.is_write {
            Failure::outcome_unknown(cause)
        } else {
            Failure::connection_lost(cause)
        })
    }

    /// An error has no id where the server could not read ours.
    fn answer_in(&self, json: &[u8]) -> Option<RpcAnswer> {
        let RpcResponse { id, result, error } = serde_json::from_slice(json).ok()?;
        let is_ours = id.as_u64() == self.id || id.is_null();
        error.map(Err).or(result.map(Ok)).filter(|_| is_ours)
    }
}

impl RpcError {
    /// The codes for an unknown method and for bad parameters, of which a tool's name is one.
    pub fn may_mean_changed_tools(&self) -> bool {
        matches!(self.code, -32601 | -32602)
    }

    pub fn into_failure(self, sent: &Credentials) -> Failure {
        let cause = redact::secrets(&self.message, [&*sent.install_secret]);
        let data = self.data.and_then(|data| without_secret(data, sent).parse::<Value>());
        let details = without_nulls(&json!({ "rpc_code": self.code, "data": data }));
        Failure::new(Kind::PlatformError, cause).with_all(details)
    }
}

fn next_id() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

fn too_large() -> Failure {
    failure!(TooLarge, "A reply was too large to be read at all.", "Ask for less at a time.")
}
