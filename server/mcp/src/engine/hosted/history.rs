//! What the checks of the pin have shown so far. It does no I/O, and is told the time.

use std::{sync::Arc, time::Duration};

use tokio::time::Instant;

use super::sessions::{OpenEngine, OpenEngines};
use crate::base::{Destination, Failure, Kind, Ran};

/// A user who has just had another world open is likely to open it again.
const ENGINE_MEMORY: Duration = Duration::from_secs(60);
/// How long an engine may take to start, or to load another world.
const START_TIMEOUT: Duration = Duration::from_secs(180);
const MAX_REMEMBERED: usize = 256;
/// Calls are in a burst once this many have each begun within `BURST_GAP` of the last answer. Only
/// a program calls that fast.
const BURST_CALLS: u32 = 8;
pub(super) const BURST_GAP: Duration = Duration::from_millis(25);

/// What one check found.
#[derive(Clone)]
pub(super) struct Sighting {
    pub engines: Arc<OpenEngines>,
    /// Two sightings have the same one only if no check between them found the pin anywhere else.
    pub generation: u64,
    pub asked_at: Instant,
    pub answered_at: Instant,
}

/// Writes of a burst that no check has followed yet.
struct UncheckedWrites {
    before: Sighting,
    destination: Destination,
    last_answered_at: Instant,
}

/// Writes that were meant for one destination, and may have gone to others.
pub(super) struct Strays {
    pub meant: Destination,
    pub may_be_in: Vec<Destination>,
}

#[derive(Default)]
pub(super) struct History {
    /// With the id of the conversation that it was made in.
    latest: Option<(String, Sighting)>,
    is_doubted: bool,
    /// Each destination that had an engine, and when it was last seen.
    seen: Vec<(Destination, Instant)>,
    expects_engine_until: Option<Instant>,
    /// An engine that was sent to another destination, as it was before, and until when to doubt
    /// a list that still shows it so.
    departed: Option<(OpenEngine, Instant)>,
    last_answered_at: Option<Instant>,
    calls_in_a_row: u32,
    unchecked: Option<UncheckedWrites>,
    untold_strays: Option<Strays>,
}

impl Sighting {
    /// The pinned engine, if it is at `wanted`.
    pub fn pinned_at(&self, wanted: &Destination) -> Option<&OpenEngine> {
        self.engines.pinned().filter(|engine| wanted.admits(&engine.destination))
    }
}

impl Strays {
    /// `calls` is the subject of a sentence.
    pub fn into_failure(self, calls: &str) -> Failure {
        let Self { meant, may_be_in } = self;
        let others = may_be_in.iter().map(Destination::to_string).collect::<Vec<_>>().join(" or ");
        let cause = format!(
            "{calls} may have run in {others} in place of {meant}, whose tab closed, changed or could not be checked."
        );
        Failure::new(Kind::OutcomeUnknown, cause)
            .advise("Tell the user, and look in each of these before you repeat anything.")
            .having_run(Ran::Maybe)
            .with("may_be_in", may_be_in)
    }
}

impl History {
    pub fn latest_in(&self, conversation: &str) -> Option<&Sighting> {
        let (seen_in, sighting) = self.latest.as_ref().filter(|_| !self.is_doubted)?;
        (seen_in == conversation).then_some(sighting)
    }

    /// Has the next check ask the service, however new the last one is.
    pub fn doubt(&mut self) {
        self.is_doubted = true;
    }

