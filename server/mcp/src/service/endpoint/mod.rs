//! A client of the service's own MCP endpoint, `<issuer>/mcp`.
//!
//! rmcp's client does not serve here. It always shakes hands, which costs each shell command two
//! more round trips, and it hides the HTTP status that tells whether a request ran.

mod message;
mod pace;
mod result;

use std::sync::{LazyLock, atomic::Ordering};

use reqwest::{
    Method, RequestBuilder, Response, StatusCode,
    header::{ACCEPT, CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE},
};
use serde_json::json;
use tokio::{
    sync::Semaphore,
    time::{Instant, sleep, timeout},
};

use self::{message::RpcMessage, pace::Pace};
use super::attempt::Attempt;
use super::reply::{explain_refusal, retry_after};
use super::request::READ_RETRY_PAUSES;
use super::{Api, Service};
use crate::base::{Credentials, Failure, Json, Kind, Payload, Result, VERSION, failure};

pub(crate) use self::result::ToolResult;

const PROTOCOL: &str = "2025-06-18";
const SESSION_HEADER: &str = "mcp-session-id";
const CONCURRENT_CALLS: usize = 64;
/// How servers refuse a request that came before a handshake, or in a session that has expired.
const HANDSHAKE_STATUSES: [u16; 3] = [400, 404, 422];

/// What all of a process's conversations share.
pub(super) struct Traffic {
    slots: Semaphore,
    pace: Pace,
}

impl Default for Traffic {
    fn default() -> Self {
        Self { slots: Semaphore::new(CONCURRENT_CALLS), pace: Pace::default() }
    }
}

/// The service keeps a pinned engine and a shell for each.
pub(crate) struct Conversation {
    id: LazyLock<String, Box<dyn FnOnce() -> String + Send>>,
    session: tokio::sync::Mutex<McpSession>,
}

#[derive(Clone, Default, PartialEq)]
struct McpSession {
    handshakes: u64,
    id: Option<HeaderValue>,
}

impl Conversation {
    /// The id is made on first need, since that may take the disk.
    pub fn new(id: impl FnOnce() -> String + Send + 'static) -> Self {
        Self { id: LazyLock::new(Box::new(id)), session: Default::default() }
    }

    pub fn id(&self) -> &str {
        &self.id
    }
}

