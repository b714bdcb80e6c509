//! Who may talk to the server: no web page, and no program without the token.

use std::{
    fs, io,
    net::IpAddr,
    path::{Path, PathBuf},
    sync::Arc,
};

use axum::{
    extract::{Request, State},
    http::{
        HeaderMap, StatusCode,
        header::{AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE},
        uri::Authority,
    },
    middleware::Next,
    response::{IntoResponse, Response},
};
use subtle::ConstantTimeEq;
use zeromind_common::files;

use crate::{Failure, Result, Settings, settings::variable};

const VARIABLE: &str = "ZEROMIND_HTTP_TOKEN";

#[derive(Clone)]
pub(super) struct Token(Arc<str>);

impl Token {
    /// With the file that it is in, unless it came from the environment.
    pub fn load(settings: &Settings) -> Result<(Self, Option<PathBuf>)> {
        if let Some(token) = variable(VARIABLE) {
            return Ok((Self::parse(token, VARIABLE)?, None));
        }
        let path = settings.config_dir.join("http-token");
        let token = stored(&path).map_err(|error| Failure::file(&path, error))?;
        Ok((Self::parse(&token, &path.display().to_string())?, Some(path)))
    }

    fn parse(text: &str, source: &str) -> Result<Self> {
        let token = text.trim_start_matches('\u{feff}').trim();
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            let message =
                format!("{source} must hold one word of ASCII. Correct it, or remove it.");
            return Err(Failure::new("invalid_setting", message));
        }
        Ok(Self(token.into()))
    }

    fn is_in(&self, headers: &HeaderMap) -> bool {
        let given = headers.get(AUTHORIZATION).and_then(|it| it.to_str().ok()?.split_once(' '));
        given.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer")
                && token.trim().as_bytes().ct_eq(self.0.as_bytes()).into()
        })
    }
}

fn stored(path: &Path) -> io::Result<String> {
    // Two servers that start together must end up with one token.
    let lock = files::open_private(&path.with_extension("lock"))?;
    lock.lock()?;
    if !path.try_exists()? {
        files::write_private_synced(path, crate::random_token()?.as_bytes())?;
    }
    fs::read_to_string(path)
}

pub(super) async fn require_token(
    State(token): State<Token>,
    request: Request,
    next: Next,
) -> Response {
    if token.is_in(request.headers()) {
        return next.run(request).await;
    }
    let message = "Send the header `Authorization: Bearer TOKEN`. \
                   The server said where its token is when it started.";
    (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], message).into_response()
}

/// A page from elsewhere shows itself by its Origin or, after DNS rebinding, by the Host.
pub(super) async fn refuse_foreign(request: Request, next: Next) -> Response {
    let headers = request.headers();
    let host = headers.get(HOST).and_then(|it| it.to_str().ok()).filter(|it| is_loopback(it));
    let is_own = |host| headers.get_all(ORIGIN).iter().all(|it| *it == format!("http://{host}"));
    if host.is_some_and(is_own) {
        return next.run(request).await;
    }
    let message = "The Host must be a loopback address, and an Origin must be this server's own.";
    (StatusCode::FORBIDDEN, message).into_response()
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|it: IpAddr| it.is_loopback())
    })
}
