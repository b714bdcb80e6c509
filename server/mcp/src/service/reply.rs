//! Turns HTTP responses into JSON, or into failures that an agent can act on.

use std::time::Duration;

use reqwest::{Method, Response, StatusCode, header::RETRY_AFTER};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Credentials, request::Request};
use crate::{Failure, Json, Result, failure::excerpt};

const MAX_BODY_BYTES: usize = 64 << 20;
const MAX_ERROR_BYTES: usize = 16 << 10;
/// The codes of the service's own 401. Any other is a gateway's, and says nothing of our identity.
const IDENTITY_REFUSALS: [&str; 2] = ["unauthorized", "invalid_token"];

pub(super) async fn read(
    request: &Request,
    mut response: Response,
    credentials: Option<&Credentials>,
) -> Result<Json> {
    let status = response.status();
    let is_write = request.method != Method::GET;
    if !status.is_success() {
        let failure = explain_refusal(response, credentials).await;
        // A gateway that gave up does not know what the service did.
        return Err(match status {
            StatusCode::BAD_GATEWAY | StatusCode::GATEWAY_TIMEOUT if is_write => {
                Failure::outcome_unknown(format!("A gateway answered {status}"))
                    .with("status", status.as_u16())
            }
            _ => failure,
        });
    }
    let body = body(&mut response, MAX_BODY_BYTES).await.map_err(|it| request.interrupted(&it))?;
    if body.len() > MAX_BODY_BYTES {
        return Err(Failure::new(
            "too_large",
            "The reply is over 64 MiB. Ask for less, with limit.",
        ));
    }
    let text = String::from_utf8_lossy(&body);
    let text = text.trim_start_matches('\u{feff}').trim();
    if text.is_empty() && (is_write || status == StatusCode::NO_CONTENT) {
        return Ok(json!({ "ok": true }).into());
    }
    serde_json::from_str(text).map_err(|_| not_the_api(&format!("{status} without JSON")))
}

/// The reply as the type that the route promises.
pub(crate) fn shaped<'a, T: Deserialize<'a>>(reply: &'a Json) -> Result<T> {
    reply.parse().ok_or_else(|| not_the_api("JSON of another shape"))
}

pub(super) fn not_the_api(answer: &str) -> Failure {
    let advice =
        "This is not the API: a proxy or a login page? Check the network and ZEROMIND_ISSUER.";
    Failure::new("unexpected_reply", format!("The service answered {answer}. {advice}"))
}

pub(crate) async fn explain_refusal(
    mut response: Response,
    credentials: Option<&Credentials>,
) -> Failure {
    let (status, pause) = (response.status(), retry_after(&response));
    let origin = response.url().origin().ascii_serialization();
    let body = body(&mut response, MAX_ERROR_BYTES).await.unwrap_or_default();
    let mut text = String::from_utf8_lossy(&body).into_owned();
    if let Some(credentials) = credentials {
        text = text.replace(&credentials.install_secret, "[secret]");
    }
    let json: Value = serde_json::from_str(&text).unwrap_or_default();
    let code = json["error"].as_str().map(|code| excerpt(code, 60));
    let said = excerpt(json["message"].as_str().unwrap_or(&text), 300);
    let refuses_identity = status == StatusCode::UNAUTHORIZED
        && code.as_deref().is_some_and(|code| IDENTITY_REFUSALS.contains(&code));
    let advice = match (status.as_u16(), pause) {
        _ if refuses_identity => Failure::not_linked().message,
        (401, _) => "That is not the service's own answer. Does a proxy or a gateway want a login?"
            .to_owned(),
        (_, Some(pause)) => format!("Try again in {} s.", pause.as_secs()),
        (429 | 500.., _) => "Try again later.".to_owned(),
        (403, _) => {
            "This account may not do that; auth_status says which one is linked.".to_owned()
        }
        (404, _) => "Check the guid against a search or a listing.".to_owned(),
        _ => "Correct the request and try again.".to_owned(),
    };
    let code = match code {
        _ if refuses_identity => Failure::not_linked().code,
        Some(code) if status != StatusCode::UNAUTHORIZED => code,
        _ => format!("http_{}", status.as_u16()),
    };
    let said = if said.is_empty() { said } else { format!(": {}", said.trim_end_matches('.')) };
    Failure::new(code, format!("{origin} answered {status}{said}. {advice}"))
        .with("status", status.as_u16())
}

pub(super) fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    let until_date = || {
        let date = chrono::DateTime::parse_from_rfc2822(text).ok()?;
        Some(date.signed_duration_since(chrono::Utc::now()).to_std().unwrap_or_default())
    };
    text.parse().map(Duration::from_secs).ok().or_else(until_date)
}

/// Stops reading soon after `limit`.
async fn body(response: &mut Response, limit: usize) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() <= limit
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
