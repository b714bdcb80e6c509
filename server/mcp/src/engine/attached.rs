//! A world that calls go to, followed from tab to tab.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;

use super::channel::{is_headless, tab_closed};
use super::connection::{Command, Delivery};
use super::hosted::{Pin, PinSearch, PinUser, Place};
use super::request::{Answer, Request};
use super::search::TabSearch;
use super::tabs::Liveness;
use super::{Engine, TabId};
use crate::base::project::WorldRef;
use crate::base::{Failure, Kind, Result, Route, fail};
use crate::service::World;

/// How long a call waits for a redial or a reloading tab.
const OUTAGE_TIMEOUT: Duration = Duration::from_secs(8);
/// A call that was on its way as its tab closed is refused within this time, and can be sent again.
const REFUSAL_TIMEOUT: Duration = Duration::from_millis(500);
const MAX_ATTEMPTS: usize = 4;

pub(crate) struct AttachedWorld {
    engine: Engine,
    user: PinUser,
    pub world: World,
    pub place: Place,
    tab: Mutex<TabId>,
    /// The tab in which the agent believes its runtime state to be.
    reported_tab: Mutex<TabId>,
}

impl AttachedWorld {
    /// Waits for a tab of the world, on the route that the service takes.
    pub async fn find(
        engine: &Engine,
        pin: &Arc<Pin>,
        world: World,
        search: PinSearch<'_>,
    ) -> Result<Self> {
        let user = pin.add_user();
        let (tab, place) = match engine.service.known_route() {
            Route::Mcp => Box::pin(pin.find_engine(search)).await?,
            Route::Bridge => {
                let PinSearch { preferred, timeout, urgent, .. } = search;
                let search_tabs = TabSearch { world: &world.guid, preferred, timeout, urgent };
                (engine.find_tab(search_tabs).await?, search.place.clone())
            }
        };
        let (tab, reported_tab) = (Mutex::new(tab.clone()), Mutex::new(tab));
        Ok(Self { engine: engine.clone(), user, world, place, tab, reported_tab })
    }

    /// The same attachment, to a world that has a new name.
    pub fn renamed(&self, name: &str) -> Self {
        Self {
            engine: self.engine.clone(),
            user: self.user.pin.add_user(),
            world: World { name: Some(name.into()), ..self.world.clone() },
            place: self.place.clone(),
            tab: Mutex::new(self.tab()),
            reported_tab: Mutex::new(self.reported_tab.lock().clone()),
        }
    }

    pub fn reference(&self) -> WorldRef {
        let World { guid, name, .. } = &self.world;
        WorldRef { guid: guid.clone(), name: name.clone(), branch: self.place.branch.clone() }
    }

    pub fn route(&self) -> Route {
        self.engine.service.known_route()
    }

    pub fn tab(&self) -> TabId {
        self.tab.lock().clone()
    }

    /// True once after each move to another tab.
    pub fn take_reset(&self) -> bool {
        let tab = self.tab();
        std::mem::replace(&mut *self.reported_tab.lock(), tab.clone()) != tab
    }

    /// Returns once the bridge has said that `tab` closed. The hosted route tells only when it is asked.
    pub async fn left(&self, tab: &TabId) {
        if self.route() == Route::Mcp {
            return std::future::pending().await;
        }
        let mut state = self.engine.state.clone();
        state.wait_for(|state| state.tabs.of(&self.world.guid).all(|it| it.id != *tab)).await.ok();
    }

    pub async fn call(&self, request: Request<'_>) -> Result<Answer> {
        self.check_size(request.params.len())?;
        let answer = match self.route() {
            // Boxed, or every watcher would hold room for this large future between its polls.
            Route::Mcp => {
                Box::pin(self.user.pin.call(&self.place, &self.tab, &request, self.patience()))
                    .await?
            }
            Route::Bridge => self.call_over_bridge(request).await?,
        };
        let fits = self.check_limit("The call ran, and its reply", answer.reply.text().len());
        let remedy = "Ask for less at a time, or raise ZEROMIND_MAX_MESSAGE_BYTES.";
        fits.map(|()| answer).map_err(|it| it.advise(remedy))
    }

    async fn call_over_bridge(&self, request: Request<'_>) -> Result<Answer> {
        let mut refusal: Option<(TabId, Failure)> = None;
        for attempt in 1..=MAX_ATTEMPTS {
            let tab = self.live_tab(request.urgent).await?;
            if let Some((_, failure)) = refusal.take().filter(|(refuser, _)| *refuser == tab) {
                // The tab is there, so the refusal was the engine's own answer.
                return Err(failure);
            }
            match self.deliver(&tab, &request).await? {
                Delivery::Answered(Err(failure)) if failure.is(Kind::Forbidden) => {
                    let mut state = self.engine.state.clone();
                    state.mark_unchanged();
                    self.engine.command(Command::Mark(tab.clone(), Liveness::Doubtful));
                    state.changed().await.ok();
                    refusal = Some((tab, failure));
                }
                // The local stack says this of a call whose tab closed.
                Delivery::Answered(Err(failure))
                    if failure.is(Kind::OutcomeUnknown)
                        && request.repeatable
                        && attempt < MAX_ATTEMPTS => {}
                Delivery::Answered(outcome) => {
                    return Ok(Answer { reply: outcome?, blocks: None, tab });
                }
                Delivery::NotSent => {}
                Delivery::Interrupted(failure) if failure.is(Kind::NotLinked) => {
                    return Err(failure);
                }
                Delivery::Interrupted(failure) if request.repeatable => {
                    // The message that was too large may have been another call's, but not twice.
                    if attempt == MAX_ATTEMPTS || (failure.is(Kind::TooLarge) && attempt > 1) {
                        return Err(failure);
                    }
                }
                Delivery::Interrupted(failure) => return Err(Failure::outcome_unknown(failure)),
            }
        }
        fail!(Unreachable, "The connection keeps dropping, and the call did not run.", "Try again.")
    }

    async fn deliver(&self, tab: &TabId, request: &Request<'_>) -> Result<Delivery> {
        let abandoned = async {
            self.left(tab).await;
            tokio::time::sleep(REFUSAL_TIMEOUT).await;
        };
        tokio::select! {
            biased;
            delivery = self.engine.deliver(tab.clone(), request.method, request.params.clone()) => Ok(delivery),
            () = abandoned, if !is_headless(tab) => Err(tab_closed()),
        }
    }

    pub fn check_size(&self, bytes: usize) -> Result<()> {
        let remedy =
            "Send less at a time, or raise ZEROMIND_MAX_MESSAGE_BYTES if the service takes more.";
        self.check_limit("The call", bytes).map_err(|failure| failure.advise(remedy))
    }

    fn check_limit(&self, what: &str, bytes: usize) -> Result<()> {
        let limit = self.engine.service.settings.max_message_bytes;
        if bytes > limit {
            fail!(TooLarge, "{what} is {bytes} bytes, over the limit of {limit}.");
        }
        Ok(())
    }

    fn patience(&self) -> Duration {
        OUTAGE_TIMEOUT.min(self.engine.service.settings.tool_timeout / 2)
    }

    async fn live_tab(&self, urgent: bool) -> Result<TabId> {
        let timeout = self.patience();
        let search =
            TabSearch { world: &self.world.guid, preferred: Some(&self.tab()), timeout, urgent };
        let tab = self.engine.find_tab(search).await?;
        self.tab.lock().clone_from(&tab);
        Ok(tab)
    }
}
