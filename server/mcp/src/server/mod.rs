//! The process, and what all its clients share.

mod discovery;
mod one_shot;
mod session;
mod tidy;

use std::{sync::Arc, time::Duration};

use serde_json::Value;
use tokio::time::timeout;
use zeromind_common::OrLog;

use crate::base::{Result, Settings, disk};
use crate::engine::Engine;
use crate::service::{Api, Service};
use crate::tools::{Registry, Tool, built_in_tools};

pub(crate) use session::Session;
pub use tidy::{keep_tidy, tidy};

const BACKGROUND_EXIT_TIMEOUT: Duration = Duration::from_secs(1);

/// A handle: its clones are the same server.
#[derive(Clone)]
pub struct Server {
    pub(crate) service: Arc<Service>,
    pub(crate) registry: Arc<Registry>,
    engine: Engine,
}

impl Server {
    /// Needs a tokio runtime. Touches neither the disk nor the network.
    pub fn new(settings: Settings) -> Self {
        let selection = settings.selection.clone();
        let registry = Arc::new_cyclic(|itself| Registry::new(selection, built_in_tools(itself)));
        let service = Arc::new(Service::new(Arc::new(settings)));
        Self { engine: Engine::start(service.clone()), service, registry }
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

    /// False until the first call that needs the service has registered this installation.
    pub fn has_identity(&self) -> bool {
        self.service.identity.current().map_or(true, |identity| identity.is_some())
    }

    /// Dials the engine connection, and says why if it does not come up.
    pub async fn check_engine(&self) -> Result<()> {
        self.engine.check().await
    }

    /// `check` gives the `update` object, if it can. The first `auth_status` starts it.
    pub fn check_updates_with(&self, check: impl Future<Output = Option<Value>> + Send + 'static) {
        *self.service.update.unstarted.lock() = Some(Box::pin(check));
    }

    /// Returns, with the cause, once the service has been found out of reach.
    pub async fn first_outage(&self) -> &str {
        self.service.first_outage.wait().await
    }

    /// For a process that is about to exit. A report that is on its way gets a moment to arrive.
    pub async fn finish(&self) {
        tidy(self.settings());
        self.service.send_kept_reports();
        self.service.background.close();
        let sent = timeout(BACKGROUND_EXIT_TIMEOUT, self.service.background.wait());
        sent.await.or_log("send a report");
        disk::flush().await;
    }
}
