//! Waits for the channel, and for a tab of a world that answers.

use std::{future::pending, time::Duration};

use futures_util::{FutureExt, future::select_all};
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};

use super::Bridge;
use super::channel::is_headless;
use super::connection::{Command, Delivery, Phase};
use super::tabs::{Liveness, Tab};
use crate::base::{Destination, Kind, Outlook, Ran, Result, failure};
use crate::engine::{EngineSearch, TabId, link::no_tab};

/// A tab is announced about this long before it takes calls.
const WARM_UP: Duration = Duration::from_millis(300);
/// How often a call that is waiting asks for another dial.
const REDIAL_INTERVAL: Duration = Duration::from_millis(500);
/// How long the tab in use may take to answer a probe before another is considered.
const HEAD_START: Duration = Duration::from_secs(2);
const PROBE: &str = r#"{"code":"return true"}"#;

impl Bridge {
    pub(super) async fn find_tab(&self, world: &str, search: EngineSearch<'_>) -> Result<TabId> {
        let started = Instant::now();
        if let Ok(found) = timeout(search.timeout, self.look(world, search, started)).await {
            return found;
        }
        Err(match &self.state.borrow().phase {
            Phase::Down(failure, _) => {
                failure.clone().advise("Nothing was sent.").having_run(Ran::No)
            }
            Phase::Idle => {
                failure!(Unreachable, "The bridge has not answered yet.", "Try again shortly.")
            }
            Phase::Up(..) => no_tab(&self.service.settings, &Destination::new(world, None)),
        })
    }

    async fn look(&self, world: &str, search: EngineSearch<'_>, started: Instant) -> Result<TabId> {
        let mut state = self.state.clone();
        let mut next_redial = started;
        loop {
            let tabs: Option<Vec<Tab>> = {
                let state = state.borrow_and_update();
                match &state.phase {
                    Phase::Up(credentials) if self.service.identity.is_current(credentials) => {
                        Some(state.tabs.of(world).cloned().collect())
                    }
                    Phase::Down(failure, at)
                        if *at >= started && failure.outlook() == Outlook::NeedsUser =>
                    {
                        return Err(failure.clone());
                    }
                    _ => None,
                }
            };
            if let Some(tabs) = tabs {
                tokio::select! {
                    biased;
                    tab = self.best(&tabs, search.preferred) => return Ok(tab),
                    _ = state.changed() => continue,
                }
            }
            if Instant::now() >= next_redial {
                next_redial = Instant::now() + REDIAL_INTERVAL;
                if !search.is_poll {
                    self.wake();
                }
            }
            timeout_at(next_redial, state.changed()).await.ok();
        }
    }

    /// The first tab that answers a probe. Of those that are known to answer, the newest.
    async fn best(&self, tabs: &[Tab], preferred: Option<&TabId>) -> TabId {
        let has_rival =
            |tab: &Tab| tabs.iter().any(|it| Some(&it.id) == preferred && it.id != tab.id);
        if tabs.is_empty() {
            return pending().await;
        }
        let proofs = tabs.iter().map(|tab| {
            Box::pin(async move {
                if has_rival(tab) {
                    sleep(HEAD_START).await;
                }
                self.prove(tab).await;
                tab.id.clone()
            })
        });
        select_all(proofs).await.0
    }

    /// Never returns for a tab that is gone.
    async fn prove(&self, tab: &Tab) {
        let probe = || self.deliver(tab.id.clone(), "execute", PROBE.into());
        let is_proven = match tab.liveness {
            Liveness::Answering => return,
            // A headless engine needs no warming up, and a probe would start its worker.
            Liveness::Announced(at) if at.elapsed() >= WARM_UP || is_headless(&tab.id) => return,
            Liveness::Announced(at) => match timeout_at(at + WARM_UP, probe()).await {
                // The service announced this tab, so one that is only slow to answer counts.
                Ok(Delivery::Answered(Ok(_))) | Err(_) => true,
                Ok(_) => sleep_until(at + WARM_UP).map(|()| false).await,
            },
            Liveness::Doubtful => false,
        };
        if !is_proven {
            match probe().await {
                Delivery::Answered(Err(failure)) if failure.is(Kind::Forbidden) => {
                    self.command(Command::Forget(tab.id.clone()));
                    pending().await
                }
                Delivery::Answered(_) => {}
                _ => pending().await,
            }
        }
        self.command(Command::Mark(tab.id.clone(), Liveness::Answering));
    }
}
