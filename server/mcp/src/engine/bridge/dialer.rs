//! Opens a channel with the identity of the moment.

use std::{path::PathBuf, sync::Arc};

use super::{channel::Channel, share, websocket};
use crate::base::{Credentials, Failure, Result, Route};
use crate::service::{Service, http::LazyClient};

pub(super) struct Dialer {
    service: Arc<Service>,
    bridge_http: LazyClient,
}

impl Dialer {
    pub fn new(service: Arc<Service>) -> Self {
        Self { bridge_http: LazyClient::new(service.settings.bridge.url().clone()), service }
    }

    pub async fn dial(&self) -> Result<(Channel, Arc<Credentials>)> {
        let credentials =
            self.service.identity.for_request().await?.ok_or_else(Failure::not_linked)?;
        let dialling = async {
            websocket::dial(&self.service.settings, self.bridge_http.get()?, &credentials).await
        };
        let channel = match self.service.identity.cache_file(&credentials, "line") {
            _ if !self.service.settings.service().is_shared => dialling.await,
            base => share::join_or_lead(&base, dialling).await,
        };
        Ok((channel?, credentials))
    }

    pub fn is_the_route(&self) -> bool {
        self.service.known_route() == Route::Bridge
    }

    pub fn is_current(&self, credentials: &Credentials) -> bool {
        self.service.identity.is_current(credentials)
    }

    /// The embedded stack announces every world on connection, so there is nothing to remember.
    pub fn tabs_file(&self, credentials: &Credentials) -> Option<PathBuf> {
        let Service { settings, identity, .. } = &*self.service;
        settings.service().is_shared.then(|| identity.cache_file(credentials, "tabs"))
    }
}
