//! What one client has: its attached world and its watchers, over connections that all share.

use std::{
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use parking_lot::Mutex;
use rmcp::model::JsonObject;

use crate::{
    Failure, Output, Project, Record, Result, Settings, Tool, Wake,
    engine::{Engine, Target},
    inventory::Inventory,
    service::{Api, Service},
    watch::Watchers,
};

/// Zed and Roo Code give up on a call after a minute, whatever progress it reports.
const IMPATIENT_HARNESSES: [&str; 4] = ["zed", "roo", "roo-code", "zoo-code"];
const IMPATIENT_TIMEOUT: Duration = Duration::from_secs(50);
const BACKGROUND_EXIT_TIMEOUT: Duration = Duration::from_secs(1);

/// Whoever makes a call: an MCP client, or a person at the command line.
pub trait Caller: Send + Sync {
    /// The client's name for itself.
    fn name(&self) -> String;

    /// Whether it is still there after this call, to hear of a tab that opens.
    fn stays(&self) -> bool {
        false
    }

    fn progress(&self, _done: u64, _total: Option<u64>, _message: &str) {}

    fn wake(&self) -> Wake {
        Wake::Never
    }

    fn watcher_ended(&self, _record: &Record) {}
}

pub struct Session {
    pub(crate) service: Arc<Service>,
    pub(crate) engine: Engine,
    pub(crate) inventory: Arc<Inventory>,
    pub(crate) attached: Mutex<Option<Arc<Target>>>,
    pub(crate) watchers: Arc<Watchers>,
    pub(crate) greeted: AtomicBool,
    /// Only the process's own session speaks for the folder that it runs in.
    is_sibling: bool,
}

impl Session {
    /// Needs a tokio runtime. Touches neither the disk nor the network.
    pub fn new(settings: Settings) -> Arc<Self> {
        let inventory = Arc::new(Inventory::new(settings.selection.clone()));
        let service = Arc::new(Service::new(Arc::new(settings)));
        Self::over(Engine::start(service.clone()), service, inventory, false)
    }

    /// A session for another client.
    pub fn sibling(&self) -> Arc<Self> {
        Self::over(self.engine.clone(), self.service.clone(), self.inventory.clone(), true)
    }

    fn over(
        engine: Engine,
        service: Arc<Service>,
        inventory: Arc<Inventory>,
        is_sibling: bool,
    ) -> Arc<Self> {
        let watchers = Arc::new(Watchers::new(&service.settings));
        Arc::new(Self {
            service,
            engine,
            inventory,
            attached: Mutex::default(),
            watchers,
            greeted: AtomicBool::new(false),
            is_sibling,
        })
    }

    /// Returns, with the cause, once the service has been found out of reach.
    pub async fn first_outage(&self) -> String {
        self.service.first_outage.wait().await.clone()
    }

    pub(crate) fn attach(&self, target: Option<Target>) {
        if !self.is_sibling {
            Project::current(&self.service.settings)
                .remember_world(target.as_ref().map(|it| &it.world));
        }
        *self.attached.lock() = target.map(Arc::new);
    }

    /// Lets go of a deleted world. The folder may remember it though this session never attached it.
    pub(crate) fn forget_world(&self, guid: &str) {
        self.attached.lock().take_if(|target| target.world.guid == guid);
        Project::current(&self.service.settings).forget_world(guid);
    }

    pub fn settings(&self) -> &Settings {
        &self.service.settings
    }

    /// For a process that is about to exit. A report that is on its way gets a moment to arrive.
    pub async fn finish(&self) {
        crate::tidy(self.settings());
        self.service.background.close();
        let _ = tokio::time::timeout(BACKGROUND_EXIT_TIMEOUT, self.service.background.wait()).await;
    }

    /// False until the first call that needs the service has registered this installation.
    pub fn has_identity(&self) -> bool {
        self.service.identity.current().map_or(true, |identity| identity.is_some())
    }

    /// Dials the engine connection, and says why if it does not come up.
    pub async fn check_engine(&self) -> Result<()> {
        self.engine.check().await
    }

    pub fn tools(&self) -> Vec<Arc<Tool>> {
        self.inventory.offered()
    }

    pub fn tool(&self, name: &str) -> Result<Arc<Tool>> {
        self.inventory.find(name)
    }

    /// Dropping the future cancels the call.
    pub async fn call(
        self: &Arc<Self>,
        name: &str,
        arguments: JsonObject,
        caller: Arc<dyn Caller>,
    ) -> Result<Output> {
        let tool = self.tool(name)?;
        let harness =
            self.service.settings.harness.clone().unwrap_or_else(|| harness_label(&caller.name()));
        self.service.first_harness.get_or_init(|| harness.clone());
        let call = Call { session: self.clone(), tool, harness, caller };
        let result = call.tool.run(arguments, &call).await;
        self.service.send_kept_reports();
        result
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.watchers.cancel_all("The client disconnected.");
    }
}

/// One call of a tool.
pub(crate) struct Call {
    pub session: Arc<Session>,
    pub tool: Arc<Tool>,
    pub harness: String,
    pub caller: Arc<dyn Caller>,
}

impl Call {
    pub fn settings(&self) -> &Settings {
        &self.session.service.settings
    }

    /// How long a call may usually take.
    pub fn timeout(&self) -> Duration {
        let Settings { tool_timeout, tool_timeout_is_default, .. } = *self.settings();
        let is_impatient = IMPATIENT_HARNESSES.contains(&self.harness.as_str());
        if is_impatient && tool_timeout_is_default { IMPATIENT_TIMEOUT } else { tool_timeout }
    }

    /// A bridge may announce a tab only as it opens, so we listen before the agent has a world's address.
    pub async fn listen_for_tabs(&self) {
        if self.caller.stays() && !self.settings().is_embedded() {
            self.session.engine.start_listening().await;
        }
    }

    pub fn api(&self) -> Api<'_> {
        Api { service: &self.session.service, tool: self.tool.name(), harness: &self.harness }
    }

    pub fn target(&self) -> Result<Arc<Target>> {
        let message =
            "No world is attached. Call world_connect first; world_list shows the choices.";
        self.session.attached.lock().clone().ok_or_else(|| Failure::new("not_connected", message))
    }
}

/// `codex-mcp-client` becomes `codex`.
fn harness_label(client_name: &str) -> String {
    let name = client_name.to_lowercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<_> =
        words.filter(|word| !["", "mcp", "client"].contains(word)).take(4).collect();
    if words.is_empty() {
        "mcp-client".to_owned()
    } else {
        words.join("-").chars().take(64).collect()
    }
}
