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

use tokio::sync::{Semaphore, SetOnce};
use tokio_util::task::TaskTracker;

pub(crate) use identity::{Credentials, Identity};
pub(crate) use outbox::was_not_taken;
pub(crate) use reply::{explain_refusal, shaped};

use crate::{Settings, update::UpdateCheck};

/// Each takes a descriptor, and macOS starts a process with room for 256. Further ones wait.
const CONCURRENT_REQUESTS: usize = 32;

pub(crate) struct Service {
    pub settings: Arc<Settings>,
    pub identity: Identity,
    pub http: http::LazyClient,
    pub update: UpdateCheck,
    /// The harness that called first, for connections that outlive a call.
    pub first_harness: OnceLock<String>,
    pub first_outage: SetOnce<String>,
    /// The sending of kept reports.
    pub background: TaskTracker,
    request_slots: Semaphore,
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
            background: TaskTracker::new(),
            request_slots: Semaphore::new(CONCURRENT_REQUESTS),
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
