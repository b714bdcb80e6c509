//! An MCP client of the service's own endpoint, `<issuer>/mcp`.

use std::time::Duration;

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::{
    RoleClient, ServiceError, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResult, ClientConfig, Implementation, JsonObject, Tool,
    },
    service::RunningService,
    transport::{
        StreamableHttpClientTransport,
        streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError},
    },
};

use super::{Credentials, Service};
use crate::{Failure, Result, VERSION, failure::excerpt};

const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(10);
const CONCURRENT_CALLS: usize = 64;

pub(crate) struct Hosted {
    client: RunningService<RoleClient, ClientConfig>,
    secret: String,
}

/// Why a call has no result.
pub(crate) enum Trouble {
    /// The service answered with an error of its own.
    Refused(Failure),
    /// The service had forgotten our session, so the call did not run.
    Expired,
    /// The session is of no more use, and the call may have run.
    Broken(Failure),
}

impl Hosted {
    /// Connects, and gives the tools that the service offers.
    pub async fn connect(
        service: &Service,
        credentials: &Credentials,
    ) -> Result<(Self, Vec<Tool>)> {
        let url = service.settings.issuer.join(&["mcp"])?;
        let harness = HeaderValue::from_str(service.harness()).ok();
        let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
            .auth_header(&credentials.install_secret)
            .custom_headers(
                harness
                    .map(|it| (HeaderName::from_static("x-zm-harness"), it))
                    .into_iter()
                    .collect(),
            )
            .max_concurrent_requests(CONCURRENT_CALLS)
            .max_sse_event_size(service.settings.max_received_bytes())
            .max_json_response_size(service.settings.max_received_bytes())
            // A new session has no world pinned, so a call must not be repeated in one unseen.
            .reinit_on_expired_session(false);
        let transport =
            StreamableHttpClientTransport::with_client(service.http.get()?.clone(), config);
        let hello = ClientConfig::new(Default::default(), Implementation::new("zeromind", VERSION));
        let secret = credentials.install_secret.clone();
        let unreachable = |cause| {
            Failure::new("unreachable", format!("Cannot use {url}: {cause}. Try again later."))
        };
        let connecting = async {
            let client = hello.serve(transport).await.map_err(|error| {
                explain(&error, error.is_authorization_required(), &secret)
                    .unwrap_or_else(unreachable)
            })?;
            let hosted = Self { client, secret };
            let tools = hosted.tools().await.map_err(Trouble::into_failure)?;
            Ok((hosted, tools))
        };
        let connected = tokio::time::timeout(HANDSHAKE_DEADLINE, connecting).await;
        connected.unwrap_or_else(|_| Err(unreachable("it does not answer".to_owned())))
    }

    pub async fn tools(&self) -> std::result::Result<Vec<Tool>, Trouble> {
        self.client.peer().list_all_tools().await.map_err(|error| self.trouble(&error))
    }

    pub async fn call(
        &self,
        tool: &str,
        arguments: JsonObject,
    ) -> std::result::Result<CallToolResult, Trouble> {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        self.client.peer().call_tool(request).await.map_err(|error| self.trouble(&error))
    }

    fn trouble(&self, error: &ServiceError) -> Trouble {
        let transport = match error {
            ServiceError::McpError(error) => {
                return Trouble::Refused(Failure::new(
                    "engine_error",
                    excerpt(&error.message, 2000),
                ));
            }
            ServiceError::TransportSend(error) => {
                error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>()
            }
            _ => None,
        };
        if let Some(StreamableHttpError::SessionExpired) = transport {
            return Trouble::Expired;
        }
        let is_unauthorized = error.is_authorization_required();
        Trouble::Broken(
            explain(error, is_unauthorized, &self.secret).unwrap_or_else(Failure::connection_lost),
        )
    }
}

impl Trouble {
    pub fn into_failure(self) -> Failure {
        match self {
            Self::Refused(failure) | Self::Broken(failure) => failure,
            Self::Expired => Failure::connection_lost("the service ended the session"),
        }
    }
}

/// A failure with a code of its own, or else the cause in words. rmcp gives most statuses only as text.
fn explain(
    error: &(dyn std::error::Error + 'static),
    is_unauthorized: bool,
    secret: &str,
) -> std::result::Result<Failure, String> {
    let cause = excerpt(&super::http::root_cause(error).replace(secret, "[secret]"), 300);
    if is_unauthorized || cause.contains("HTTP 401") {
        Ok(Failure::not_linked())
    } else if cause.contains("HTTP 413") {
        Ok(Failure::new(
            "too_large",
            "The service refused a message as too large. Send a smaller one",
        ))
    } else {
        Err(cause)
    }
}
