//! What a way to an engine offers, whether it is the bridge or the service's MCP endpoint.

use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rmcp::model::JsonObject;
use url::Url;

use super::request::{Answer, Request, TabId};
use crate::base::{Destination, Failure, Kind, Result, Route, Settings};
use crate::service::ToolResult;

/// How long a call waits for a redial or a reloading tab.
const OUTAGE_TIMEOUT: Duration = Duration::from_secs(8);

/// Carries calls to one destination, and follows it from tab to tab.
pub(super) trait EngineLink: Send + Sync {
    fn route(&self) -> Route;

    /// Of the tab in use.
    fn capabilities(&self) -> &'static Capabilities;

    /// The tab that took the last call.
    fn tab(&self) -> TabId;

    /// Waits briefly for a tab that is reloading. A write is sent again only if it did not run, and
    /// fails as `outcome_unknown` if it may have, or may have run at another destination.
    fn call<'a>(&'a self, request: &'a Request<'a>) -> BoxFuture<'a, Result<Answer>>;

    /// Returns once `tab` is known to have closed. On a link that is not told, it never returns.
    fn closing_of<'a>(&'a self, tab: &'a TabId) -> BoxFuture<'a, ()>;
}

pub(crate) struct Capabilities {
    /// `list_files`, `read_files` and `write_files`.
    pub has_sync_methods: bool,
    /// Whether writes that name the same `step` are undone together.
    pub has_undo_steps: bool,
    /// Whether Luau's `tasks` tells of a task. If not, only `wait` does, and fails if the task did.
    pub has_tasks_in_luau: bool,
    /// Whether `wait` gives what a running task has printed so far.
    pub shows_running_logs: bool,
    /// How many writes of an upload or a sync may be unanswered at a time.
    pub writes_at_once: usize,
    /// What the agent is told when its calls have moved to a new tab.
    pub reset_notice: &'static str,
}

impl Capabilities {
    pub(super) const OF_BROWSER_TAB: Self = Self {
        has_sync_methods: false,
        has_undo_steps: false,
        has_tasks_in_luau: true,
        shows_running_logs: false,
        writes_at_once: 64,
        reset_notice: "The tab was reloaded: files are intact, but runtime state was reset.",
    };
}

/// How to look for an engine.
#[derive(Clone, Copy, Default)]
pub(crate) struct EngineSearch<'a> {
    /// The tab that holds the caller's runtime state.
    pub preferred: Option<&'a TabId>,
    pub timeout: Duration,
    /// A watcher's poll lets the agent's calls go first, and does not hurry a redial.
    pub is_poll: bool,
    pub asked: Option<&'a AskedConnect>,
}

/// A `world_connect` of the agent's. Only that may take an engine from another conversation, if the
/// service lets it.
#[derive(Default)]
pub(crate) struct AskedConnect {
    /// What the service's tool is given besides the destination.
    pub arguments: JsonObject,
    /// What the service said, if it had to be asked.
    pub reply: Mutex<Option<ToolResult>>,
}

pub(super) fn outage_timeout(settings: &Settings) -> Duration {
    OUTAGE_TIMEOUT.min(settings.tool_timeout / 2)
}

pub(super) fn tab_closed() -> Failure {
    Failure::outcome_unknown("The tab closed or reloaded before it answered")
}

pub(super) fn no_tab(settings: &Settings, destination: &Destination) -> Failure {
    let cause = match &destination.branch {
        Some(branch) => format!("No tab has this world open on the branch {branch:?}."),
        None => "No tab has this world open.".into(),
    };
    let with_address = |url: Url| {
        Failure::new(Kind::NoActiveSession, cause)
            .advise(format!("Ask the user to open {url}, or to reload it if it is open. If that page refuses them, their account has no access to the world."))
            .with("url", url.as_str())
    };
    settings.world_page("edit", &destination.guid).map_or_else(|invalid| invalid, with_address)
}
