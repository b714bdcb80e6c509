//! Sends REST requests. Reads are retried; a write is sent once.

use std::{sync::atomic::Ordering, time::Duration};

use reqwest::{Method, Response, header::LOCATION};
use serde_json::{Map, Value};
use tokio::time::Instant;
use url::Url;

use super::Api;
use super::reply::{self, RestRequest};
use crate::base::{CredentialSource, Credentials, Failure, Json, Kind, Result, Retry};

const DEADLINE: Duration = Duration::from_secs(30);
const READ_RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];
/// A longer `Retry-After` is the agent's to sit out, or not.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const MAX_REDIRECTS: usize = 3;

impl Api<'_> {
    pub(crate) async fn get(self, route: &[&str]) -> Result<Json> {
        self.query(route, Map::new()).await
    }

    pub(crate) async fn query(self, route: &[&str], query: Map<String, Value>) -> Result<Json> {
        let mut url = self.url(route)?;
        for (name, value) in query.iter().filter(|(_, value)| *value != "") {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            url.query_pairs_mut().append_pair(name, &text);
        }
        self.signed(RestRequest { method: Method::GET, url, body: None }).await
    }

    pub(crate) async fn post(self, route: &[&str], body: impl Into<Value>) -> Result<Json> {
        self.write(Method::POST, route, Some(body.into())).await
    }

    pub(crate) async fn write(
        self,
        method: Method,
        route: &[&str],
        body: Option<Value>,
    ) -> Result<Json> {
        self.signed(RestRequest { method, url: self.url(route)?, body }).await
    }

    pub(super) fn url(self, route: &[&str]) -> Result<Url> {
        self.service.settings.issuer.join(&[&["v1"], route].concat())
    }

    async fn signed(self, request: RestRequest) -> Result<Json> {
        let credentials = self.credentials().await?;
        self.exchange(&request, Some(&credentials)).await
    }

    pub(super) async fn exchange(
        self,
        request: &RestRequest,
        credentials: Option<&Credentials>,
    ) -> Result<Json> {
        let retries = if request.method == Method::GET { &READ_RETRY_PAUSES[..] } else { &[] };
        let mut pauses = retries.iter().copied();
        loop {
            let (turn, started) = (self.service.request_slots.acquire().await, Instant::now());
            let response = self.follow(request, credentials).await;
            let status = response.as_ref().ok().map(|response| response.status().as_u16());
            let asked_pause = response.as_ref().ok().and_then(reply::retry_after);
            let reply = async { request.read(response?, credentials).await }.await;
            drop(turn);
            request.log(self.tool, status, reply.as_ref().err(), started.elapsed());
            let Err(failure) = reply else {
                self.service.has_answered.store(true, Ordering::Relaxed);
                return reply;
            };
            let is_transient = matches!(failure.retry(), Retry::Later | Retry::IfItOnlyReads);
            match pauses.next().map(|pause| asked_pause.unwrap_or(pause)) {
                Some(pause) if is_transient && pause <= LONGEST_PAUSE.min(self.deadline() / 2) => {
                    tokio::time::sleep(pause).await;
                }
                _ => return Err(self.give_up(failure)),
            }
        }
    }

    fn give_up(self, mut failure: Failure) -> Failure {
        match (&failure.kind, &self.service.settings.credentials) {
            // Only the first outage is kept.
            (Kind::Unreachable | Kind::Timeout, _) => {
                _ = self.service.first_outage.set(failure.to_string())
            }
            // Linking cannot mend a pair of variables that the service refuses.
            (Kind::NotLinked, CredentialSource::Environment(_)) => {
                failure.cause =
                    "The service refuses ZEROMIND_INSTALL_ID and ZEROMIND_INSTALL_SECRET.".into();
                failure.remedy = "Set them to those of a linked install, or unset both.".into();
            }
            _ => {}
        }
        failure
    }

    /// Follows the redirects that keep the method and stay with the issuer.
    async fn follow(
        self,
        request: &RestRequest,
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
            let keeps_method =
                request.method == Method::GET || matches!(status.as_u16(), 307 | 308);
            url = target;
            if !keeps_method || url.origin() != request.url.origin() {
                break;
            }
        }
        let target = &url[..url::Position::AfterPath];
        Err(Failure::new(Kind::Redirected, format!("A redirect to {target} was not followed."))
            .advise("If the service has moved, set ZEROMIND_ISSUER to its new address."))
    }

    async fn send(
        self,
        request: &RestRequest,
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
