//! The client of the service's MCP endpoint and REST API, and the identity that it calls with.

mod attempt;
mod catalogue;
mod endpoint;
pub(crate) mod http;
mod identity;
mod import;
mod link;
mod outbox;
mod registration;
mod reply;
mod request;
mod routing;
mod streams;
mod update;
mod worlds;

use std::sync::{Arc, OnceLock, atomic::AtomicBool};

use tokio::sync::{Semaphore, SetOnce};
use tokio_util::task::TaskTracker;

use self::{endpoint::Traffic, routing::Routing, update::UpdateCheck};
use crate::base::{OnProgress, Settings, random_id};

pub(crate) use self::{
    catalogue::{Catalogue, Reliance, ServiceTool},
    endpoint::{Conversation, Dispatch, ReplyText, ToolResult},
    identity::Identity,
    reply::{explain_refusal, shaped},
    worlds::{World, WorldList, is_guid},
};
pub use self::{
    http::http_client,
    identity::IdentitySource,
    link::{Account, LinkState, Linking},
};

/// Each takes a descriptor, and macOS starts a process with room for 256. Further ones wait.
const CONCURRENT_REQUESTS: usize = 32;
const UNNAMED_HARNESS: &str = "mcp-client";

pub(crate) struct Service {
    pub settings: Arc<Settings>,
    pub identity: Identity,
    pub http: http::LazyClient,
    pub update: UpdateCheck,
    /// The harness that called first, for connections that outlive a call.
    first_harness: OnceLock<String>,
    pub first_outage: SetOnce<String>,
    /// Requests that nobody waits for: kept reports, cancellations, and the freeing of engines.
    pub background: TaskTracker,
    traffic: Traffic,
    routing: Routing,
    /// For the requests that no one client makes.
    conversation: Conversation,
    request_slots: Semaphore,
    /// Since the outbox was last considered.
    has_answered: AtomicBool,
    may_have_reports: AtomicBool,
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
            traffic: Traffic::default(),
            routing: Routing::default(),
            conversation: Conversation::new(|| format!("zeromind-{}", random_id())),
            request_slots: Semaphore::new(CONCURRENT_REQUESTS),
            has_answered: AtomicBool::new(false),
            may_have_reports: AtomicBool::new(true),
            settings,
        }
    }

    /// For a request that no one client's call makes.
    pub fn api(&self, tool: &'static str) -> Api<'_> {
        Api {
            service: self,
            tool,
            harness: self.harness(),
            conversation: &self.conversation,
            on_progress: None,
        }
    }

    /// The name by which the service knows a client: `codex-mcp-client` becomes `codex`.
    pub fn harness_of(&self, client_name: &str) -> String {
        let name = client_name.to_lowercase();
        let words = name.split(|c: char| !c.is_ascii_alphanumeric());
        let words = words.filter(|word| !["", "mcp", "client"].contains(word)).take(4);
        let label: String = words.collect::<Vec<_>>().join("-").chars().take(64).collect();
        let label = if label.is_empty() { UNNAMED_HARNESS.into() } else { label };
        self.first_harness.get_or_init(|| label.clone());
        self.settings.harness.clone().unwrap_or(label)
    }

    /// False until the first call that needs the service has registered this installation.
    pub fn has_identity(&self) -> bool {
        self.identity.current().map_or(true, |identity| identity.is_some())
    }

    pub fn harness(&self) -> &str {
        let named = self.settings.harness.as_ref().or(self.first_harness.get());
        named.map_or(UNNAMED_HARNESS, String::as_str)
    }
}

/// The service as one tool call uses it.
#[derive(Clone, Copy)]
pub struct Api<'a> {
    pub(crate) service: &'a Service,
    pub(crate) tool: &'a str,
    pub(crate) harness: &'a str,
    pub(crate) conversation: &'a Conversation,
    /// With one, the service is asked for the progress of a tool's call.
    pub(crate) on_progress: Option<&'a OnProgress>,
}