impl Api<'_> {
    /// `arguments` is a JSON object. Only a call that `only_reads` is sent again if its answer is lost.
    pub(crate) async fn call_tool(
        self,
        tool: &str,
        arguments: impl Into<Payload>,
        only_reads: bool,
    ) -> Result<ToolResult> {
        let known = self.service.known_tool(tool);
        let spelled = known.as_ref().map_or(tool, |it| &it.name);
        let message =
            RpcMessage::tool_call(self.conversation, spelled, arguments.into(), only_reads);
        ToolResult::read(tool, &self.ask(&message).await?)
    }

    /// For a call of our own making, which answers quickly or not at all.
    pub(crate) async fn read_tool(self, tool: &str) -> Result<Json> {
        Ok(self.within_deadline(self.call_tool(tool, "{}", true)).await?.data)
    }

    pub(super) async fn list_tools(self, cursor: Option<&str>) -> Result<Json> {
        let message =
            RpcMessage::request(self.conversation, "tools/list", json!({ "cursor": cursor }));
        self.within_deadline(self.ask(&message)).await
    }

    async fn within_deadline<T>(self, reading: impl Future<Output = Result<T>>) -> Result<T> {
        let issuer = self.service.settings.issuer();
        let silence = || {
            self.give_up(failure!(Timeout, "{issuer} did not answer in time.", "Try again later."))
        };
        timeout(self.deadline(), reading).await.map_err(|_| silence())?
    }

    async fn ask(self, message: &RpcMessage) -> Result<Json> {
        let Traffic { slots, pace } = &self.service.traffic;
        let (mut pauses, patience) =
            (READ_RETRY_PAUSES.iter(), Instant::now() + self.deadline() / 2);
        loop {
            let slot = slots.acquire().await;
            pace.wait(patience).await?;
            let credentials = self.credentials().await?;
            let failure = match self.ask_in_session(message, &credentials).await {
                Ok(result) => {
                    self.service.has_answered.store(true, Ordering::Relaxed);
                    return Ok(result);
                }
                Err(failure) => failure,
            };
            drop(slot);
            if failure.status == Some(429)
                || self.finds_other_identity(&failure, &credentials).await
            {
                continue;
            }
            let may_repeat =
                failure.is(Kind::Unreachable) || (message.only_reads && failure.is_transient());
            match pauses.next() {
                Some(pause) if may_repeat => sleep(*pause).await,
                _ => return Err(self.give_up(failure)),
            }
        }
    }

    /// A request that was refused for want of a session did not run, so it goes again in a new one.
    async fn ask_in_session(self, message: &RpcMessage, credentials: &Credentials) -> Result<Json> {
        let used = self.conversation.session.lock().await.clone();
        let failure = match self.send_message(message, credentials, used.id.as_ref()).await {
            Ok((result, _)) => return Ok(result),
            Err(failure) => failure,
        };
        // Some servers ask for the handshake with a JSON-RPC error, and a listing is safe to repeat.
        let wants_handshake = failure.status.is_some_and(|it| HANDSHAKE_STATUSES.contains(&it))
            || (!message.is_tool_call() && failure.is(Kind::PlatformError));
        if !wants_handshake {
            return Err(failure);
        }
        let mut session = self.conversation.session.lock().await;
        if *session == used {
            let id = self.within_deadline(self.shake_hands(credentials)).await?;
            *session = McpSession { handshakes: used.handshakes + 1, id };
        }
        let id = session.id.clone();
        drop(session);
        Ok(self.send_message(message, credentials, id.as_ref()).await?.0)
    }

    async fn shake_hands(self, credentials: &Credentials) -> Result<Option<HeaderValue>> {
        let client = json!({ "name": "zeromind", "version": VERSION });
        let hello =
            json!({ "protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": client });
        let hello = RpcMessage::request(self.conversation, "initialize", hello);
        let (_, id) = self.send_message(&hello, credentials, None).await?;
        let done = RpcMessage::notification("notifications/initialized");
        self.send_message(&done, credentials, id.as_ref()).await?;
        Ok(id)
    }

    /// Gives the result, and the session id that came with it.
    async fn send_message(
        self,
        message: &RpcMessage,
        credentials: &Credentials,
        session: Option<&HeaderValue>,
    ) -> Result<(Json, Option<HeaderValue>)> {
        let Service { settings, traffic, .. } = self.service;
        let url = settings.issuer.join(&["mcp"])?;
        let attempt = Attempt::new(Method::POST, &url, !message.only_reads);
        let optional =
            [("x-zm-harness", self.harness.parse().ok()), (SESSION_HEADER, session.cloned())];
        let complete = |request: RequestBuilder| {
            let request = message
                .as_body_of(request)
                .bearer_auth(&credentials.install_secret)
                .header(ACCEPT, "application/json, text/event-stream")
                .header(CONTENT_TYPE, "application/json")
                .header("mcp-protocol-version", PROTOCOL);
            let present =
                optional.iter().filter_map(|(name, value)| Some((*name, value.as_ref()?)));
            present.fold(request, |request, (name, value)| request.header(name, value))
        };
        let response = attempt.send(self.service.http.get()?, complete).await;
        let status = response.as_ref().ok().map(|it| it.status());
        let outcome = async {
            let response = response?;
            if response.status() == StatusCode::TOO_MANY_REQUESTS {
                traffic.pace.slow_down(retry_after(&response));
            }
            if !response.status().is_success() {
                return Err(refusal(response, &attempt, credentials).await);
            }
            let session = response.headers().get(SESSION_HEADER).cloned();
            let answer = message.answer(response, &attempt, settings.max_received_bytes()).await?;
            let result = answer.map_err(|error| {
                if error.may_mean_changed_tools() {
                    self.service.routing.expire();
                }
                error.into_failure(credentials)
            })?;
            Ok((without_secret(result, credentials), session))
        };
        let outcome = outcome.await;
        attempt.log(
            &format!("POST /mcp {}", message.method),
            self.tool,
            status,
            outcome.as_ref().err(),
        );
        outcome
    }
}

async fn refusal(response: Response, attempt: &Attempt<'_>, sent: &Credentials) -> Failure {
    let status = response.status();
    // Any other challenge is a proxy's or a gateway's, and says nothing of our identity.
    let is_bearer =
        |challenge: &HeaderValue| challenge.as_bytes().to_ascii_lowercase().starts_with(b"bearer");
    let wants_token = response.headers().get(WWW_AUTHENTICATE).is_some_and(is_bearer);
    let failure = explain_refusal(response, Some(sent)).await;
    let failure = match status.as_u16() {
        401 if wants_token => Failure::not_linked(),
        413 => {
            failure!(TooLarge, "The service refused a message as too large.", "Send a smaller one.")
        }
        500 | 502 | 504.. if attempt.is_write => Failure::outcome_unknown(failure.cause),
        _ => failure,
    };
    failure.with_status(status.as_u16())
}

/// An error may quote the token that came with the request.
fn without_secret(result: Json, sent: &Credentials) -> Json {
    let secret = &*sent.install_secret;
    if memchr::memmem::find(result.text().as_bytes(), secret.as_bytes()).is_none() {
        return result;
    }
    serde_json::from_str(&zeromind_common::redact::secrets(result.text(), [secret]))
        .unwrap_or_default()
}
