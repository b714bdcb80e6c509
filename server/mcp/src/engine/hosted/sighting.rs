//! Finds out where a conversation's pin is, and puts it where it should be.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use tokio::time::Instant;

use super::sessions::{self, OpenEngine, OpenEngines, Place};
use super::{Pin, PinSearch};
use crate::base::{Failure, Result, failure};
use crate::engine::TabId;
use crate::service::{Api, Conversation};

/// A look at the pin holds only for a burst of calls, each within this time of the last answer.
const BURST_GAP: Duration = Duration::from_millis(25);
/// Even a burst looks again after this long, and sooner if a call could end up in another engine.
const FRESH_ALONE: Duration = Duration::from_secs(3);
const FRESH_AMONG_RIVALS: Duration = BURST_GAP;

#[derive(Clone)]
pub(super) struct Sighting {
    conversation: Arc<Conversation>,
    pub tab: TabId,
    pub place: Place,
    fresh_until: Instant,
}

impl Pin {
    /// Looks where the pin is, unless that was just done, and puts it right.
    pub(super) async fn confirm(
        &self,
        conversation: &Arc<Conversation>,
        search: PinSearch<'_>,
    ) -> Result<Option<Sighting>> {
        let mut sighting = self.sighting.lock().await;
        let is_doubted = self.is_doubted.swap(false, Ordering::Relaxed);
        let is_burst = self.answered_at.lock().is_some_and(|at| at.elapsed() < BURST_GAP);
        sighting.take_if(|it| {
            is_doubted
                || !is_burst
                || it.fresh_until < Instant::now()
                || !Arc::ptr_eq(&it.conversation, conversation)
                || !search.place.covers(&it.place)
        });
        if sighting.is_some() {
            return Ok(sighting.clone());
        }
        *sighting = self.look(conversation, search).await?.map(|(tab, place, lifetime)| Sighting {
            conversation: conversation.clone(),
            tab,
            place,
            fresh_until: Instant::now() + lifetime,
        });
        self.note_answer();
        Ok(sighting.clone())
    }

    pub(super) fn note_answer(&self) {
        *self.answered_at.lock() = Some(Instant::now());
    }

    /// Gives the pinned engine, and how long that can be relied on.
    async fn look(
        &self,
        conversation: &Conversation,
        search: PinSearch<'_>,
    ) -> Result<Option<(TabId, Place, Duration)>> {
        let (api, place) = (self.claim.api(conversation), search.place);
        // With no list of engines, connecting again is the only way to be sure.
        if !self.lists_engines() {
            let tab = sessions::connect(api, place, None, search.asked).await?;
            return Ok(Some((
                tab.unwrap_or_else(|| place.world.as_str().into()),
                place.clone(),
                FRESH_ALONE,
            )));
        }
        let engines = self.engines(conversation, Some(place)).await?;
        let engine = match engines.pinned().filter(|it| place.covers(&it.place())) {
            Some(pinned) => Some(pinned),
            None => connect(api, &engines, search).await?,
        };
        Ok(engine.map(|engine| {
            let has_rival = self.expects_engine.load(Ordering::Relaxed)
                || engines.has_rival_of(&engine.session_id);
            (
                engine.session_id.clone(),
                engine.place(),
                if has_rival { FRESH_AMONG_RIVALS } else { FRESH_ALONE },
            )
        }))
    }

    /// If all the engines of `place` are claimed, those that were abandoned are freed first.
    pub(super) async fn engines(
        &self,
        conversation: &Conversation,
        place: Option<&Place>,
    ) -> Result<OpenEngines> {
        let api = self.claim.api(conversation);
        let engines = OpenEngines::list(api).await?;
        let wanted = place.map_or_else(|| engines.sessions.iter().collect(), |it| engines.at(it));
        let is_blocked = !wanted.is_empty() && !wanted.iter().any(|it| it.is_free());
        if is_blocked && self.claim.free_abandoned(place.map(|it| &*it.world)).await {
            return OpenEngines::list(api).await;
        }
        Ok(engines)
    }
}

/// Nothing if the place has no engine, or has one that `engines` does not list yet.
async fn connect<'e>(
    api: Api<'_>,
    engines: &'e OpenEngines,
    search: PinSearch<'_>,
) -> Result<Option<&'e OpenEngine>> {
    let open = engines.at(search.place);
    let Some(first) = open.first() else { return Ok(None) };
    let free: Vec<_> = open.iter().copied().filter(|it| it.is_free()).collect();
    let has_one_branch = open.iter().all(|it| it.place() == first.place());
    let leaves_choice = !has_one_branch || (search.asked.is_some() && free.len() == open.len());
    let preferred = free.iter().find(|it| Some(&it.session_id) == search.preferred);
    if free.is_empty() && search.asked.is_none() {
        return Err(claimed());
    }
    let chosen = preferred.or(free.last().filter(|_| !leaves_choice)).copied();
    let may_be_claimed = chosen.is_some() || free.is_empty();
    let connected = sessions::connect(api, search.place, chosen, search.asked).await;
    let tab =
        connected.map_err(|refusal| if may_be_claimed { as_claimed(refusal) } else { refusal })?;
    Ok(tab.and_then(|tab| engines.find(&tab)))
}

/// How the service words that refusal is not known, so its own words go along.
fn as_claimed(refusal: Failure) -> Failure {
    if refusal.is_an_answer() {
        claimed().advise(format!("The service said: {}", refusal.cause))
    } else {
        refusal
    }
}

fn claimed() -> Failure {
    failure!(
        EngineClaimed,
        "Another conversation, such as another window, holds this world's engine.",
        "Have it call world_disconnect, or open a second tab with world_launch. Then call world_connect."
    )
}
