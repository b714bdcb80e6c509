//! Who may talk to the server: no web page, and no program without the token.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use axum::{
    extract::{Request, State},
    http::{
        HeaderMap, StatusCode,
        header::{AUTHORIZATION, WWW_AUTHENTICATE},
    },
    middleware::Next,
    response::{IntoResponse, Response},
};
use subtle::ConstantTimeEq;
use zeromind_common::{files, loopback};

use crate::base::{Failure, Result, Settings, fail, random_token, variable};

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
            fail!(
                InvalidSetting,
                "{source} must hold one word of ASCII.",
                "Correct it, or remove it."
            );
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
    let _turn = files::lock(&path.with_extension("lock"), Duration::from_secs(10))?;
    if !path.try_exists()? {
        files::write_private_synced(path, random_token()?.as_bytes())?;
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

pub(super) async fn refuse_foreign(request: Request, next: Next) -> Response {
    match loopback::own_origin(request.headers()) {
        Ok(_) => next.run(request).await,
        Err(refusal) => (StatusCode::FORBIDDEN, refusal).into_response(),
    }
}
