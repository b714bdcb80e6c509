//! Engine calls through the service's MCP endpoint.
//!
//! There a conversation has one pinned engine, and a call names none. The service may drop the pin,
//! and then gives a call to any free engine. So each call goes with a check of where the pin is.

mod check;
mod claim;
mod history;
mod link;
mod lock_files;
mod moves;
mod sessions;

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};
use zeromind_common::OrLog;

use self::check::FailedCheck;
use self::claim::{CallGuard, Claim};
use self::history::{History, Sighting};
use super::link::{EngineSearch, no_tab};
use crate::base::{Destination, Failure, Kind, Project, Ran, Result};
use crate::service::{Api, Conversation, Service, ToolResult};

pub(super) use self::link::HostedLink;
pub(crate) use self::sessions::OpenEngine;

const SEARCH_INTERVAL: Duration = Duration::from_millis(500);

/// One client's conversation with the service, and its engine.
pub(crate) struct Pin {
    service: Arc<Service>,
    claim: Claim,
    checking: tokio::sync::Mutex<FailedCheck>,
    history: Mutex<History>,
    users: AtomicUsize,
}

/// The engine is freed when the last of these is dropped.
struct PinUser(Arc<Pin>);

impl Pin {
    pub(super) fn new(service: &Arc<Service>, shell_in: Option<Arc<Project>>) -> Arc<Self> {
        let (checking, history, users) = Default::default();
        let (service, claim) = (service.clone(), Claim::new(service.clone(), shell_in));
        Arc::new(Self { service, claim, checking, history, users })
    }

    pub fn conversation(&self) -> &Conversation {
        &self.claim.conversation
    }

    fn add_user(self: &Arc<Self>) -> PinUser {
        self.users.fetch_add(1, Ordering::Relaxed);
        PinUser(self.clone())
    }

    /// For a call after which the service may pin an engine by itself.
    pub fn expect_engine(&self) {
        self.claim.note_that_it_may_hold_an_engine();
        self.history.lock().expect_engine(Instant::now());
    }

    /// What the check after a burst has found, if no caller has been told yet.
    pub fn take_untold_strays(&self) -> Option<Failure> {
        Some(self.history.lock().take_untold_strays()?.into_failure("The last writes"))
    }

    /// What a call would reach with no connect: the pinned engine, or else the only free one.
    pub(super) async fn obvious_engine(&self) -> Result<Option<OpenEngine>> {
        let mut checker = self.checker(self.conversation()).await;
        let sighting = checker.ask(None, None).await?;
        let engines = checker.free_abandoned(sighting, None).await?.engines;
        Ok(engines.pinned().or(engines.only_free()).cloned())
    }

    pub(super) async fn release(&self) -> Result<ToolResult> {
        let _rebinding = self.claim.begin_rebind(false).await;
        self.history.lock().doubt();
        self.claim.release().await
    }

    /// For a client that has gone. It waits for none of that client's calls.
    pub fn close(self: &Arc<Self>) {
        let pin = self.clone();
        self.in_background(async move {
            let released =
                if pin.claim.must_release() { pin.claim.release().await.map(drop) } else { Ok(()) };
            Api { conversation: pin.conversation(), ..pin.service.api("exit") }.end_session().await;
            released
        });
    }

    fn in_background(&self, release: impl Future<Output = Result<()>> + Send + 'static) {
        if tokio::runtime::Handle::try_current().is_ok() {
            let logged = async {
                release.await.map_err(|failure| failure.kind.code()).or_log("free the engine")
            };
            self.service.background.spawn(logged);
        }
    }

    fn lists_engines(&self) -> bool {
        self.service.known_tool("session.list").is_some()
    }

    /// Waits until the pin is on an engine at `wanted`, as a check at most `max_age` old shows.
    async fn hold(
        &self,
        wanted: &Destination,
        search: EngineSearch<'_>,
        max_age: Duration,
    ) -> Result<(CallGuard, Sighting)> {
        let give_up = Instant::now() + search.timeout;
        loop {
            let failure = match self.try_to_hold(wanted, search, max_age).await {
                Ok(Some(held)) => return Ok(held),
                Ok(None) => self.no_tab(wanted),
                Err(failure) => failure,
            };
            let is_final = search.asked.is_some() && failure.is(Kind::EngineClaimed);
            if is_final || !failure.may_retry(true) || Instant::now() >= give_up {
                // Whatever became of the check, the call that needs it has not been sent.
                return Err(failure.having_run(Ran::No));
            }
            sleep_until(give_up.min(Instant::now() + SEARCH_INTERVAL)).await;
        }
    }

    fn no_tab(&self, wanted: &Destination) -> Failure {
        let (failure, history) = (no_tab(&self.service.settings, wanted), self.history.lock());
        let engines = history.latest_in(self.conversation().id()).map(|latest| &latest.engines.all);
        let places = engines.into_iter().flatten().map(|engine| &engine.destination);
        let branches: BTreeSet<_> = places
            .filter(|open| open.guid == wanted.guid)
            .map(Destination::branch_or_main)
            .collect();
        if branches.is_empty() {
            return failure;
        }
        failure.advise(format!(
            "Its tabs have these branches open: {branches:?}. Name one with `branch` in world_connect, or with --branch."
        ))
    }

    async fn try_to_hold(
        &self,
        wanted: &Destination,
        search: EngineSearch<'_>,
        max_age: Duration,
    ) -> Result<Option<(CallGuard, Sighting)>> {
        let Some(guard) = self.claim.guard_call(wanted).await else {
            return Box::pin(self.rebind(wanted, search)).await;
        };
        let confirmed = self.confirm(&guard.conversation, wanted, search, max_age).await;
        if !matches!(confirmed, Ok(Some(_))) {
            Box::pin(async {
                self.checker(&guard.conversation).await.release_stray_pin(wanted).await
            })
            .await;
        }
        Ok(confirmed?.map(|sighting| (guard, sighting)))
    }

    /// Moves the pin from another destination. If `wanted` has no engine, the calls to that other
    /// one are not held up.
    async fn rebind(
        &self,
        wanted: &Destination,
        search: EngineSearch<'_>,
    ) -> Result<Option<(CallGuard, Sighting)>> {
        let conversation = self.conversation();
        if self.lists_engines()
            && self.check_now(conversation, wanted).await?.engines.at(Some(wanted)).is_empty()
        {
            return Ok(None);
        }
        let rebinding = self.claim.begin_rebind(search.is_poll).await;
        let found = self.confirm(conversation, wanted, search, Duration::ZERO).await;
        let engine = found.as_ref().ok().and_then(|found| found.as_ref()?.engines.pinned());
        // A connect that was refused leaves the pin where it was.
        let destination =
            engine.map(|engine| engine.destination.clone()).or(rebinding.origin.clone());
        let guard = rebinding.finish(destination).await;
        Ok(guard.zip(found?))
    }
}

impl Drop for PinUser {
    fn drop(&mut self) {
        let pin = self.0.clone();
        if pin.users.fetch_sub(1, Ordering::Relaxed) == 1 && pin.claim.must_release() {
            self.0.in_background(async move {
                let is_unused = pin.users.load(Ordering::Relaxed) == 0 && pin.claim.must_release();
                if is_unused { pin.release().await.map(drop) } else { Ok(()) }
            });
        }
    }
}
