//! The process, and what all its clients share.

mod discovery;
mod one_shot;
mod session;
mod sync;
mod tidy;

use std::{sync::Arc, time::Duration};

use serde_json::Value;
use tokio::time::timeout;
use zeromind_common::OrLog;

use crate::base::{Result, Settings, disk};
use crate::engine::{Bridge, Links};
use crate::service::{Api, IdentitySource, Service};
use crate::tools::{Registry, Tool, built_in_tools};

pub use one_shot::Invocation;
pub(crate) use session::Session;
pub use sync::SyncJob;
pub use tidy::{keep_tidy, tidy};

const BACKGROUND_EXIT_TIMEOUT: Duration = Duration::from_secs(1);

/// A handle: its clones are the same server.
#[derive(Clone)]
pub struct Server {
    pub(crate) service: Arc<Service>,
    pub(crate) registry: Arc<Registry>,
    bridge: Bridge,
}

impl Server {
    /// Needs a tokio runtime. Touches neither the disk nor the network.
    pub fn new(settings: Settings) -> Self {
        let selection = settings.selection.clone();
        let registry = Arc::new_cyclic(|itself| Registry::new(selection, built_in_tools(itself)));
        let service = Arc::new(Service::new(Arc::new(settings)));
        Self { bridge: Bridge::start(service.clone()), service, registry }
    }

    pub fn settings(&self) -> &Arc<Settings> {
        &self.service.settings
    }

    /// The service, for a command that does what `tool` does.
    pub fn api(&self, tool: &'static str) -> Api<'_> {
        let harness = self.settings().harness.as_deref().unwrap_or("cli");
        Api { harness, ..self.service.api(tool) }
    }

    pub fn tools(&self) -> Vec<Arc<Tool>> {
        self.registry.offered()
    }

    pub fn tool(&self, name: &str) -> Result<Arc<Tool>> {
        self.registry.find(name)
    }

    pub fn credential_source(&self) -> IdentitySource {
        self.service.identity.source()
    }

    pub fn has_identity(&self) -> bool {
        self.service.has_identity()
    }

    /// Says why the engines cannot be reached by the known route, if they cannot.
    pub async fn check_engine(&self) -> Result<()> {
        Links::new(self.service.clone(), self.bridge.clone(), None).check().await
    }

    /// `check` gives the `update` object, if it can. The first `auth_status` starts it.
    pub fn check_updates_with(&self, check: impl Future<Output = Option<Value>> + Send + 'static) {
        *self.service.update.unstarted.lock() = Some(Box::pin(check));
    }

    /// Returns, with the cause, once the service has been found out of reach.
    pub async fn first_outage(&self) -> &str {
        self.service.first_outage.wait().await
    }

    /// For a process that is about to exit. A report, or the freeing of an engine, gets a moment.
    pub async fn finish(&self) {
        tidy(self.settings());
        self.service.send_kept_reports();
        self.service.background.close();
        let ending = async {
            self.service.background.wait().await;
            self.service.end_sessions().await;
        };
        timeout(BACKGROUND_EXIT_TIMEOUT, ending).await.or_log("take leave of the service");
        disk::flush().await;
    }
}
