//! Which route the service takes calls by: asked once, and remembered for a day.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::{Api, Catalogue, Service, ServiceTool};
use crate::base::{Failure, Json, Kind, Result, Route, digest, disk};

const FORMAT_VERSION: u32 = 1;
const REMEMBERED_SECONDS: i64 = 24 * 60 * 60;
/// Failures come in runs, and one question answers for all of a run.
const SHORTEST_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Routing {
    known: Mutex<Option<Finding>>,
    is_expired: AtomicBool,
    has_new_tools: AtomicBool,
    /// When a known route was last questioned. Only one question is under way at a time.
    questioned_at: tokio::sync::Mutex<Option<Instant>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Finding {
    version: u32,
    asked_at: i64,
    /// None where the service has no MCP endpoint.
    tools: Option<Arc<Catalogue>>,
}

impl Routing {
    /// Has the next call ask again.
    pub fn expire(&self) {
        self.is_expired.store(true, Ordering::Relaxed);
    }

    pub fn note_new_tools(&self) {
        self.has_new_tools.store(true, Ordering::Relaxed);
    }

    fn is_fresh(&self) -> bool {
        let age = self
            .known
            .lock()
            .as_ref()
            .map(|it| chrono::Utc::now().timestamp().saturating_sub(it.asked_at));
        age.is_some_and(|age| (0..REMEMBERED_SECONDS).contains(&age))
            && !self.is_expired.load(Ordering::Relaxed)
    }
}

impl Service {
    /// The service's tools as they were last seen, here or by another process. It asks nobody.
    pub fn known_catalogue(&self) -> Option<Arc<Catalogue>> {
        self.recall_route();
        self.routing.known.lock().as_ref()?.tools.clone()
    }

    fn recall_route(&self) {
        let mut known = self.routing.known.lock();
        if known.is_none() && self.settings.engine_route != Some(Route::Bridge) {
            let is_usable = |it: &Finding| {
                it.version == FORMAT_VERSION
                    && (it.tools.is_some() || self.settings.engine_route.is_none())
            };
            *known = disk::read_json(&self.route_file()).filter(is_usable);
        }
    }

    pub fn known_tool(&self, name: &str) -> Option<Arc<ServiceTool>> {
        self.known_catalogue()?.find(name).cloned()
    }

    /// Whether the service has said that its tools have changed since they were last listed.
    pub fn take_news_of_tools(&self) -> bool {
        self.routing.has_new_tools.swap(false, Ordering::Relaxed)
    }

    pub fn known_route(&self) -> Route {
        if self.known_catalogue().is_some() { Route::Mcp } else { Route::Bridge }
    }

    fn route_file(&self) -> PathBuf {
        self.settings
            .config_dir
            .join("cache")
            .join(format!("{}.route", digest(self.settings.issuer())))
    }
}

impl Api<'_> {
    /// The service's tools, or nothing where REST and the bridge serve.
    pub(crate) async fn catalogue(self) -> Result<Option<Arc<Catalogue>>> {
        let known = self.service.known_catalogue();
        if self.service.routing.is_fresh() {
            return Ok(known);
        }
        // In an outage, an old answer is better than none.
        match self.question_route().await {
            Err(failure) if self.service.routing.known.lock().is_none() => Err(failure),
            _ => Ok(self.service.known_catalogue()),
        }
    }

    /// Asks again, unless that was done a moment ago.
    pub(crate) async fn question_route(self) -> Result<()> {
        let routing = &self.service.routing;
        self.service.recall_route();
        let was_known = routing.known.lock().is_some();
        let mut questioned_at = routing.questioned_at.lock().await;
        let is_known = routing.known.lock().is_some();
        if is_known != was_known || questioned_at.is_some_and(|at| at.elapsed() < SHORTEST_INTERVAL)
        {
            return Ok(());
        }
        // Boxed, or every call would hold room for this rare and large future.
        let asked = Box::pin(self.ask_route()).await;
        *questioned_at = is_known.then(Instant::now);
        asked
    }

    /// Asks now. An outage, or an install that is not linked, leaves what was known.
    pub(crate) async fn ask_route(self) -> Result<()> {
        let Service { settings, routing, .. } = self.service;
        let tools = match settings.engine_route {
            Some(Route::Bridge) => return Ok(()),
            forced => match self.fetch_catalogue().await {
                Ok(catalogue) => Some(catalogue),
                Err(failure) if !failure.is_absence() => return Err(failure),
                Err(_) if forced.is_none() => None,
                Err(failure) => {
                    let cause = format!("The service has no MCP endpoint. {}", failure.cause);
                    return Err(Failure::new(Kind::Unsupported, cause)
                        .advise("Unset ZEROMIND_ENGINE_ROUTE."));
                }
            },
        };
        // An unchanged catalogue keeps its identity, so that clients hear of no change.
        let known = self.service.known_catalogue();
        let tools = if Json::of(&known).text() == Json::of(&tools).text() {
            known
        } else {
            tools.map(Arc::new)
        };
        let finding =
            Finding { version: FORMAT_VERSION, asked_at: chrono::Utc::now().timestamp(), tools };
        *routing.known.lock() = Some(finding.clone());
        routing.is_expired.store(false, Ordering::Relaxed);
        // The next process may start as soon as this call has answered.
        disk::queue_json(self.service.route_file(), finding);
        disk::flush().await;
        Ok(())
    }
}
