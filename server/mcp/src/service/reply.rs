//! Turns HTTP responses into JSON, or into failures that an agent can act on.

use std::time::Duration;

use reqwest::{Method, Response, StatusCode, header::RETRY_AFTER};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;
use zeromind_common::{capped, redact};

use super::attempt::Attempt;
use crate::base::{Credentials, Failure, Json, Kind, Ran, Result, excerpt, failure};

const MAX_BODY_BYTES: usize = 64 << 20;
const MAX_ERROR_BYTES: usize = 16 << 10;
/// The codes of the service's own 401. Any other is a gateway's, and says nothing of our identity.
const IDENTITY_REFUSALS: [&str; 2] = ["unauthorized", "invalid_token"];

pub(super) struct RestRequest {
    pub method: Method,
    pub url: Url,
    pub body: Option<Value>,
}

impl RestRequest {
    pub fn attempt(&self) -> Attempt<'_> {
        Attempt::new(self.method.clone(), &self.url)
    }

    /// It is cut after its first part, since ids and queries come from a call's arguments.
    pub fn route(&self) -> String {
        let mut parts = self.url.path().split('/').skip_while(|part| *part != "v1");
        format!("{} /v1/{}", self.method, parts.nth(1).unwrap_or_default())
    }

    pub async fn read(&self, mut response: Response, sent: Option<&Credentials>) -> Result<Json> {
        let (status, is_write) = (response.status(), self.method != Method::GET);
        if !status.is_success() {
            return Err(explain_refusal(response, sent).await);
        }
        let body = capped::body(&mut response, MAX_BODY_BYTES, drop).await;
        let body = body.map_err(|error| self.attempt().interrupted(&error))?;
        if body.len() > MAX_BODY_BYTES {
            let failure =
                failure!(TooLarge, "The reply is over 64 MiB.", "Ask for less, with limit.");
            return Err(failure.having_run(Ran::Maybe));
        }
        let text = String::from_utf8_lossy(&body);
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.is_empty() && (is_write || status == StatusCode::NO_CONTENT) {
            return Ok(json!({ "ok": true }).into());
        }
        serde_json::from_str(text).map_err(|_| not_the_api(&format!("{status} without JSON")))
    }
}

/// The reply as the type that the route promises.
pub(crate) fn shaped<'a, T: Deserialize<'a>>(reply: &'a Json) -> Result<T> {
    reply.parse().ok_or_else(|| not_the_api("JSON of another shape"))
}

pub(super) fn not_the_api(answer: &str) -> Failure {
    Failure::new(Kind::UnexpectedReply, format!("The service answered {answer}."))
        .advise(
            "This is not the API: a proxy or a login page? Check the network and ZEROMIND_ISSUER.",
        )
        .having_run(Ran::Maybe)
}

pub(crate) async fn explain_refusal(response: Response, sent: Option<&Credentials>) -> Failure {
    read_refusal(response, sent).await.0
}

/// Also gives the refusal's body, or null if that is not JSON.
pub(super) async fn read_refusal(
    mut response: Response,
    sent: Option<&Credentials>,
) -> (Failure, Value) {
    let (status, pause) = (response.status(), retry_after(&response));
    let origin = response.url().origin().ascii_serialization();
    let body = capped::body(&mut response, MAX_ERROR_BYTES, drop).await.unwrap_or_default();
    let text = redact::secrets(&String::from_utf8_lossy(&body), sent.map(|it| &*it.install_secret));
    let json: Value = serde_json::from_str(&text).unwrap_or_default();
    let (number, code) = (status.as_u16(), json["error"].as_str().unwrap_or_default());
    let remedy = match (number, pause) {
        (401, _) => "That is not the service's own answer. Does a proxy or a gateway want a login?",
        (_, Some(pause)) => &format!("Try again in {} s.", pause.as_secs()),
        (429 | 500.., _) => "Try again later.",
        _ if code == "database_damaged" => "",
        (403, _) => "This account may not do that; auth_status says which one is linked.",
        (404, _) => "Check the guid against a search or a listing.",
        _ => "Correct the request and try again.",
    };
    let said = excerpt(
        json["message"].as_str().or(json["error"]["message"].as_str()).unwrap_or(&text),
        300,
    );
    let said = if said.is_empty() { said } else { format!(": {}", said.trim_end_matches('.')) };
    let failure = match Kind::foreign(code).filter(|_| number != 401) {
        None if IDENTITY_REFUSALS.contains(&code) => Failure::not_linked(),
        kind => {
            Failure::new(kind.unwrap_or(Kind::Foreign(format!("http_{number}"))), "").advise(remedy)
        }
    };
    // When the service says what is wrong with the request, its address and status add nothing.
    let is_explained = status == StatusCode::BAD_REQUEST && json["message"].is_string();
    let answer = if is_explained {
        "The service refused that".into()
    } else if code == "database_damaged" {
        "The local stack cannot work".into()
    } else {
        format!("{origin} answered {status}")
    };
    let cause = format!("{answer}{said}. {}", failure.cause).trim_end().into();
    // A gateway may have passed the request on before it gave up, and a server may fail halfway.
    let ran = if status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED {
        Ran::Maybe
    } else {
        Ran::No
    };
    (Failure { cause, ..failure.with_status(number).with_retry_after(pause).having_run(ran) }, json)
}

fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    let until_date = || {
        let date = chrono::DateTime::parse_from_rfc2822(text).ok()?;
        Some(date.signed_duration_since(chrono::Utc::now()).to_std().unwrap_or_default())
    };
    text.parse().map(Duration::from_secs).ok().or_else(until_date)
}
