//! One call of a tool, and what it acts on.

use std::{
    collections::BTreeSet,
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use parking_lot::Mutex;

use crate::base::{Failure, Kind, Project, Result, Settings, disk};
use crate::engine::{AttachedWorld, Engine};
use crate::service::{Api, Service};
use crate::watch::{Caller, Watchers};

/// Zed and Roo Code give up on a call after a minute, whatever progress it reports.
const IMPATIENT_HARNESSES: [&str; 4] = ["zed", "roo", "roo-code", "zoo-code"];
const IMPATIENT_TIMEOUT: Duration = Duration::from_secs(50);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    Reads,
    /// Changes something, and loses nothing.
    Adds,
    /// May overwrite or delete.
    Destroys,
}

/// One client's attached world and watchers, over the connections that all clients share.
pub(crate) struct Workspace {
    pub service: Arc<Service>,
    pub engine: Engine,
    pub watchers: Arc<Watchers>,
    pub greeted: AtomicBool,
    /// Whether the world that it attaches becomes the current folder's.
    pub speaks_for_folder: bool,
    pub attached: Mutex<Option<Arc<AttachedWorld>>>,
    /// The guid of each world that it has ever attached.
    pub visited: Mutex<BTreeSet<String>>,
}

impl Workspace {
    pub fn target(&self) -> Result<Arc<AttachedWorld>> {
        let remedy = "Call world_connect first; world_list shows the choices.";
        let none = || Failure::new(Kind::NotConnected, "No world is attached.").advise(remedy);
        self.attached.lock().clone().ok_or_else(none)
    }

    pub async fn attach(&self, target: Option<AttachedWorld>) {
        let world = target.as_ref().map(|it| it.world.reference());
        self.visited.lock().extend(world.as_ref().map(|it| it.guid.clone()));
        *self.attached.lock() = target.map(Arc::new);
        if self.speaks_for_folder {
            let settings = self.service.settings.clone();
            disk::run(move || Project::current(&settings).remember_world(world)).await;
        }
    }

    /// Lets go of a deleted world. The folder may remember it though this client never attached it.
    pub async fn forget_world(&self, guid: String) {
        self.attached.lock().take_if(|target| target.world.guid == guid);
        let settings = self.service.settings.clone();
        disk::run(move || Project::current(&settings).forget_world(&guid)).await;
    }
}

/// `State` is what the tools of one set share between calls.
pub(crate) struct Call<State = ()> {
    pub workspace: Arc<Workspace>,
    pub caller: Arc<dyn Caller>,
    pub tool: &'static str,
    pub effect: Effect,
    pub harness: String,
    pub state: State,
}

impl<State> Call<State> {
    pub fn settings(&self) -> &Settings {
        &self.workspace.service.settings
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
            self.workspace.engine.start_listening().await;
        }
    }

    pub fn api(&self) -> Api<'_> {
        Api { service: &self.workspace.service, tool: self.tool, harness: &self.harness }
    }
}
