//! A world that calls go to, followed from tab to tab.

use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;

use super::channel::tab_closed;
use super::connection::{Command, Delivery};
use super::search::TabSearch;
use super::tabs::Liveness;
use super::{Engine, TabId};
use crate::base::{Failure, Json, Kind, Result, Route, fail};
use crate::service::World;

/// How long a call waits for a redial or a reloading tab.
const OUTAGE_TIMEOUT: Duration = Duration::from_secs(8);
/// A call that was on its way as its tab closed is refused within this time, and can be sent again.
const REFUSAL_TIMEOUT: Duration = Duration::from_millis(500);
const MAX_ATTEMPTS: usize = 4;

#[derive(Clone)]
pub(crate) struct Request<'a> {
    pub method: &'a str,
    params: Bytes,
    repeatable: bool,
    urgent: bool,
}

impl<'a> Request<'a> {
    pub fn new(method: &'a str, params: &impl Serialize) -> Self {
        Self::encoded(method, Json::of(params).into_text().into())
    }

    /// `params` is a JSON object already.
    pub fn encoded(method: &'a str, params: Bytes) -> Self {
        Self { method, params, repeatable: false, urgent: true }
    }

    pub fn execute(code: &str) -> Self {
        Self::new("execute", &json!({ "code": code }))
    }

    /// Only a call that changes nothing may be sent again when its answer is lost.
    pub fn repeatable(self, repeatable: bool) -> Self {
        Self { repeatable, ..self }
    }

    pub fn in_background(self) -> Self {
        Self { urgent: false, ..self }
    }
}

pub(crate) struct Answer {
    pub reply: Json,
    pub tab: TabId,
}

pub(crate) struct AttachedWorld {
    engine: Engine,
    pub world: World,
    tab: Mutex<TabId>,
    /// The tab in which the agent believes its runtime state to be.
    reported_tab: Mutex<TabId>,
}

impl AttachedWorld {
    pub async fn find(
        engine: &Engine,
        world: World,
        preferred: Option<&TabId>,
        timeout: Duration,
    ) -> Result<Self> {
        let search = TabSearch { world: &world.guid, preferred, timeout, urgent: true };
        let tab = engine.find_tab(search).await?;
        let reported_tab = Mutex::new(tab.clone());
        Ok(Self { engine: engine.clone(), world, tab: Mutex::new(tab), reported_tab })
    }

    pub fn route(&self) -> Option<Route> {
        self.engine.route()
    }

    pub fn tab(&self) -> TabId {
        self.tab.lock().clone()
    }

    /// True once after each move to another tab.
    pub fn take_reset(&self) -> bool {
        let tab = self.tab();
        std::mem::replace(&mut *self.reported_tab.lock(), tab.clone()) != tab
    }

    /// Returns once `tab` is known to have closed.
    pub async fn left(&self, tab: &TabId) {
        let mut state = self.engine.state.clone();
        state.wait_for(|state| state.tabs.of(&self.world.guid).all(|it| it.id != *tab)).await.ok();
    }

    pub async fn call(&self, request: Request<'_>) -> Result<Answer> {
        self.check_size(request.params.len())?;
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
                    let reply = outcome?;
                    let fits = self.check_limit("The call ran, and its reply", reply.text().len());
                    let remedy = "Ask for less at a time, or raise ZEROMIND_MAX_MESSAGE_BYTES.";
                    return fits.map(|()| Answer { reply, tab }).map_err(|it| it.advise(remedy));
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
            () = abandoned => Err(tab_closed()),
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

    async fn live_tab(&self, urgent: bool) -> Result<TabId> {
        let timeout = OUTAGE_TIMEOUT.min(self.engine.service.settings.tool_timeout / 2);
        let search =
            TabSearch { world: &self.world.guid, preferred: Some(&self.tab()), timeout, urgent };
        let tab = self.engine.find_tab(search).await?;
        self.tab.lock().clone_from(&tab);
        Ok(tab)
    }
}
