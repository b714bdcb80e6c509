//! One POST of one message, and the reading of its answer.

use reqwest::{
    Method, RequestBuilder, Response, StatusCode,
    header::{ACCEPT, CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE},
};
use serde_json::json;
use zeromind_common::{capped, redact};

use super::events::{EventStream, StreamEnd, is_event_stream};
use super::message::{RpcAnswer, RpcError, RpcMessage, ServerMessage, too_large, without_secret};
use crate::base::{Credentials, Failure, Json, Kind, Ran, Result, excerpt, failure};
use crate::service::{
    Api,
    attempt::Attempt,
    reply::{not_the_api, read_refusal},
};

pub(super) const PREFERRED_PROTOCOL: &str = "2025-06-18";
const SESSION_HEADER: &str = "mcp-session-id";

#[derive(Clone, PartialEq)]
pub(super) struct McpSession {
    pub handshakes: u64,
    pub id: Option<HeaderValue>,
    /// The revision that each request names in its header.
    pub protocol: Option<&'static str>,
}

impl Default for McpSession {
    fn default() -> Self {
        Self { handshakes: 0, id: None, protocol: Some(PREFERRED_PROTOCOL) }
    }
}

/// One message on its way.
struct Exchange<'a> {
    api: Api<'a>,
    message: &'a RpcMessage,
    credentials: &'a Credentials,
    session: &'a McpSession,
    is_over: bool,
}

impl Api<'_> {
    /// Gives the result, and the session id that came with it. Dropping the future cancels a tool's call.
    pub(super) async fn post_message(
        self,
        message: &RpcMessage,
        credentials: &Credentials,
        session: &McpSession,
    ) -> Result<(Json, Option<HeaderValue>)> {
        let (url, client) =
            (self.service.settings.issuer.join(&["mcp"])?, self.service.http.get()?);
        let attempt = Attempt::new(Method::POST, &url);
        let mut exchange = Exchange { api: self, message, credentials, session, is_over: false };
        let complete =
            |request| message.as_body_of(self.with_headers(request, credentials, session));
        let response = attempt.send(client, complete).await;
        let status = response.as_ref().ok().map(Response::status);
        let outcome = async { exchange.read(response?, &attempt).await }.await;
        exchange.is_over = true;
        attempt.log(
            &format!("POST /mcp {}", message.method),
            self.tool,
            status,
            outcome.as_ref().err(),
        );
        outcome
    }

    pub(super) fn request_in(
        self,
        method: Method,
        credentials: &Credentials,
        session: &McpSession,
    ) -> Result<RequestBuilder> {
        let request =
            self.service.http.get()?.request(method, self.service.settings.issuer.join(&["mcp"])?);
        Ok(self.with_headers(request, credentials, session))
    }

    fn with_headers(
        self,
        request: RequestBuilder,
        credentials: &Credentials,
        session: &McpSession,
    ) -> RequestBuilder {
        let request = request
            .bearer_auth(&credentials.install_secret)
            .header(ACCEPT, "application/json, text/event-stream");
        let optional = [
            ("mcp-protocol-version", session.protocol.map(HeaderValue::from_static)),
            ("x-zm-harness", self.harness.parse().ok()),
            (SESSION_HEADER, session.id.clone()),
        ];
        let present = optional.into_iter().filter_map(|(name, value)| Some((name, value?)));
        present.fold(request, |request, (name, value)| request.header(name, value))
    }
}

