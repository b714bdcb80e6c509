//! Engine calls through the service's MCP endpoint.
//!
//! There a conversation has one pinned engine, and a call names none. The service may drop the pin,
//! and then gives a call to any free engine. So before a call we make sure where the pin is.

mod call;
mod claim;
mod notes;
mod sessions;
mod sighting;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};
use zeromind_common::OrLog;

use self::claim::{Claim, Seat};
use self::sessions::OpenEngines;
use self::sighting::Sighting;
use super::{TabId, tabs::no_tab};
use crate::base::{Kind, Result, Retry};
use crate::service::{Conversation, Service, ToolResult};

pub(crate) use self::sessions::{AskedConnect, Place};

const LOOK_INTERVAL: Duration = Duration::from_millis(500);

/// One client's conversation with the service, and its engine.
pub(crate) struct Pin {
    service: Arc<Service>,
    claim: Claim,
    sighting: tokio::sync::Mutex<Option<Sighting>>,
    answered_at: Mutex<Option<Instant>>,
    is_doubted: AtomicBool,
    /// An engine that the agent launched attaches itself, at a time that we are not told.
    expects_engine: AtomicBool,
    users: AtomicUsize,
}

#[derive(Clone, Copy)]
pub(crate) struct PinSearch<'a> {
    pub place: &'a Place,
    /// The tab that holds the caller's runtime state.
    pub preferred: Option<&'a TabId>,
    pub timeout: Duration,
    pub urgent: bool,
    pub asked: Option<&'a AskedConnect>,
}

/// The engine is freed when the last of these is dropped.
pub(crate) struct PinUser {
    pub(super) pin: Arc<Pin>,
}

impl Pin {
    pub fn new(service: &Arc<Service>, is_shell: bool) -> Arc<Self> {
        let (sighting, answered_at, is_doubted, expects_engine, users) = Default::default();
        let (service, claim) = (service.clone(), Claim::new(service.clone(), is_shell));
        Arc::new(Self { service, claim, sighting, answered_at, is_doubted, expects_engine, users })
    }

    pub fn conversation(&self) -> &Conversation {
        &self.claim.conversation
    }

    pub(super) fn add_user(self: &Arc<Self>) -> PinUser {
        self.users.fetch_add(1, Ordering::Relaxed);
        PinUser { pin: self.clone() }
    }

    /// For a call after which the service may pin an engine by itself.
    pub fn expect_engine(&self) {
        self.claim.note_that_it_may_hold_an_engine();
        self.expects_engine.store(true, Ordering::Relaxed);
        self.doubt();
    }

    /// Runs a tool of the service's that moves the pin, with no other call in flight.
    pub async fn move_by<T>(&self, tool: impl Future<Output = T>) -> T {
        let _move = self.claim.begin_move(true).await;
        self.claim.free_abandoned(None).await;
        self.doubt();
        tool.await
    }

    /// What a call would reach with no connect: the pinned engine, or else the only free one.
    pub async fn obvious_engine(&self) -> Result<Option<(TabId, Place)>> {
        if !self.lists_engines() {
            return Ok(None);
        }
        let engines = self.engines(self.conversation(), None).await?;
        let free: Vec<_> = engines.sessions.iter().filter(|it| it.is_free()).collect();
        let only = free.first().copied().filter(|_| free.len() == 1);
        Ok(engines.pinned().or(only).map(|it| (it.session_id.clone(), it.place())))
    }

    pub async fn release(&self) -> Result<ToolResult> {
        let _move = self.claim.begin_move(true).await;
        self.doubt();
        self.claim.release().await
    }

    /// For a client that has gone. It waits for none of that client's calls.
    pub fn release_at_exit(self: &Arc<Self>) {
        let pin = self.clone();
        self.in_background(async move { pin.claim.release().await.map(drop) });
    }

    fn in_background(&self, release: impl Future<Output = Result<()>> + Send + 'static) {
        if self.claim.ends_with_an_engine() && tokio::runtime::Handle::try_current().is_ok() {
            let logged =
                async { release.await.map_err(|it| it.kind.code()).or_log("free the engine") };
            self.service.background.spawn(logged);
        }
    }

    fn lists_engines(&self) -> bool {
        self.service.known_tool("session.list").is_some()
    }

    fn doubt(&self) {
        self.is_doubted.store(true, Ordering::Relaxed);
    }

    pub async fn find_engine(&self, search: PinSearch<'_>) -> Result<(TabId, Place)> {
        self.doubt();
        self.hold(search).await.map(|(_, sighting)| (sighting.tab, sighting.place))
    }

    /// Waits until the pin is on an engine of the place. A look that is under way is not cut short.
    async fn hold(&self, search: PinSearch<'_>) -> Result<(Seat<'_>, Sighting)> {
        let give_up = Instant::now() + search.timeout;
        loop {
            let failure = match self.try_to_hold(search).await {
                Ok(Some(held)) => return Ok(held),
                Ok(None) => no_tab(&self.service.settings, &search.place.world),
                Err(failure) => failure,
            };
            let is_final = search.asked.is_some() && failure.is(Kind::EngineClaimed);
            if is_final || failure.retry() != Retry::Later || Instant::now() >= give_up {
                return Err(failure);
            }
            sleep_until(give_up.min(Instant::now() + LOOK_INTERVAL)).await;
        }
    }

    async fn try_to_hold(&self, search: PinSearch<'_>) -> Result<Option<(Seat<'_>, Sighting)>> {
        let mut seat = self.claim.seat(search.place).await;
        if seat.is_none() && self.move_to(search).await? {
            seat = self.claim.seat(search.place).await;
        }
        let Some(seat) = seat else { return Ok(None) };
        Ok(self.confirm(&seat.conversation, search).await?.map(|sighting| (seat, sighting)))
    }

    /// False if the place has no engine. The calls to another world are then not held up.
    async fn move_to(&self, search: PinSearch<'_>) -> Result<bool> {
        if self.lists_engines()
            && OpenEngines::list(self.claim.api(self.conversation()))
                .await?
                .at(search.place)
                .is_empty()
        {
            return Ok(false);
        }
        let moving = self.claim.begin_move(search.urgent).await;
        self.doubt();
        let found = self.confirm(&self.claim.conversation, search).await;
        // A connect that was refused leaves the pin where it was.
        let place = found
            .as_ref()
            .ok()
            .and_then(|it| Some(it.as_ref()?.place.clone()))
            .or(moving.origin.clone());
        moving.finish(place);
        Ok(found?.is_some())
    }
}

impl Drop for PinUser {
    fn drop(&mut self) {
        let pin = self.pin.clone();
        if pin.users.fetch_sub(1, Ordering::Relaxed) == 1 {
            self.pin.in_background(async move {
                let is_unused =
                    pin.users.load(Ordering::Relaxed) == 0 && pin.claim.ends_with_an_engine();
                if is_unused { pin.release().await.map(drop) } else { Ok(()) }
            });
        }
    }
}
