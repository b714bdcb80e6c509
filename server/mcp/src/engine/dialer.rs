//! Opens a line with the identity of the moment.

use std::{path::PathBuf, sync::Arc};

use super::{bridge, line::Line};
use crate::{
    Failure, Result,
    service::{Credentials, Service, http::LazyClient},
};

pub(super) struct Dialer {
    service: Arc<Service>,
    bridge_http: LazyClient,
}

impl Dialer {
    pub fn new(service: Arc<Service>) -> Self {
        Self { bridge_http: LazyClient::new(service.settings.bridge.url().clone()), service }
    }

    pub async fn dial(&self) -> Result<(Line, Arc<Credentials>)> {
        let credentials = self.service.identity.current()?.ok_or_else(Failure::not_linked)?;
        let line =
            bridge::dial(&self.service.settings, self.bridge_http.get()?, &credentials).await?;
        Ok((line, credentials))
    }

    pub fn is_current(&self, credentials: &Credentials) -> bool {
        self.service.identity.is_current(credentials)
    }

    /// The embedded stack announces every world on connection, so there is nothing to remember.
    pub fn tabs_file(&self, credentials: &Credentials) -> Option<PathBuf> {
        let Service { settings, identity, .. } = &*self.service;
        (!settings.is_embedded()).then(|| identity.cache_file(credentials, "tabs"))
    }
}