    pub fn record(
        &mut self,
        conversation: &str,
        mut engines: OpenEngines,
        asked_at: Instant,
        now: Instant,
    ) -> Sighting {
        self.departed.take_if(|(old, until)| {
            *until < now || engines.find(&old.tab).is_some_and(|listed| !listed.is_same_as(old))
        });
        engines
            .all
            .retain(|listed| self.departed.as_ref().is_none_or(|(old, _)| !listed.is_same_as(old)));
        for OpenEngine { destination, .. } in &engines.all {
            self.seen.retain(|(known, _)| !known.is_same_as(destination));
            self.seen.push((destination.clone(), now));
        }
        self.seen.drain(..self.seen.len().saturating_sub(MAX_REMEMBERED));
        let generation = self.latest.as_ref().map_or(0, |(seen_in, last)| {
            let pins = last.engines.pinned().zip(engines.pinned());
            let is_unchanged =
                seen_in == conversation && pins.is_some_and(|(old, new)| old.is_same_as(new));
            last.generation + u64::from(!is_unchanged)
        });
        let sighting =
            Sighting { engines: Arc::new(engines), generation, asked_at, answered_at: now };
        (self.latest, self.is_doubted) = (Some((conversation.into(), sighting.clone())), false);
        self.judge_unchecked_writes(&sighting);
        sighting
    }

    fn judge_unchecked_writes(&mut self, after: &Sighting) {
        let is_decided = |writes: &mut UncheckedWrites| {
            writes.before.generation != after.generation
                || writes.last_answered_at <= after.asked_at
        };
        if let Some(UncheckedWrites { before, destination, .. }) =
            self.unchecked.take_if(is_decided)
            && before.generation != after.generation
        {
            self.untold_strays =
                self.strays_since(&before, &destination).or(self.untold_strays.take());
        }
    }

    /// Where a call for `meant` may have gone, if the pin was lost some time after `before`.
    pub fn strays_since(&self, before: &Sighting, meant: &Destination) -> Option<Strays> {
        let may_be_in: Vec<_> = self.others_about(meant, before.asked_at).cloned().collect();
        (!may_be_in.is_empty()).then(|| Strays { meant: meant.clone(), may_be_in })
    }

    /// Whether another destination has an engine, had one a moment ago, or is about to.
    pub fn has_others_than(&self, ours: &Destination, now: Instant) -> bool {
        self.others_about(ours, now).next().is_some()
            || self.expects_engine_until.is_some_and(|until| now < until)
    }

    /// The destinations that have had an engine since shortly before `time`.
    fn others_about(
        &self,
        ours: &Destination,
        time: Instant,
    ) -> impl Iterator<Item = &Destination> {
        let is_about = move |(other, seen_at): &&(Destination, Instant)| {
            !other.is_same_as(ours) && time < *seen_at + ENGINE_MEMORY
        };
        self.seen.iter().filter(is_about).map(|(other, _)| other)
    }

    /// An engine that the agent launched pins itself, at a time that we are not told.
    pub fn expect_engine(&mut self, now: Instant) {
        self.expects_engine_until = Some(now + START_TIMEOUT);
        self.doubt();
    }

    /// The list may lag behind an engine that was sent elsewhere, and must not vouch for it meanwhile.
    pub fn note_departure(&mut self, engine: OpenEngine, now: Instant) {
        self.departed = Some((engine, now + START_TIMEOUT));
    }

    /// Says whether the call is part of a burst.
    pub fn begin_call(&mut self, now: Instant) -> bool {
        self.calls_in_a_row =
            if self.is_idle(now) { 0 } else { self.calls_in_a_row.saturating_add(1) };
        self.calls_in_a_row >= BURST_CALLS
    }

    pub fn note_answer(&mut self, now: Instant) {
        self.last_answered_at = Some(now);
    }

    pub fn is_idle(&self, now: Instant) -> bool {
        self.last_answered_at.is_none_or(|answered_at| answered_at + BURST_GAP < now)
    }

    /// Says whether it is the first write that waits for a check.
    pub fn note_unchecked_write(
        &mut self,
        before: Sighting,
        destination: &Destination,
        now: Instant,
    ) -> bool {
        let is_first = self.unchecked.is_none();
        let first =
            || UncheckedWrites { before, destination: destination.clone(), last_answered_at: now };
        self.unchecked.get_or_insert_with(first).last_answered_at = now;
        is_first
    }

