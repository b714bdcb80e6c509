//! The `url` mode.

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use serde::Deserialize;
use url::Url;
use zeromind_common::{capped, child::is_our_secret, redact};

use crate::base::{Failure, Kind, Output, Result, excerpt, failure, variable};
use crate::service::http::{LazyClient, root_cause};
use crate::tools::process::{text, timed_out, too_large};

/// A shorter value would match ordinary text, and hiding it would spoil results.
const MIN_SECRET_BYTES: usize = 8;

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub(super) enum Header {
    Text(String),
    Variable {
        env: String,
        #[serde(default)]
        prefix: String,
    },
}

impl Header {
    pub fn named(self, name: &str) -> Option<(HeaderName, Self)> {
        let is_allowed = match &self {
            Self::Text(text) => HeaderValue::from_str(text).is_ok(),
            Self::Variable { env, .. } => !is_our_secret(env),
        };
        is_allowed.then_some((name.parse().ok()?, self))
    }
}

pub(super) struct Endpoint {
    url: Url,
    headers: Vec<(HeaderName, Header)>,
    client: LazyClient,
}

impl Endpoint {
    pub fn new(url: Url, headers: Vec<(HeaderName, Header)>) -> Self {
        Self { client: LazyClient::new(url.clone()), url, headers }
    }

    pub async fn post(&self, json: String, deadline: Duration, max: usize) -> Result<Output> {
        let answer = tokio::time::timeout(deadline, self.exchange(json, max)).await;
        answer.map_err(|_| timed_out(deadline))?
    }

    async fn exchange(&self, json: String, max_output: usize) -> Result<Output> {
        // The rest of the address may hold a key.
        let origin = self.url.origin().ascii_serialization();
        let broken = |error: reqwest::Error| {
            let cause = root_cause(&error.without_url());
            failure!(HttpError, "The request to {origin} failed: {cause}.", "Check that it is up.")
        };
        let request = self.client.get()?.post(self.url.clone()).headers(self.header_map()?);
        let mut response = request.body(json).send().await.map_err(broken)?;
        let body = capped::body(&mut response, max_output, drop).await.map_err(broken)?;
        let (status, said) = (response.status(), String::from_utf8_lossy(&body));
        if !status.is_success() {
            let advice = match status.is_redirection() {
                true => "Redirects are not followed: put the final address in tools.toml.",
                false => "See the body.",
            };
            return Err(failure!(HttpError, "{origin} answered {status}.", "{advice}")
                .with("status", status.as_u16())
                .with("body", excerpt(&self.scrub(&said, 1), 4000)));
        }
        if body.len() > max_output {
            return Err(too_large(max_output));
        }
        Ok(text(self.scrub(&said, MIN_SECRET_BYTES).as_bytes()))
    }

    fn header_map(&self) -> Result<HeaderMap> {
        let mut map = HeaderMap::new();
        map.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, header) in &self.headers {
            let (value, source) = match header {
                Header::Text(text) => (Some(text.clone()), "tools.toml"),
                Header::Variable { env, prefix } => {
                    (variable(env).map(|value| format!("{prefix}{value}")), env.as_str())
                }
            };
            let value = value.and_then(|it| HeaderValue::try_from(it).ok()).ok_or_else(|| {
                Failure::new(
                    Kind::InvalidSetting,
                    format!("The header {name} needs one line of text in {source}."),
                )
                .advise("Set it in the env of this server's entry.")
            })?;
            map.insert(name, value);
        }
        Ok(map)
    }

    /// Servers quote the credential that they refuse, with or without its scheme.
    fn scrub(&self, said: &str, min_bytes: usize) -> String {
        let values = self.headers.iter().filter_map(|(_, header)| match header {
            Header::Variable { env, .. } => variable(env),
            Header::Text(_) => None,
        });
        let secrets = values.filter_map(|value| value.rsplit(' ').next());
        redact::secrets(said, secrets.filter(|secret| secret.len() >= min_bytes))
    }
}
