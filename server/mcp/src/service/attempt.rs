//! One sending of an HTTP request, to REST or to the MCP endpoint.

use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, header::LOCATION};
use tokio::time::Instant;
use tracing::{info, warn};
use url::Url;

use super::http::{self, root_cause};
use crate::base::{Failure, Kind, Ran, Result, failure};

const MAX_REDIRECTS: usize = 3;

pub(super) struct Attempt<'a> {
    method: Method,
    url: &'a Url,
    started: Instant,
}

impl<'a> Attempt<'a> {
    pub fn new(method: Method, url: &'a Url) -> Self {
        Self { method, url, started: Instant::now() }
    }

    /// Follows the redirects that keep the method and stay with the issuer. `complete` adds the
    /// headers and the body.
    pub async fn send(
        &self,
        client: &Client,
        complete: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response> {
        let (mut url, mut ran) = (self.url.clone(), Ran::No);
        for _ in 0..=MAX_REDIRECTS {
            let request = complete(client.request(self.method.clone(), url.clone()));
            let response = request.send().await.map_err(|error| self.interrupted(&error))?;
            let status = response.status();
            let location = response.headers().get(LOCATION).filter(|_| status.is_redirection());
            let Some(target) = location.and_then(|it| url.join(it.to_str().ok()?).ok()) else {
                return Ok(response);
            };
            let keeps_method = self.method == Method::GET || matches!(status.as_u16(), 307 | 308);
            url = target;
            // "See other" is how a server says that it has carried a request out.
            ran = if status == StatusCode::SEE_OTHER { Ran::Maybe } else { Ran::No };
            if !keeps_method || url.origin() != self.url.origin() {
                break;
            }
        }
        let target = &url[..url::Position::AfterPath];
        Err(Failure::new(Kind::Redirected, format!("A redirect to {target} was not followed."))
            .advise("If the service has moved, set ZEROMIND_ISSUER to its new address.")
            .having_run(ran))
    }

    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    pub fn interrupted(&self, error: &reqwest::Error) -> Failure {
        let (origin, cause) = (self.origin(), root_cause(error));
        let ran = if error.is_connect() { Ran::No } else { Ran::Maybe };
        let failure = match ran {
            _ if error.is_timeout() => {
                failure!(Timeout, "{origin} did not answer in time.", "Try again later.")
            }
            Ran::No => http::unreachable(self.url, error),
            _ => Failure {
                cause: format!("No answer from {origin}: {cause}."),
                ..http::unreachable(self.url, error)
            },
        };
        failure.having_run(ran)
    }

    pub fn log(
        &self,
        route: &str,
        tool: &str,
        status: Option<StatusCode>,
        failure: Option<&Failure>,
    ) {
        let (status, time) = (status.map(|it| it.as_u16()), self.started.elapsed());
        let error = failure.map(|failure| failure.kind.code());
        // These causes quote nothing of the service's.
        let cause =
            failure.filter(|it| status.is_none() && !it.is(Kind::Redirected)).map(|it| &it.cause);
        match (failure, status) {
            (None, _) | (_, Some(400..500)) => {
                info!(%route, tool, status, error, ?time, "request")
            }
            _ => warn!(%route, tool, status, error, cause, ?time, "request failed"),
        }
    }
}
