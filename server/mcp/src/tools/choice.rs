//! Which world a client has chosen. Calls may run side by side, so each goes by the choice as it
//! stood when the call arrived: a `world_connect` counts for the calls after it, and for no other.

use std::sync::Arc;

use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared, ready},
};
use parking_lot::Mutex;
use tokio::sync::{OnceCell, oneshot};

use crate::base::{Destination, ProjectFile, Result, fail};
use crate::engine::AttachedWorld;

#[derive(Clone)]
pub(crate) struct Choice {
    /// Set by a connect, or from `wanted` by the first call that needs a world.
    pub(super) attachment: Arc<OnceCell<Attachment>>,
    pub(super) wanted: Wanted,
    pub(super) branch: Option<String>,
    /// Whether the client has asked for another world since, and did not get it.
    pub(super) has_outlived_a_connect: bool,
}

#[derive(Clone)]
pub(crate) enum Wanted {
    /// The project's world or, where nothing names one, the engine that the service would choose.
    Default,
    /// By name or guid.
    World(String),
    WorldOf(ProjectFile),
    /// A world was named and is not attached, so no other may stand in for it.
    Nothing,
}

#[derive(Clone)]
pub(super) struct Attachment {
    pub world: Arc<AttachedWorld>,
    /// Whether nobody named it, and it only had the one free engine.
    pub is_guess: bool,
}

/// It is pending while a connect is under way.
type LaterChoice = Shared<BoxFuture<'static, Choice>>;

pub(crate) struct Choices(Mutex<LaterChoice>);

/// One call's place among the choices.
pub(crate) struct Turn {
    earlier: LaterChoice,
    was_pending: bool,
    /// For a call that chooses. If it ends without having done so, it has failed.
    own: Mutex<Option<(oneshot::Sender<Choice>, LaterChoice)>>,
}

impl Choice {
    pub fn new(wanted: Wanted, branch: Option<String>) -> Self {
        Self { attachment: Arc::default(), wanted, branch, has_outlived_a_connect: false }
    }

    pub(super) fn nothing() -> Self {
        Self::new(Wanted::Nothing, None)
    }

    /// For a world whose engine is yet to start.
    pub(super) fn awaiting(Destination { guid, branch, .. }: Destination) -> Self {
        Self::new(Wanted::World(guid), branch)
    }

    pub(super) fn of(world: Arc<AttachedWorld>) -> Self {
        Self {
            attachment: Arc::new(Attachment { world, is_guess: false }.into()),
            ..Self::nothing()
        }
    }

    pub fn world(&self) -> Option<Arc<AttachedWorld>> {
        self.attachment.get().map(|attachment| attachment.world.clone())
    }

    pub fn is_guess(&self) -> bool {
        self.attachment.get().is_some_and(|attachment| attachment.is_guess)
    }

    /// A world that was named and attached stays. Nothing else does.
    pub(super) fn after_failed_connect(self) -> Self {
        match self.attachment.get() {
            Some(Attachment { is_guess: false, .. }) => {
                Self { has_outlived_a_connect: true, ..self }
            }
            _ => Self { has_outlived_a_connect: true, ..Self::nothing() },
        }
    }
}

impl Choices {
    pub fn new(first: Choice) -> Self {
        Self(Mutex::new(ready(first).boxed().shared()))
    }

    /// `None` while a connect is under way.
    pub fn latest(&self) -> Option<Choice> {
        self.0.lock().clone().now_or_never()
    }

    pub(super) fn replace(&self, choice: Choice) {
        *self.0.lock() = ready(choice).boxed().shared();
    }

    /// Has to be called in the order in which the calls arrive.
    pub fn take_turn(&self, chooses: bool) -> Turn {
        let mut latest = self.0.lock();
        let earlier = latest.clone();
        let was_pending = earlier.clone().now_or_never().is_none();
        let own = chooses.then(|| {
            let ((sender, chosen), earlier) = (oneshot::channel(), earlier.clone());
            let outcome = async {
                match chosen.await {
                    Ok(choice) => choice,
                    Err(_) => earlier.await.after_failed_connect(),
                }
            };
            *latest = outcome.boxed().shared();
            (sender, latest.clone())
        });
        Turn { earlier, was_pending, own: Mutex::new(own) }
    }
}

impl Turn {
    /// Waits for a connect that arrived first, and fails with it.
    pub async fn choice(&self) -> Result<Choice> {
        let choice = self.earlier.clone().await;
        if self.was_pending && choice.has_outlived_a_connect {
            fail!(
                NotConnected,
                "This call was not sent, since the call just before it did not attach its world.",
                "See why, call world_connect again, and then repeat this call."
            );
        }
        Ok(choice)
    }

    /// `None` while a connect that arrived first is under way.
    pub(super) fn choice_so_far(&self) -> Option<Choice> {
        self.earlier.clone().now_or_never()
    }

    /// Makes the choice for the calls that arrived later. Says whether it is still the latest.
    pub(super) fn choose(&self, choice: Choice, all: &Choices) -> bool {
        let Some((sender, own)) = self.own.lock().take() else { return false };
        let is_latest = all.0.lock().ptr_eq(&own);
        sender.send(choice).ok();
        // Once polled, it lets go of the earlier world, whose engine is then freed.
        own.now_or_never();
        is_latest
    }

    pub fn has_yet_to_choose(&self) -> bool {
        self.own.lock().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(world: &str) -> Choice {
        Choice::new(Wanted::World(world.into()), None)
    }

    fn seen_by(turn: &Turn) -> String {
        match turn.choice().now_or_never() {
            None => "pending".into(),
            Some(Err(_)) => "refused".into(),
            Some(Ok(Choice { wanted: Wanted::World(world), .. })) => world,
            Some(Ok(_)) => "nothing".into(),
        }
    }

    #[test]
    fn a_connect_counts_for_the_calls_that_arrive_after_it() {
        let choices = Choices::new(named("snow"));
        let [before, connect, after] =
            [false, true, false].map(|chooses| choices.take_turn(chooses));
        assert_eq!([&before, &after].map(seen_by), ["snow", "pending"]);
        assert!(connect.choose(named("kart"), &choices));
        assert_eq!([&before, &after].map(seen_by), ["snow", "kart"]);
    }

    #[test]
    fn the_calls_behind_a_connect_that_fails_are_refused_and_no_default_comes_back() {
        let choices = Choices::new(Choice::new(Wanted::Default, None));
        let [connect, behind] = [true, false].map(|chooses| choices.take_turn(chooses));
        drop(connect);
        assert_eq!(seen_by(&behind), "refused");
        assert!(matches!(choices.latest().unwrap().wanted, Wanted::Nothing));
        assert_eq!(seen_by(&choices.take_turn(false)), "nothing");
    }

    #[test]
    fn of_two_connects_the_later_wins_whichever_ends_first() {
        let choices = Choices::new(named("snow"));
        let [first, between, second] =
            [true, false, true].map(|chooses| choices.take_turn(chooses));
        assert!(second.choose(named("sea"), &choices) && !first.choose(named("kart"), &choices));
        assert_eq!([&between, &choices.take_turn(false)].map(seen_by), ["kart", "sea"]);
    }
}
