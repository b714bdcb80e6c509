//! One call of a tool, and what it acts on.

use std::{
    borrow::Cow,
    collections::BTreeSet,
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use parking_lot::Mutex;

use crate::base::{Failure, Output, Project, Result, Route, Settings, disk, failure};
use crate::engine::{AttachedWorld, Engine, Pin, PinSearch, Place};
use crate::service::{Api, Service, World};
use crate::watch::{Caller, Watchers};

/// Zed and Roo Code give up on a call after a minute, whatever progress it reports.
const IMPATIENT_HARNESSES: [&str; 4] = ["zed", "roo", "roo-code", "zoo-code"];
const IMPATIENT_TIMEOUT: Duration = Duration::from_secs(50);
const LOADING_TIMEOUT: Duration = Duration::from_secs(30);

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
    pub pin: Arc<Pin>,
    pub watchers: Arc<Watchers>,
    pub greeted: AtomicBool,
    /// Whether the world that it attaches becomes the current folder's.
    pub speaks_for_folder: bool,
    /// Whether, with no world attached, the hosted route may choose an engine as the service would.
    pub lets_service_choose: bool,
    pub attached: Mutex<Option<Arc<AttachedWorld>>>,
    /// The guid of each world that it has ever attached.
    pub visited: Mutex<BTreeSet<String>>,
}

impl Workspace {
    pub fn target(&self) -> Result<Arc<AttachedWorld>> {
        self.attached.lock().clone().ok_or_else(Failure::not_connected)
    }

    /// The attached world or, on the hosted route, the one that a call would reach anyway.
    pub async fn target_or_obvious(&self) -> Result<Arc<AttachedWorld>> {
        if self.target().is_err()
            && self.lets_service_choose
            && self.service.known_route() == Route::Mcp
        {
            Box::pin(self.attach_pinned(None)).await?;
        }
        self.target()
    }

    /// An engine that has just been sent to `loading` gets some time to open it.
    pub async fn attach_pinned(&self, loading: Option<&str>) -> Result<()> {
        let (tab, mut place) = self.pin.obvious_engine().await?.unzip();
        if let Some(world) =
            loading.filter(|world| place.as_ref().is_none_or(|it| it.world != *world))
        {
            place = Some(Place { world: world.into(), branch: None });
        }
        let Some(place) = place else { return Ok(()) };
        let timeout = if loading.is_some() { LOADING_TIMEOUT } else { Duration::ZERO };
        let search = PinSearch {
            place: &place,
            preferred: tab.as_ref(),
            timeout,
            urgent: true,
            asked: None,
        };
        let world = World::from_guid(&place.world);
        self.attach(Some(AttachedWorld::find(&self.engine, &self.pin, world, search).await?)).await;
        Ok(())
    }

    pub async fn attach(&self, target: Option<AttachedWorld>) {
        let world = target.as_ref().map(|it| it.reference());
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
    pub tool: Cow<'static, str>,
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
        if self.caller.stays()
            && !self.settings().is_embedded()
            && self.workspace.service.known_route() == Route::Bridge
        {
            self.workspace.engine.start_listening().await;
        }
    }

    pub fn api(&self) -> Api<'_> {
        let Workspace { service, pin, .. } = &*self.workspace;
        Api { service, tool: &self.tool, harness: &self.harness, conversation: pin.conversation() }
    }

    pub fn with_state<Other>(self, state: Other) -> Call<Other> {
        let Self { workspace, caller, tool, effect, harness, .. } = self;
        Call { workspace, caller, tool, effect, harness, state }
    }

    pub async fn within(
        &self,
        deadline: Duration,
        work: impl Future<Output = Result<Output>>,
    ) -> Result<Output> {
        tokio::time::timeout(deadline, work).await.unwrap_or_else(|_| {
            let cause = format!("{} timed out after {} ms", self.tool, deadline.as_millis());
            Err(match self.effect {
                Effect::Reads => {
                    failure!(Timeout, "{cause}.", "Try again; auth_status shows the connection.")
                }
                _ => Failure::outcome_unknown(cause),
            })
        })
    }
}
