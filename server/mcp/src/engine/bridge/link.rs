//! Calls to one world over the bridge. Each names its tab, so none can reach another world.

use std::time::Duration;

use futures_util::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;

use super::Bridge;
use super::channel::is_headless;
use super::connection::{Command, Delivery};
use super::tabs::Liveness;
use crate::base::{Destination, Failure, Kind, Result, Route, excerpt, fail, failure};
use crate::engine::link::{Capabilities, EngineLink, EngineSearch, outage_timeout, tab_closed};
use crate::engine::{Answer, Request, TabId};
use crate::service::WorldList;

/// A call that was on its way as its tab closed is refused within this time, and can be sent again.
const REFUSAL_TIMEOUT: Duration = Duration::from_millis(500);
const MAX_ATTEMPTS: usize = 4;

const OF_HEADLESS_ENGINE: Capabilities = Capabilities {
    has_sync_methods: true,
    has_undo_steps: true,
    shows_running_logs: true,
    reset_notice: "The engine was restarted: files are intact, but globals and tasks are gone. instance_health says why.",
    ..Capabilities::OF_BROWSER_TAB
};

pub(in crate::engine) struct BridgeLink {
    bridge: Bridge,
    world: String,
    tab: Mutex<TabId>,
}

impl BridgeLink {
    pub async fn open(
        bridge: &Bridge,
        wanted: &Destination,
        search: EngineSearch<'_>,
    ) -> Result<Self> {
        if let Some(branch) = wanted.side_branch() {
            let branch = excerpt(branch, 80);
            fail!(
                Unsupported,
                "This service has no branches, so {branch:?} cannot be reached.",
                "Leave the branch out, or name main."
            );
        }
        let tab = Mutex::new(bridge.find_tab(&wanted.guid, search).await?);
        Ok(Self { bridge: bridge.clone(), world: wanted.guid.clone(), tab })
    }

    async fn send(&self, request: &Request<'_>) -> Result<Answer> {
        let mut refusal: Option<(TabId, Failure)> = None;
        let mut attempt = 0;
        loop {
            attempt += 1;
            let tab = self.live_tab(request.is_poll).await?;
            if let Some((_, failure)) = refusal.take().filter(|(refuser, _)| *refuser == tab) {
                // The tab is there, so the refusal was the engine's own answer.
                return Err(failure);
            }
            let failure = match self.deliver(&tab, request).await {
                Delivery::Answered(Ok(reply)) => return Ok(Answer { reply, blocks: None, tab }),
                Delivery::Answered(Err(failure)) if failure.is(Kind::Forbidden) => {
                    self.doubt(&tab).await;
                    refusal = Some((tab, failure));
                    not_sent()
                }
                Delivery::Answered(Err(failure)) => failure,
                Delivery::NotSent => not_sent(),
                // The bridge takes the socket of an unlinked install, and closes it with every call unread.
                Delivery::Interrupted(failure) if failure.is(Kind::NotLinked) => failure,
                Delivery::Interrupted(failure) if !request.is_repeatable() => {
                    Failure::outcome_unknown(failure)
                }
                // The message that was too large may have been another call's, but not twice.
                Delivery::Interrupted(failure) if failure.is(Kind::TooLarge) && attempt == 1 => {
                    continue;
                }
                Delivery::Interrupted(failure) => failure,
            };
            if attempt == MAX_ATTEMPTS || !failure.may_retry(request.is_repeatable()) {
                return Err(failure);
            }
        }
    }

    /// Has the next search prove that the tab is still there.
    async fn doubt(&self, tab: &TabId) {
        let mut state = self.bridge.state.clone();
        state.mark_unchanged();
        self.bridge.command(Command::Mark(tab.clone(), Liveness::Doubtful));
        state.changed().await.ok();
    }

    async fn deliver(&self, tab: &TabId, request: &Request<'_>) -> Delivery {
        let abandoned = async {
            self.closing_of(tab).await;
            tokio::time::sleep(REFUSAL_TIMEOUT).await;
        };
        tokio::select! {
            biased;
            delivery = self.bridge.deliver(tab.clone(), request.method, request.params.clone()) => delivery,
            () = abandoned, if !is_headless(tab) => Delivery::Answered(Err(tab_closed())),
        }
    }

    async fn live_tab(&self, is_poll: bool) -> Result<TabId> {
        let (service, last) = (&self.bridge.service, self.tab());
        if is_headless(&last) && self.bridge.state.borrow().tabs.of(&self.world).next().is_none() {
            // The local stack notices a world that another process has restored when it lists it.
            let listed = Box::pin(service.api("world.list").worlds(WorldList::Live)).await;
            if listed.is_ok_and(|list| list.worlds.iter().all(|world| world.guid != self.world)) {
                fail!(
                    WorldNotFound,
                    "You have no world with the attached one's guid any more.",
                    "If it was deleted, world_restore brings it back."
                );
            }
        }
        let timeout = outage_timeout(&service.settings);
        let search = EngineSearch { preferred: Some(&last), timeout, is_poll, asked: None };
        let tab = self.bridge.find_tab(&self.world, search).await?;
        self.tab.lock().clone_from(&tab);
        Ok(tab)
    }
}

impl EngineLink for BridgeLink {
    fn route(&self) -> Route {
        Route::Bridge
    }

    fn capabilities(&self) -> &'static Capabilities {
        if is_headless(&self.tab.lock()) {
            &OF_HEADLESS_ENGINE
        } else {
            &Capabilities::OF_BROWSER_TAB
        }
    }

    fn tab(&self) -> TabId {
        self.tab.lock().clone()
    }

    fn call<'a>(&'a self, request: &'a Request<'a>) -> BoxFuture<'a, Result<Answer>> {
        self.send(request).boxed()
    }

    fn closing_of<'a>(&'a self, tab: &'a TabId) -> BoxFuture<'a, ()> {
        let mut state = self.bridge.state.clone();
        Box::pin(async move {
            state
                .wait_for(|state| state.tabs.of(&self.world).all(|open| open.id != *tab))
                .await
                .ok();
        })
    }
}

fn not_sent() -> Failure {
    failure!(Unreachable, "The connection keeps dropping, and the call did not run.", "Try again.")
}
