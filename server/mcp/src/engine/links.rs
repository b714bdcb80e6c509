//! One client's two ways to engines. This is the one place that chooses between them.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use serde_json::{Value, json};

use super::bridge::{Bridge, BridgeLink};
use super::hosted::{HostedLink, OpenEngine, Pin};
use super::link::{EngineLink, EngineSearch};
use crate::base::{Destination, Failure, Kind, Outlook, Project, Result, Route, digest, random_id};
use crate::service::{Service, ToolResult};

/// How long a tab that is already open may take to show itself on the bridge.
const OPEN_TAB_TIMEOUT: Duration = Duration::from_millis(700);

pub(crate) struct Links {
    pub(super) service: Arc<Service>,
    pub bridge: Bridge,
    pub pin: Arc<Pin>,
    /// Whose steps this client's changes are, for undo.
    pub(super) caller: LazyLock<String, Box<dyn FnOnce() -> String + Send>>,
}

impl Links {
    /// The shell commands of one project share a conversation. A window has its own.
    pub fn new(service: Arc<Service>, bridge: Bridge, shell_in: Option<Arc<Project>>) -> Arc<Self> {
        let (pin, context) =
            (Pin::new(&service, shell_in.clone()), service.settings.context.clone());
        let name_caller = move || match shell_in {
            Some(project) => digest(format!("{} {context:?}", project.caller_key())),
            None => random_id(),
        };
        Arc::new(Self { pin, service, bridge, caller: LazyLock::new(Box::new(name_caller)) })
    }

    /// Waits for a tab of the destination. The one that it gives back names the tab's branch, if
    /// the route tells.
    pub(super) async fn open(
        &self,
        wanted: &Destination,
        search: EngineSearch<'_>,
    ) -> Result<(Arc<dyn EngineLink>, Destination)> {
        Ok(match self.service.known_route() {
            Route::Mcp => {
                let link = Box::pin(HostedLink::open(&self.pin, wanted, search)).await?;
                let found = link.destination.clone();
                (Arc::new(link), found)
            }
            Route::Bridge => {
                (Arc::new(BridgeLink::open(&self.bridge, wanted, search).await?), wanted.clone())
            }
        })
    }

    pub(super) fn is_in_use(&self, link: &dyn EngineLink) -> bool {
        link.route() == self.service.known_route()
    }

    /// How long it takes to find a tab that is open already.
    pub fn glance_timeout(&self) -> Duration {
        if self.service.known_route() == Route::Bridge { OPEN_TAB_TIMEOUT } else { Duration::ZERO }
    }

    /// Whether a search that failed so is worth going on with. The bridge may still be dialling.
    pub fn may_yet_find(&self, failure: &Failure) -> bool {
        match self.service.known_route() {
            Route::Mcp => failure.is(Kind::NoActiveSession),
            Route::Bridge => {
                failure.outlook() != Outlook::NeedsUser && !failure.is(Kind::Unsupported)
            }
        }
    }

    /// The engine that the service would give a call to. The bridge gives none.
    pub async fn obvious_engine(&self) -> Result<Option<OpenEngine>> {
        match self.service.known_route() {
            Route::Mcp => Box::pin(self.pin.obvious_engine()).await,
            Route::Bridge => Ok(None),
        }
    }

    /// Frees the engine for other conversations, and gives the service's reply if it was asked.
    pub async fn release(&self) -> Result<Option<ToolResult>> {
        match self.service.known_route() {
            Route::Mcp => self.pin.release().await.map(Some),
            Route::Bridge => Ok(None),
        }
    }

    /// A bridge may announce a tab only as it opens, so we listen before the agent has a world's address.
    pub async fn listen_for_tabs(&self) {
        if self.service.known_route() == Route::Bridge
            && self.service.settings.service().has_3d_view
        {
            self.bridge.start_listening().await;
        }
    }

    /// Says why no engine can be reached, if none can.
    pub async fn check(&self) -> Result<()> {
        match self.service.known_route() {
            Route::Mcp => self.service.api("doctor").read_tool("session.list").await.map(drop),
            Route::Bridge => self.bridge.check().await,
        }
    }

    /// For `auth_status`.
    pub fn status(&self, is_linked: bool) -> Option<Value> {
        match self.service.known_route() {
            Route::Mcp => Some(json!({ "connected": is_linked, "route": Route::Mcp })),
            Route::Bridge => self.bridge.status(),
        }
    }
}
