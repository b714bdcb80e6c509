//! Sends REST requests. Reads are retried; a write is sent once.

use std::{sync::atomic::Ordering, time::Duration};

use reqwest::{Method, Response, StatusCode, header::LOCATION};
use serde_json::{Map, Value};
use url::Url;

use super::{Api, Credentials, http, reply};
use crate::{Failure, Json, Result, settings::CredentialSource};

const DEADLINE: Duration = Duration::from_secs(30);
const READ_RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];
/// A longer `Retry-After` is the agent's to sit out, or not.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const MAX_REDIRECTS: usize = 3;

pub(super) struct Request {
    pub method: Method,
    pub url: Url,
    pub body: Option<Value>,
}

impl Api<'_> {
    pub async fn get(self, route: &[&str]) -> Result<Json> {
        self.query(route, Map::new()).await
    }

    pub async fn query(self, route: &[&str], query: Map<String, Value>) -> Result<Json> {
        let mut url = self.url(route)?;
        for (name, value) in query.iter().filter(|(_, value)| *value != "") {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            url.query_pairs_mut().append_pair(name, &text);
        }
        self.signed(Request { method: Method::GET, url, body: None }).await
    }

    pub async fn post(self, route: &[&str], body: impl Into<Value>) -> Result<Json> {
        self.write(Method::POST, route, Some(body.into())).await
    }

    pub async fn write(self, method: Method, route: &[&str], body: Option<Value>) -> Result<Json> {
        self.signed(Request { method, url: self.url(route)?, body }).await
    }

    fn url(self, route: &[&str]) -> Result<Url> {
        self.service.settings.issuer.join(&[&["v1"], route].concat())
    }

    async fn signed(self, request: Request) -> Result<Json> {
        let credentials = self.credentials().await?;
        self.exchange(&request, Some(&credentials)).await
    }

    pub(super) async fn exchange(
        self,
        request: &Request,
        credentials: Option<&Credentials>,
    ) -> Result<Json> {
        let retries = if request.method == Method::GET { &READ_RETRY_PAUSES[..] } else { &[] };
        let mut pauses = retries.iter().copied();
        loop {
            let turn = self.service.request_slots.acquire().await;
            let (failure, asked_pause) = match self.follow(request, credentials).await {
                Ok(response) => {
                    let asked_pause = reply::retry_after(&response);
                    match reply::read(request, response, credentials).await {
                        Ok(json) => {
                            self.service.has_answered.store(true, Ordering::Relaxed);
                            return Ok(json);
                        }
                        Err(failure) => (self.blame_environment(failure), asked_pause),
                    }
                }
                Err(failure) => (failure, None),
            };
            drop(turn);
            let passing =
                failure.is("unreachable") || matches!(failure.http_status(), Some(429 | 502..=504));
            match pauses.next().map(|pause| asked_pause.unwrap_or(pause)) {
                Some(pause) if passing && pause <= LONGEST_PAUSE.min(self.deadline() / 2) => {
                    tokio::time::sleep(pause).await;
                }
                _ => {
                    if failure.is("unreachable") || failure.is("timeout") {
                        let _ = self.service.first_outage.set(failure.message.clone());
                    }
                    return Err(failure);
                }
            }
        }
    }

    /// Linking cannot mend a pair of variables that the service refuses.
    fn blame_environment(self, mut failure: Failure) -> Failure {
        let is_from_environment =
            matches!(self.service.settings.credentials, CredentialSource::Environment(_));
        if is_from_environment && failure.is("not_linked") {
            failure.message =
                "The service refuses ZEROMIND_INSTALL_ID and ZEROMIND_INSTALL_SECRET. \
                               Set them to those of a linked install, or unset both."
                    .into();
        }
        failure
    }

    /// Follows the redirects that keep the method and stay with the issuer.
    async fn follow(
        self,
        request: &Request,
        credentials: Option<&Credentials>,
    ) -> Result<Response> {
        let mut url = request.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(request, url.clone(), credentials).await?;
            let status = response.status();
            let location = response.headers().get(LOCATION).filter(|_| status.is_redirection());
            let Some(target) = location.and_then(|it| url.join(it.to_str().ok()?).ok()) else {
                return Ok(response);
            };
            let keeps_method = request.method == Method::GET
                || matches!(
                    status,
                    StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT
                );
            url = target;
            if !keeps_method || url.origin() != request.url.origin() {
                break;
            }
        }
        let target = &url[..url::Position::AfterPath];
        let advice = "If the service has moved, set ZEROMIND_ISSUER to its new address.";
        Err(Failure::new(
            "redirected",
            format!("A redirect to {target} was not followed. {advice}"),
        ))
    }

    async fn send(
        self,
        request: &Request,
        url: Url,
        credentials: Option<&Credentials>,
    ) -> Result<Response> {
        let mut builder = self.service.http.get()?.request(request.method.clone(), url);
        builder = builder.timeout(self.deadline()).header("x-zeromind-tool", self.tool);
        if let Some(credentials) = credentials {
            builder = builder.bearer_auth(&credentials.install_secret);
        }
        if let Some(body) = &request.body {
            builder = builder.json(body);
        }
        builder.send().await.map_err(|error| request.interrupted(&error))
    }

    /// Shorter than the tool's own, so that the error can name the host.
    fn deadline(self) -> Duration {
        DEADLINE.min(self.service.settings.tool_timeout.mul_f32(0.8))
    }
}

impl Request {
    pub fn interrupted(&self, error: &reqwest::Error) -> Failure {
        let origin = self.url.origin().ascii_serialization();
        if self.method != Method::GET && !error.is_connect() {
            Failure::outcome_unknown(format!(
                "No answer from {origin}: {}",
                http::root_cause(error)
            ))
        } else if error.is_timeout() {
            Failure::new("timeout", format!("{origin} did not answer in time. Try again later."))
        } else {
            http::unreachable(&self.url, error)
        }
    }
}
