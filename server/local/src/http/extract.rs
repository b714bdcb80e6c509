//! The parts of a request, refused in the service's own error format.

use axum::{
    Json,
    body::Bytes,
    extract::{self, FromRequest, FromRequestParts, Request},
    http::{HeaderMap, header, request::Parts},
};
use rusqlite::{Connection, Transaction};
use serde::de::DeserializeOwned;

use crate::{Error, Result, app::App, store::identity::Install};

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(secret)
}

pub fn linked_user(install: Install) -> Result<String> {
    install.user.ok_or(Error::Unauthorized("this install is not linked; call zm_link first"))
}

impl FromRequestParts<App> for Install {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let missing = Error::Unauthorized("send the install's secret as a bearer token");
        app.install(bearer(&parts.headers).ok_or(missing)?).await
    }
}

/// A linked install, and the store as its user.
pub struct Caller {
    pub app: App,
    pub install: String,
    user: String,
}

impl FromRequestParts<App> for Caller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let install = Install::from_request_parts(parts, app).await?;
        Ok(Self { app: app.clone(), install: install.id.clone(), user: linked_user(install)? })
    }
}

impl Caller {
    pub async fn read<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Connection, &str) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let user = self.user.clone();
        self.app.read(move |db| job(db, &user)).await
    }

    pub async fn write<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Transaction, &str) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let user = self.user.clone();
        self.app.write(move |tx| job(tx, &user)).await
    }
}

/// A JSON body; an empty one counts as `{}`.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned> FromRequest<App> for Body<T> {
    type Rejection = Error;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let bytes = Bytes::from_request(request, app).await.map_err(invalid)?;
        let Json(body) =
            Json::from_bytes(if bytes.is_empty() { b"{}" } else { &bytes }).map_err(invalid)?;
        Ok(Self(body))
    }
}

/// The query string.
pub struct Params<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<App> for Params<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        let query = extract::Query::try_from_uri(&parts.uri).map_err(|rejection| {
            let text = rejection.body_text();
            invalid(text.replacen("Failed to deserialize query string:", "bad parameter", 1))
        });
        Ok(Self(query?.0))
    }
}

/// The variable segments of the path.
pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<App> for Path<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        Ok(Self(extract::Path::from_request_parts(parts, app).await.map_err(invalid)?.0))
    }
}

pub fn invalid(rejection: impl ToString) -> Error {
    Error::Invalid(rejection.to_string())
}