impl Exchange<'_> {
    async fn read(
        &self,
        mut response: Response,
        attempt: &Attempt<'_>,
    ) -> Result<(Json, Option<HeaderValue>)> {
        let service = self.api.service;
        if !response.status().is_success() {
            let failure = refusal(response, self.credentials).await;
            if failure.status == Some(429) {
                service.traffic.pace.slow_down(failure.retry_after());
            }
            return Err(failure);
        }
        let session = response.headers().get(SESSION_HEADER).cloned();
        let max_bytes = service.settings.max_received_bytes();
        let answer = if !self.message.expects_answer() {
            Ok(Json::default())
        } else if is_event_stream(response.headers().get(CONTENT_TYPE)) {
            // The stream of a handshake already belongs to the session that it opens.
            let id = session.clone().or(self.session.id.clone());
            let stream = EventStream::new(response, max_bytes);
            self.answer_among(stream, &McpSession { id, ..self.session.clone() }, attempt).await?
        } else {
            let body = capped::body(&mut response, max_bytes, drop).await;
            match body.map_err(|error| attempt.interrupted(&error))? {
                body if body.len() > max_bytes => return Err(too_large()),
                body => match self.message.interpret(&body) {
                    ServerMessage::Answer(answer) => answer,
                    _ => return Err(not_the_api("something that is not MCP")),
                },
            }
        };
        let result = answer.map_err(|error| {
            if error.may_mean_changed_tools() {
                service.routing.expire();
            }
            error.into_failure(self.credentials)
        })?;
        Ok((without_secret(result, self.credentials), session))
    }

    async fn answer_among(
        &self,
        mut events: EventStream,
        session: &McpSession,
        attempt: &Attempt<'_>,
    ) -> Result<RpcAnswer> {
        let reopen = || self.api.request_in(Method::GET, self.credentials, session).ok();
        loop {
            let data = events.next(reopen).await.map_err(|end| match end {
                StreamEnd::TooLarge => too_large(),
                StreamEnd::Cut(cause) => {
                    let (origin, cause) = (attempt.origin(), excerpt(&cause, 200));
                    failure!(ConnectionLost, "No answer from {origin}: {cause}.")
                        .having_run(Ran::Maybe)
                }
            })?;
            match self.message.interpret(data.as_bytes()) {
                ServerMessage::Answer(answer) => {
                    events.drain_in_background();
                    return Ok(answer);
                }
                ServerMessage::Request { reply } => self.post_in_background(&reply, session),
                ServerMessage::Progress { done, total, message } => {
                    let message = redact::secrets(&message, [&*self.credentials.install_secret]);
                    self.api.on_progress.inspect(|tell| tell(done, total, &excerpt(&message, 300)));
                }
                ServerMessage::ToolsChanged => self.api.service.routing.note_new_tools(),
                ServerMessage::Other => {}
            }
        }
    }

    fn post_in_background(&self, message: &RpcMessage, session: &McpSession) {
        let request = self.api.request_in(Method::POST, self.credentials, session);
        if let (Ok(request), Ok(_runtime)) = (request, tokio::runtime::Handle::try_current()) {
            let sending = message.as_body_of(request).timeout(self.api.deadline()).send();
            self.api.service.background.spawn(sending);
        }
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        if let Some(id) = self.message.id.filter(|_| !self.is_over && self.message.is_tool_call()) {
            let params =
                json!({ "requestId": id, "_meta": { "threadId": self.api.conversation.id() } });
            self.post_in_background(
                &RpcMessage::notification("notifications/cancelled", params),
                self.session,
            );
        }
    }
}

async fn refusal(response: Response, sent: &Credentials) -> Failure {
    let status = response.status();
    // Any other challenge is a proxy's or a gateway's, and says nothing of our identity.
    let challenges =
        response.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
    let bearer =
        challenges.map(str::to_lowercase).find(|challenge| challenge.starts_with("bearer"));
    let (failure, mut body) = read_refusal(response, Some(sent)).await;
    let failure = match (status, bearer) {
        (StatusCode::UNAUTHORIZED, Some(_)) => Failure::not_linked(),
        (StatusCode::FORBIDDEN, Some(challenge)) if challenge.contains("insufficient_scope") => {
            lacks_scope(&challenge)
        }
        (StatusCode::PAYLOAD_TOO_LARGE, _) => {
            failure!(TooLarge, "The service refused a message as too large.", "Send a smaller one.")
        }
        _ => match body
            .get_mut("error")
            .and_then(|error| serde_json::from_str::<RpcError>(&error.to_string()).ok())
        {
            Some(error) => failure.with_all(*error.into_failure(sent).details),
            None => failure,
        },
    };
    failure.with_status(status.as_u16())
}

fn lacks_scope(challenge: &str) -> Failure {
    let scope = challenge.split_once("scope=\"").and_then(|(_, rest)| rest.split('"').next());
    let named =
        scope.map_or("a scope".into(), |scope| format!("the scope {:?}", excerpt(scope, 80)));
    Failure::new(
        Kind::Foreign("insufficient_scope".into()),
        format!("This call needs {named}, which this installation was not granted."),
    )
    .advise("Ask the user to run `zeromind unlink` and `zeromind link`, and to grant it.")
}
