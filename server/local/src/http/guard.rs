//! Keeps web pages of other origins away from the stack.

use std::net::IpAddr;

use axum::{
    extract::Request,
    http::{HeaderMap, HeaderValue, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};

use crate::{Error, Result};

const POLICY: &str = "default-src 'none'; style-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'";

pub async fn same_machine(request: Request, next: Next) -> Response {
    let mut response = match own_origin(request.headers()) {
        Ok(_) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // Under `no-referrer` a browser would post our own form with `Origin: null`.
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// The origin by which the caller reached us: on loopback, and the same as its own, if it has one.
pub fn own_origin(headers: &HeaderMap) -> Result<String> {
    let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let host = host
        .filter(|host| is_loopback(host.host()))
        .ok_or(Error::Forbidden("the Host header must be localhost or a loopback address"))?;
    let own = format!("http://{host}");
    if headers.get(header::ORIGIN).is_some_and(|origin| *origin != own) {
        return Err(Error::Forbidden("the local stack takes no requests from other origins"));
    }
    Ok(own)
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}
