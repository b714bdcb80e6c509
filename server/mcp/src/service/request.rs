//! Sends REST requests. Reads are retried; a write is sent once.

use std::{sync::atomic::Ordering, time::Duration};

use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Map, Value};
use url::Url;

use super::Api;
use super::reply::RestRequest;
use crate::base::{CredentialSource, Credentials, Failure, Json, Kind, Result, Retries};

const DEADLINE: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

impl Api<'_> {
    pub(crate) async fn get(self, route: &[&str]) -> Result<Json> {
        self.query(route, Map::new()).await
    }

    pub(crate) async fn query(self, route: &[&str], query: Map<String, Value>) -> Result<Json> {
        let mut url = self.url(route)?;
        for (name, value) in &query {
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
        loop {
            let credentials = self.credentials().await?;
            match self.exchange(&request, Some(&credentials)).await {
                Err(failure) if self.finds_other_identity(&failure, &credentials).await => {}
                reply => {
                    return reply
                        .map_err(|failure| failure.for_caller(request.method == Method::GET));
                }
            }
        }
    }

    pub(super) async fn exchange(
        self,
        request: &RestRequest,
        credentials: Option<&Credentials>,
    ) -> Result<Json> {
        let mut retries = Retries::new(true, LONGEST_PAUSE.min(self.deadline() / 2));
        loop {
            let (turn, attempt) = (self.service.request_slots.acquire().await, request.attempt());
            let complete = |builder| self.complete(builder, request, credentials);
            let response = attempt.send(self.service.http.get()?, complete).await;
            let status = response.as_ref().ok().map(Response::status);
            let reply = async { request.read(response?, credentials).await }.await;
            drop(turn);
            attempt.log(&request.route(), self.tool, status, reply.as_ref().err());
            let Err(failure) = reply else {
                self.service.has_answered.store(true, Ordering::Relaxed);
                return reply;
            };
            let paused = match request.method {
                Method::GET => retries.pause_after(failure).await,
                _ => Err(failure),
            };
            paused.map_err(|failure| self.give_up(failure))?;
        }
    }

    pub(super) fn give_up(self, mut failure: Failure) -> Failure {
        match (&failure.kind, &self.service.settings.credentials) {
            // Only the first outage is kept.
            (Kind::Unreachable | Kind::Timeout, _) => {
                _ = self.service.first_outage.set(failure.to_string())
            }
            // Linking cannot mend a variable that the service refuses.
            (Kind::NotLinked, CredentialSource::Environment(_)) => {
                failure.cause = "The service refuses ZEROMIND_INSTALL_SECRET.".into();
                failure.remedy =
                    "Set it to that of a linked install, or unset it and ZEROMIND_INSTALL_ID."
                        .into();
            }
            _ => {}
        }
        failure
    }

    pub(super) fn complete(
        self,
        builder: RequestBuilder,
        request: &RestRequest,
        credentials: Option<&Credentials>,
    ) -> RequestBuilder {
        let mut builder = builder.timeout(self.deadline()).header("x-zeromind-tool", self.tool);
        if let Some(credentials) = credentials {
            builder = builder.bearer_auth(&credentials.install_secret);
        }
        if let Some(body) = &request.body {
            builder = builder.json(body);
        }
        builder
    }

    /// Shorter than the tool's own, so that the error can name the host.
    pub(super) fn deadline(self) -> Duration {
        DEADLINE.min(self.service.settings.tool_timeout.mul_f32(0.8))
    }
}
