//! Sends calls to the pinned engine, each with the checks that show where it went.

use std::{collections::BTreeMap, future::pending, time::Duration};

use futures_util::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::claim::CallGuard;
use super::history::{BURST_GAP, Sighting};
use super::{Pin, PinUser};
use crate::base::{
    Destination, Failure, Json, Kind, Payload, Ran, Result, Route, digest, fail, failure,
};
use crate::engine::link::{Capabilities, EngineLink, EngineSearch, outage_timeout, tab_closed};
use crate::engine::{Answer, Repetition, Request, TabId};
use crate::service::{Api, Dispatch, ToolResult};

/// Even a burst checks the pin this often.
const BURST_CHECK_INTERVAL: Duration = Duration::from_millis(250);

const OF_HOSTED_ENGINE: Capabilities = Capabilities {
    has_tasks_in_luau: false,
    // Most of them have been answered, and wait for the check that follows.
    writes_at_once: 256,
    ..Capabilities::OF_BROWSER_TAB
};

pub(in crate::engine) struct HostedLink {
    user: PinUser,
    /// With the branch of the engine that was found, which it then keeps to.
    pub destination: Destination,
    tab: Mutex<TabId>,
}

/// When the check is made that shows whether the pin held while a call was sent.
#[derive(Clone, Copy, PartialEq)]
enum Recheck {
    /// It costs no time, and misses only a change between the two requests' arrivals.
    BesideCall,
    AfterCall,
    AfterBurst,
}

/// How one sending of a call went. An error in its place ends the call.
type SendOutcome = Result<Answer>;

impl HostedLink {
    pub async fn open(
        pin: &std::sync::Arc<Pin>,
        wanted: &Destination,
        search: EngineSearch<'_>,
    ) -> Result<Self> {
        let user = pin.add_user();
        let (_, sighting) = pin.hold(wanted, search, Duration::ZERO).await?;
        let engine = sighting.engines.pinned().ok_or_else(tab_closed)?;
        let destination =
            Destination { branch: engine.destination.branch.clone(), ..wanted.clone() };
        Ok(Self { user, destination, tab: Mutex::new(engine.tab.clone()) })
    }

    fn pin(&self) -> &Pin {
        &self.user.0
    }

    fn has_others(&self) -> bool {
        self.pin().history.lock().has_others_than(&self.destination, Instant::now())
    }

    async fn send(&self, request: &Request<'_>) -> Result<Answer> {
        let is_repeatable = request.is_repeatable();
        let mut dispatch = Dispatch::to_engine(self.pin().service.api("engine"), is_repeatable);
        loop {
            match self.send_once(&mut dispatch, request).await? {
                Err(failure) => dispatch
                    .pause_after(failure)
                    .await
                    .map_err(|failure| failure.for_caller(is_repeatable))?,
                answered => return answered,
            }
        }
    }

    async fn send_once(
        &self,
        dispatch: &mut Dispatch<'_>,
        request: &Request<'_>,
    ) -> Result<SendOutcome> {
        let pin = self.pin();
        // The wait comes first, so that the check is not old by the time that the call leaves.
        let slot = dispatch.wait_for_turn().await?;
        let is_in_burst = pin.history.lock().begin_call(Instant::now());
        let (guard, before) = self.hold(request, is_in_burst).await?;
        let tab = self.tab();
        let api = Api {
            tool: request.method,
            on_progress: request.on_progress,
            ..pin.claim.api(&guard.conversation)
        };
        let sending = async {
            let sent = dispatch
                .send_call(api, request.method, self.params(&guard, request), request.reply_text)
                .await;
            pin.history.lock().note_answer(Instant::now());
            drop(slot);
            sent.map(|ToolResult { data, blocks }| Answer { reply: data, blocks, tab })
        };
        let check = || pin.check_now(&guard.conversation, &self.destination);
        let recheck = self.recheck_for(request, &before, is_in_burst);
        let (sent, beside) = match recheck {
            Recheck::BesideCall => {
                let (sent, check) = tokio::join!(biased; sending, check());
                (sent, Some(check))
            }
            _ => (sending.await, None),
        };
        let only_reads = request.repetition == Repetition::Harmless;
        let after = match (&sent, beside) {
            (Err(failure), _)
                if failure.ran == Ran::No || (only_reads && failure.ran == Ran::Maybe) =>
            {
                return Ok(sent);
            }
            (Ok(_), Some(beside)) => beside,
            (Ok(_), None) if recheck == Recheck::AfterBurst => {
                self.check_after_burst(guard, before);
                return Ok(sent);
            }
            _ => check().await,
        };
        if only_reads {
            let changed =
                || failure!(NoActiveSession, "The tab keeps closing or changing.", "Try again.");
            return Ok(if after?.generation == before.generation { sent } else { Err(changed()) });
        }
        self.judge_write(request, sent, &before, after.ok())
    }

