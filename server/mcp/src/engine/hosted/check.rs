//! Finds out where a conversation's pin is, and puts it where it should be. Calls that wait for a
//! check at the same time share it.

use std::time::Duration;

use tokio::{sync::MutexGuard, time::Instant};

use super::Pin;
use super::history::Sighting;
use super::sessions::OpenEngines;
use crate::base::{Destination, Failure, Result};
use crate::engine::{AskedConnect, EngineSearch};
use crate::service::Conversation;

/// The last check's failure, and when it came.
pub(super) type FailedCheck = Option<(Failure, Instant)>;

/// The right to ask about the pin, or to change it. One call has it at a time, so that the
/// history is in the order in which the service acted.
pub(super) struct Checker<'a> {
    pin: &'a Pin,
    conversation: &'a Conversation,
    queued_at: Instant,
    failed: MutexGuard<'a, FailedCheck>,
}

impl Pin {
    pub(super) async fn checker<'a>(&'a self, conversation: &'a Conversation) -> Checker<'a> {
        let queued_at = Instant::now();
        Checker { pin: self, conversation, queued_at, failed: self.checking.lock().await }
    }

    /// A sighting that was asked for no earlier than now.
    pub(super) async fn check_now(
        &self,
        conversation: &Conversation,
        wanted: &Destination,
    ) -> Result<Sighting> {
        let since = Instant::now();
        // The calls that are ready in this turn of the runtime then share the check.
        tokio::task::yield_now().await;
        let mut checker = self.checker(conversation).await;
        match checker.latest().filter(|latest| latest.asked_at >= since) {
            Some(shared) => Ok(shared),
            None => checker.ask(Some(wanted), None).await,
        }
    }

    /// A sighting of the pin at `wanted`, after a connect if it was not there. `None` if `wanted`
    /// has no engine. One that is at most `max_age` old will do.
    pub(super) async fn confirm(
        &self,
        conversation: &Conversation,
        wanted: &Destination,
        search: EngineSearch<'_>,
        max_age: Duration,
    ) -> Result<Option<Sighting>> {
        let is_recent = |latest: &&Sighting| {
            latest.answered_at.elapsed() < max_age && latest.pinned_at(wanted).is_some()
        };
        if let Some(recent) = self.history.lock().latest_in(conversation.id()).filter(is_recent) {
            return Ok(Some(recent.clone()));
        }
        let mut checker = self.checker(conversation).await;
        let mut sighting =
            match checker.latest().filter(|latest| latest.answered_at >= checker.queued_at) {
                Some(shared) => shared,
                None => checker.ask(Some(wanted), search.asked).await?,
            };
        if sighting.pinned_at(wanted).is_none() {
            // Boxed, or every call would hold room for this rare and large future.
            sighting = Box::pin(checker.connect(sighting, wanted, search)).await?;
        }
        Ok(sighting.pinned_at(wanted).is_some().then_some(sighting))
    }
}

impl Checker<'_> {
    pub fn latest(&self) -> Option<Sighting> {
        self.pin.history.lock().latest_in(self.conversation.id()).cloned()
    }

    /// `wanted` and `asked` serve only where the service lists no engines.
    pub async fn ask(
        &mut self,
        wanted: Option<&Destination>,
        asked: Option<&AskedConnect>,
    ) -> Result<Sighting> {
        // In an outage, the calls that waited for one check do not each make their own.
        if let Some((failure, _)) =
            self.failed.as_ref().filter(|(_, failed_at)| *failed_at > self.queued_at)
        {
            return Err(failure.clone());
        }
        let (api, asked_at) = (self.pin.claim.api(self.conversation), Instant::now());
        let engines = match wanted {
            _ if self.pin.lists_engines() => OpenEngines::list(api).await,
            Some(wanted) => OpenEngines::connect_blindly(api, wanted, asked).await,
            None => Ok(OpenEngines::default()),
        };
        *self.failed = engines.as_ref().err().map(|failure| (failure.clone(), Instant::now()));
        Ok(self.record(engines?, asked_at))
    }

    /// If all the engines at `wanted` are claimed, frees those that were abandoned, and asks again.
    pub async fn free_abandoned(
        &mut self,
        sighting: Sighting,
        wanted: Option<&Destination>,
    ) -> Result<Sighting> {
        let open = sighting.engines.at(wanted);
        let is_blocked = !open.is_empty() && !open.iter().any(|engine| engine.is_free);
        if is_blocked && self.pin.claim.free_abandoned(wanted.map(|wanted| &*wanted.guid)).await {
            return self.ask(wanted, None).await;
        }
        Ok(sighting)
    }

    async fn connect(
        &mut self,
        sighting: Sighting,
        wanted: &Destination,
        search: EngineSearch<'_>,
    ) -> Result<Sighting> {
        let sighting = self.free_abandoned(sighting, Some(wanted)).await?;
        if sighting.engines.at(Some(wanted)).is_empty() {
            return Ok(sighting);
        }
        // Until the service has answered, the pin may be anywhere.
        self.pin.history.lock().doubt();
        let connected =
            sighting.engines.connect(self.pin.claim.api(self.conversation), wanted, search).await?;
        Ok(self.record(sighting.engines.pinning(connected), sighting.asked_at))
    }

    /// Frees an engine that the service has pinned in place of one at `wanted`, since another
    /// window may need it.
    pub async fn release_stray_pin(&mut self, wanted: &Destination) {
        let is_astray = |latest: &Sighting| {
            latest.engines.pinned().is_some() && latest.pinned_at(wanted).is_none()
        };
        if let Some(latest) = self.latest().filter(is_astray)
            && self.pin.claim.disconnect(self.conversation).await.is_ok()
        {
            self.record(latest.engines.pinning(None), latest.asked_at);
        }
    }

    fn record(&self, engines: OpenEngines, asked_at: Instant) -> Sighting {
        self.pin.history.lock().record(self.conversation.id(), engines, asked_at, Instant::now())
    }
}
