//! The client of the service's REST API, and the identity that it calls with.

pub(crate) mod hosted;
pub(crate) mod http;
mod identity;
mod import;
mod link;
mod outbox;
mod registration;
mod reply;
mod request;
pub(crate) mod worlds;

use std::sync::{Arc, OnceLock, atomic::AtomicBool};

use tokio::sync::SetOnce;

pub(crate) use identity::{Credentials, Identity};
pub(crate) use reply::{explain_refusal, shaped};

use crate::{Settings, update::UpdateCheck};

pub(crate) struct Service {
    pub settings: Arc<Settings>,
    pub identity: Identity,
    pub http: http::LazyClient,
    pub update: UpdateCheck,
    /// The harness that called first, for connections that outlive a call.
    pub first_harness: OnceLock<String>,
    pub first_outage: SetOnce<String>,
    /// Since the outbox was last considered.
    has_answered: AtomicBool,
    may_have_mail: AtomicBool,
}

impl Service {
    pub fn new(settings: Arc<Settings>) -> Self {
        Self {
            identity: Identity::new(settings.clone()),
            http: http::LazyClient::new(settings.issuer.url().clone()),
            update: UpdateCheck::default(),
            first_harness: OnceLock::new(),
            first_outage: SetOnce::new(),
            has_answered: AtomicBool::new(false),
            may_have_mail: AtomicBool::new(true),
            settings,
        }
    }

    pub fn harness(&self) -> &str {
        self.settings
            .harness
            .as_ref()
            .or(self.first_harness.get())
            .map_or("mcp-client", String::as_str)
    }
}

/// The service as one tool call uses it.
#[derive(Clone, Copy)]
pub(crate) struct Api<'a> {
    pub service: &'a Service,
    pub tool: &'a str,
    pub harness: &'a str,
}
