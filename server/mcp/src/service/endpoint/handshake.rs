//! Opening and ending MCP sessions. A request goes without one until the service asks for it.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use zeromind_common::OrLog;

use super::exchange::{McpSession, PREFERRED_PROTOCOL};
use super::message::RpcMessage;
use crate::base::{Credentials, Failure, Kind, Result, VERSION, excerpt, failure};
use crate::service::{Api, Service, reply::not_the_api};

/// The revisions whose Streamable HTTP we speak, the newest first.
const PROTOCOLS: [&str; 4] = ["2025-11-25", PREFERRED_PROTOCOL, "2025-03-26", "2024-11-05"];
/// How servers refuse a request that came before a handshake, or in a session that has expired.
const HANDSHAKE_STATUSES: [u16; 3] = [400, 404, 422];

fn may_be_about_session(failure: &Failure) -> bool {
    failure.status.is_some_and(|status| HANDSHAKE_STATUSES.contains(&status))
}

impl Api<'_> {
    /// Whether `message` was refused for want of a session, and so did not run.
    pub(super) async fn lacks_session(
        self,
        refusal: &Failure,
        message: &RpcMessage,
        only_reads: bool,
        credentials: &Credentials,
        used: &McpSession,
    ) -> bool {
        if only_reads {
            // Some servers ask for the handshake with a JSON-RPC error.
            return may_be_about_session(refusal)
                || (!message.is_tool_call() && refusal.is(Kind::PlatformError));
        }
        // These statuses have other causes too. If the session is the cause, a ping meets it as well.
        let ping = RpcMessage::request(self.conversation.id(), "ping", json!({}));
        may_be_about_session(refusal)
            && Box::pin(self.within_deadline(self.post_message(&ping, credentials, used)))
                .await
                .is_err_and(|failure| may_be_about_session(&failure))
    }

    /// Calls that were refused in the same session share one handshake.
    pub(super) async fn renew_session(
        self,
        credentials: &Credentials,
        used: &McpSession,
    ) -> Result<()> {
        let mut session = self.conversation.session.lock().await;
        if *session == *used {
            let opened = self.within_deadline(self.shake_hands(credentials)).await?;
            *session = McpSession { handshakes: used.handshakes + 1, ..opened };
            let mut open = self.service.traffic.open_sessions.lock();
            open.retain(|other| other.id != used.id);
            open.extend(session.id.is_some().then(|| session.clone()));
        }
        Ok(())
    }

    async fn shake_hands(self, credentials: &Credentials) -> Result<McpSession> {
        let offer = async |protocol: &'static str, header| {
            let client = json!({ "name": "zeromind", "version": VERSION });
            let hello =
                json!({ "protocolVersion": protocol, "capabilities": {}, "clientInfo": client });
            let hello = RpcMessage::request(self.conversation.id(), "initialize", hello);
            self.post_message(
                &hello,
                credentials,
                &McpSession { protocol: header, ..McpSession::default() },
            )
            .await
        };
        let (answer, id) = match offer(PREFERRED_PROTOCOL, Some(PREFERRED_PROTOCOL)).await {
            // A server that lacks our revision may refuse the header before it reads the offer.
            Err(refusal) if refusal.status == Some(400) || refusal.is(Kind::PlatformError) => {
                let supported = refusal.to_json()["data"]["supported"].take();
                let is_supported = |ours: &&str| {
                    supported.as_array().is_some_and(|all| all.contains(&json!(ours)))
                };
                let protocol =
                    PROTOCOLS.into_iter().find(is_supported).unwrap_or(PREFERRED_PROTOCOL);
                offer(protocol, None).await.map_err(explain_refused_handshake)?
            }
            answered => answered?,
        };
        let answer: Value = answer.parse().unwrap_or_default();
        let chosen = answer["protocolVersion"]
            .as_str()
            .ok_or_else(|| not_the_api("something that is not MCP"))?;
        let Some(protocol) = PROTOCOLS.into_iter().find(|ours| *ours == chosen) else {
            return Err(unsupported(&format!("It speaks {}.", excerpt(chosen, 40))));
        };
        let session = McpSession { id, protocol: Some(protocol), handshakes: 0 };
        let done = RpcMessage::notification("notifications/initialized", json!({}));
        self.post_message(&done, credentials, &session).await?;
        Ok(session)
    }

    /// For a client that has gone, while the process lives on.
    pub(crate) async fn end_session(self) {
        let session = std::mem::take(&mut *self.conversation.session.lock().await);
        self.service.traffic.open_sessions.lock().retain(|other| other.id != session.id);
        if session.id.is_some() {
            self.delete_session(session).await;
        }
    }

    /// A server may refuse this, and then lets the session expire.
    async fn delete_session(self, session: McpSession) {
        let Ok(Some(credentials)) = self.service.identity.current() else { return };
        if let Ok(request) = self.request_in(Method::DELETE, &credentials, &session) {
            request.send().await.map_err(reqwest::Error::without_url).or_log("end an MCP session");
        }
    }
}

impl Service {
    /// For a process that is about to exit.
    pub async fn end_sessions(&self) {
        let open = std::mem::take(&mut *self.traffic.open_sessions.lock());
        join_all(open.into_iter().map(|session| self.api("exit").delete_session(session))).await;
    }
}

/// A refusal in JSON-RPC comes from an MCP server, so it does not mean that there is no endpoint.
fn explain_refused_handshake(refusal: Failure) -> Failure {
    let is_from_server = refusal.details.contains_key("rpc_code");
    if is_from_server && refusal.status.is_none_or(|status| status == 400) {
        unsupported(&refusal.cause)
    } else {
        refusal
    }
}

fn unsupported(reason: &str) -> Failure {
    failure!(
        Unsupported,
        "The service's MCP endpoint takes no protocol revision that this ZeroMind speaks. {reason}",
        "Update zeromind."
    )
}