    pub fn has_unchecked_writes(&self) -> bool {
        self.unchecked.is_some()
    }

    /// What a check after a burst found, when the calls concerned had been answered already.
    pub fn take_untold_strays(&mut self) -> Option<Strays> {
        self.untold_strays.take()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each engine is `TAB=WORLD`, with `*` before the pinned one.
    fn engines(line: &str) -> OpenEngines {
        let mut engines = OpenEngines::default();
        for word in line.split_whitespace() {
            let (tab, world) = word.trim_start_matches('*').split_once('=').unwrap();
            engines.all.push(OpenEngine {
                tab: tab.into(),
                destination: Destination::new(world, None),
                is_free: true,
            });
            engines.pinned_tab = engines.pinned_tab.or(word.starts_with('*').then(|| tab.into()));
        }
        engines
    }

    fn guids(strays: Option<Strays>) -> String {
        strays
            .iter()
            .flat_map(|strays| &strays.may_be_in)
            .map(|other| &*other.guid)
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn a_call_is_proven_only_if_every_check_since_found_the_same_pin() {
        let (kart, now) = (Destination::new("kart", None), Instant::now());
        for (later_checks, is_proven, may_be_in) in [
            (&["*1=kart"][..], true, ""),
            (&["*1=kart 2=snow"], true, "snow"),
            (&[""], false, ""),
            (&["*3=kart"], false, ""),
            (&["*2=snow"], false, "snow"),
            (&["*1=snow"], false, "snow"),
            (&["1=kart *2=snow", "*1=kart"], false, "snow"),
        ] {
            let mut history = History::default();
            let before = history.record("a", engines("*1=kart"), now, now);
            let checks =
                later_checks.iter().map(|line| history.record("a", engines(line), now, now));
            let after = checks.collect::<Vec<_>>().pop().unwrap();
            let found = (
                after.generation == before.generation,
                guids(history.strays_since(&before, &kart)),
            );
            assert_eq!(found, (is_proven, may_be_in.into()), "{later_checks:?}");
        }
    }

    #[test]
    fn the_check_after_a_burst_tells_once_where_its_writes_may_be() {
        let (kart, now) = (Destination::new("kart", None), Instant::now());
        for (after, may_be_in) in [("*1=kart 2=snow", ""), ("2=kart", ""), ("*2=snow", "snow")] {
            let mut history = History::default();
            let before = history.record("a", engines("*1=kart"), now, now);
            assert!(history.note_unchecked_write(before, &kart, now));
            history.record("a", engines(after), now, now);
            assert!(!history.has_unchecked_writes());
            assert_eq!(guids(history.take_untold_strays()), may_be_in, "{after}");
            assert!(history.take_untold_strays().is_none());
        }
    }

    #[test]
    fn a_list_that_lags_behind_a_move_does_not_vouch_for_the_old_destination() {
        let (mut history, now) = (History::default(), Instant::now());
        history.note_departure(engines("1=kart").all.remove(0), now);
        let mut is_pinned =
            |line| history.record("a", engines(line), now, now).engines.pinned().is_some();
        assert_eq!(
            ["*1=kart", "", "*1=kart", "*1=snow", "*1=kart"].map(&mut is_pinned),
            [false, false, false, true, true]
        );
    }

    #[test]
    fn another_engine_counts_as_about_for_a_minute() {
        let (mut history, kart, now) =
            (History::default(), Destination::new("kart", None), Instant::now());
        history.record("a", engines("*1=kart 2=kart"), now, now);
        assert!(!history.has_others_than(&kart, now));
        history.record("a", engines("*1=kart 3=snow"), now, now);
        let is_about = |seconds| history.has_others_than(&kart, now + Duration::from_secs(seconds));
        assert_eq!([0, 59, 61].map(is_about), [true, true, false]);
    }
}