    /// A write waits for a check. A read goes by the last one, since its answer can be dropped.
    async fn hold(
        &self,
        request: &Request<'_>,
        is_in_burst: bool,
    ) -> Result<(CallGuard, Sighting)> {
        let pin = self.pin();
        let max_age = match request.repetition {
            _ if !pin.lists_engines() => Duration::ZERO,
            Repetition::Harmless => Duration::MAX,
            _ if is_in_burst && !self.has_others() => BURST_CHECK_INTERVAL,
            // The call before has only just been checked, or a shell command has only just attached.
            _ if is_in_burst || pin.claim.is_shell() => BURST_GAP,
            _ => Duration::ZERO,
        };
        let timeout = if request.only_in.is_some() {
            Duration::ZERO
        } else {
            outage_timeout(&pin.service.settings)
        };
        let search = EngineSearch {
            preferred: Some(&self.tab()),
            timeout,
            is_poll: request.is_poll,
            asked: None,
        };
        let held = pin.hold(&self.destination, search, max_age).await;
        if !request.is_poll
            && let Some(strays) = pin.take_untold_strays()
        {
            return Err(Failure {
                cause: format!("This call was not sent. {}", strays.cause),
                ..strays
            });
        }
        let (guard, sighting) = held?;
        let engine = sighting.engines.pinned().ok_or_else(tab_closed)?;
        self.tab.lock().clone_from(&engine.tab);
        if request.only_in.is_some_and(|only| *only != engine.tab) {
            fail!(NoActiveSession, "The tab has reloaded.");
        }
        Ok((guard, sighting))
    }

    fn recheck_for(&self, request: &Request, before: &Sighting, is_in_burst: bool) -> Recheck {
        let pin = self.pin();
        let has_others = self.has_others();
        let writes = request.repetition != Repetition::Harmless;
        // After a shell command there is no next call, in which to tell of a burst's strays.
        let may_wait = is_in_burst
            && writes
            && !has_others
            && !pin.claim.is_shell()
            && before.answered_at.elapsed() < BURST_CHECK_INTERVAL;
        if request.needs_proof || !pin.lists_engines() || (writes && has_others) {
            Recheck::AfterCall
        } else if may_wait {
            Recheck::AfterBurst
        } else {
            Recheck::BesideCall
        }
    }

    /// `after` is `None` if the check failed.
    fn judge_write(
        &self,
        request: &Request,
        sent: SendOutcome,
        before: &Sighting,
        after: Option<Sighting>,
    ) -> Result<SendOutcome> {
        let has_held = after.as_ref().is_some_and(|after| after.generation == before.generation);
        let has_changed = after.is_some() && !has_held;
        if !has_held {
            if let Some(strays) = self.pin().history.lock().strays_since(before, &self.destination)
            {
                return Err(strays.into_failure("This call"));
            }
            if !self.pin().lists_engines() && sent.is_ok() {
                return Err(Failure::outcome_unknown(
                    "The tab closed or changed while this call was sent, so it may have run in another open world",
                ));
            }
        }
        // The service also says that there is no engine when one dies in the middle of a call.
        let may_have_died = |failure: &Failure| {
            failure.is(Kind::NoActiveSession) && !failure.details.contains_key("connected")
        };
        Ok(match sent {
            Err(failure) if failure.ran == Ran::Yes && (has_changed || may_have_died(&failure)) => {
                Err(tab_closed().with("service_message", failure.cause))
            }
            Ok(_) if has_changed && request.only_in.is_some() => Err(tab_closed()),
            sent => sent,
        })
    }

    /// Keeps the pin from being moved until that check has been made.
    fn check_after_burst(&self, guard: CallGuard, before: Sighting) {
        let (pin, destination) = (self.user.0.clone(), self.destination.clone());
        if !pin.history.lock().note_unchecked_write(before, &destination, Instant::now()) {
            return;
        }
        tokio::spawn(async move {
            while pin.history.lock().has_unchecked_writes() {
                sleep(BURST_GAP).await;
                let is_over = pin.history.lock().is_idle(Instant::now());
                // If this fails, the next call's check decides.
                if is_over && pin.check_now(&guard.conversation, &destination).await.is_err() {
                    break;
                }
            }
            // Named whole, or the block would take only its conversation.
            drop(guard);
        });
    }

    /// A guest calls under a name of its own, which gives it a shell apart from the agent's.
    fn params(&self, guard: &CallGuard, request: &Request) -> Payload {
        let pin = self.pin();
        let takes_name =
            || pin.service.known_tool(request.method).is_some_and(|tool| tool.lists("as"));
        let needs_name = guard.is_guest && request.takes_speaker && takes_name();
        // Only an upload's arguments are on disk, and an upload uses no shell, so it needs no name.
        let Some(params) = request.params.in_memory().filter(|_| needs_name) else {
            return request.params.clone();
        };
        let mut params: BTreeMap<String, Json> = serde_json::from_slice(params).unwrap_or_default();
        let name = format!("shell-{}", digest(pin.conversation().id()));
        params.entry("as".into()).or_insert(Json::of(&name));
        Json::of(&params).into_text().into()
    }
}

impl EngineLink for HostedLink {
    fn route(&self) -> Route {
        Route::Mcp
    }

    fn capabilities(&self) -> &'static Capabilities {
        &OF_HOSTED_ENGINE
    }

    fn tab(&self) -> TabId {
        self.tab.lock().clone()
    }

    fn call<'a>(&'a self, request: &'a Request<'a>) -> BoxFuture<'a, Result<Answer>> {
        self.send(request).boxed()
    }

    fn closing_of<'a>(&'a self, _: &'a TabId) -> BoxFuture<'a, ()> {
        pending().boxed()
    }
}
