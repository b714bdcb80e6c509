//! An MCP client of the service's own endpoint, `<issuer>/mcp`.

use std::time::Duration;

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::{
    RoleClient, ServiceError, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResult, ClientConfig, Implementation, JsonObject, Tool,
    },
    service::{ClientInitializeError, RunningService},
    transport::{
        StreamableHttpClientTransport,
        streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError},
    },
};
use zeromind_common::redact;

use super::{Service, http::root_cause};
use crate::base::{Credentials, Failure, Kind, Result, VERSION, excerpt, failure};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const CONCURRENT_CALLS: usize = 64;

pub(crate) struct McpEndpoint {
    client: RunningService<RoleClient, ClientConfig>,
    secret: String,
}

/// Why a call has no result.
pub(crate) enum CallError {
    /// The service answered with an error of its own.
    Refused(Failure),
    /// The service had forgotten our session, so the call did not run.
    Expired,
    /// The session is of no more use, and the call may have run.
    Broken(Failure),
}

impl McpEndpoint {
    /// Connects, and gives the tools that the service offers.
    pub async fn connect(service: &Service, identity: &Credentials) -> Result<(Self, Vec<Tool>)> {
        let url = service.settings.issuer.join(&["mcp"])?;
        let harness = HeaderValue::from_str(service.harness());
        let harness = harness.map(|it| (HeaderName::from_static("x-zm-harness"), it));
        let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
            .auth_header(&identity.install_secret)
            .custom_headers(harness.into_iter().collect())
            .max_concurrent_requests(CONCURRENT_CALLS)
            .max_sse_event_size(service.settings.max_received_bytes())
            .max_json_response_size(service.settings.max_received_bytes())
            // A new session has no world pinned, so a call must not be repeated in one unseen.
            .reinit_on_expired_session(false);
        let transport =
            StreamableHttpClientTransport::with_client(service.http.get()?.clone(), config);
        let hello = ClientConfig::new(Default::default(), Implementation::new("zeromind", VERSION));
        let secret = identity.install_secret.clone();
        let unreachable =
            |cause| failure!(Unreachable, "Cannot use {url}: {cause}.", "Try again later.");
        let connecting = async {
            let client = hello.serve(transport).await.map_err(|error| {
                let transport = match &error {
                    ClientInitializeError::TransportError { error, .. } => {
                        error.error.downcast_ref()
                    }
                    _ => None,
                };
                transport.and_then(refusal).unwrap_or_else(|| unreachable(cause(&error, &secret)))
            })?;
            let endpoint = Self { client, secret };
            let tools = endpoint.tools().await.map_err(CallError::into_failure)?;
            Ok((endpoint, tools))
        };
        let connected = tokio::time::timeout(HANDSHAKE_TIMEOUT, connecting).await;
        connected.unwrap_or_else(|_| Err(unreachable("it does not answer".to_owned())))
    }

    pub async fn tools(&self) -> Result<Vec<Tool>, CallError> {
        self.client.peer().list_all_tools().await.map_err(|error| self.classify(&error))
    }

    pub async fn call(
        &self,
        tool: &str,
        arguments: JsonObject,
    ) -> Result<CallToolResult, CallError> {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        self.client.peer().call_tool(request).await.map_err(|error| self.classify(&error))
    }

    fn classify(&self, error: &ServiceError) -> CallError {
        let transport = match error {
            ServiceError::McpError(error) => {
                let cause = excerpt(&error.message, 2000);
                return CallError::Refused(Failure::new(Kind::EngineError, cause));
            }
            ServiceError::TransportSend(error) => error.error.downcast_ref(),
            _ => None,
        };
        let lost = || Failure::connection_lost(cause(error, &self.secret));
        match transport {
            Some(StreamableHttpError::SessionExpired) => CallError::Expired,
            _ => CallError::Broken(transport.and_then(refusal).unwrap_or_else(lost)),
        }
    }
}

impl CallError {
    pub fn into_failure(self) -> Failure {
        match self {
            Self::Refused(failure) | Self::Broken(failure) => failure,
            Self::Expired => Failure::connection_lost("the service ended the session"),
        }
    }
}

/// The HTTP statuses that have a kind of their own.
fn refusal(error: &StreamableHttpError<reqwest::Error>) -> Option<Failure> {
    let status = match error {
        StreamableHttpError::AuthRequired(_) => 401,
        // rmcp has no field for these statuses. It writes "HTTP 401", and only then the body.
        StreamableHttpError::UnexpectedServerResponse(text) => {
            text.strip_prefix("HTTP ")?.get(..3)?.parse().ok()?
        }
        _ => return None,
    };
    match status {
        401 => Some(Failure::not_linked()),
        413 => Some(failure!(
            TooLarge,
            "The service refused a message as too large.",
            "Send a smaller one."
        )),
        _ => None,
    }
}

fn cause(error: &(dyn std::error::Error + 'static), secret: &str) -> String {
    excerpt(&redact::secrets(&root_cause(error), [secret]), 300)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_status_decides_and_never_the_body() {
        let kind = |text: &'static str| {
            refusal(&StreamableHttpError::UnexpectedServerResponse(text.into())).map(|it| it.kind)
        };
        assert_eq!(kind("HTTP 401 Unauthorized: no"), Some(Kind::NotLinked));
        assert_eq!(kind("HTTP 413 Payload Too Large: "), Some(Kind::TooLarge));
        assert_eq!(kind("HTTP 400 Bad Request: upstream said HTTP 401"), None);
    }
}
