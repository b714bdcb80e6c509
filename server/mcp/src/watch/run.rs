//! The polling loops.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tracing::warn;

use super::polls::unanswered;
use super::record::{because, now_ms};
use super::{Caller, Matcher, Record, Source, Task, Watcher, WatcherState, Watchers, task};
use crate::base::{Failure, Kind, Ran, Result, disk};
use crate::engine::AttachedWorld;

/// `watch` answers at once, so it waits only this long to learn that a script cannot work.
const FIRST_POLL_TIMEOUT: Duration = Duration::from_secs(1);
const TASK_POLL_INTERVAL: Duration = Duration::from_millis(250);
const TASK_POLL_TIMEOUT: Duration = Duration::from_secs(10);
/// In a row. Some engines refuse an unknown id with no code that says so.
const MAX_REFUSED_POLLS: u32 = 12;
const TAB_GONE: &str = "The tab closed or reloaded, and the task went with it.";
const TASK_TIMEOUT: Duration = Duration::from_secs(6 * 60 * 60);

pub(crate) struct Condition {
    pub source: Source,
    pub matcher: Matcher,
    pub interval: Duration,
    pub timeout: Duration,
    pub label: Option<String>,
}

/// What a polling loop reports to its watcher.
struct Progress {
    watchers: Arc<Watchers>,
    watcher: Arc<Watcher>,
    /// How the last poll went, for the record of a timeout.
    last: Mutex<Result<Value>>,
    /// Where a poll's script may have run, when the tab changed under it.
    may_be_in: Mutex<Option<Value>>,
}

impl Watchers {
    /// Also gives the error of the first poll, if it had one that may pass.
    pub async fn watch(
        self: &Arc<Self>,
        caller: Arc<dyn Caller>,
        target: Arc<AttachedWorld>,
        condition: Condition,
    ) -> Result<(Arc<Watcher>, Option<String>)> {
        let Condition { source, matcher, interval, timeout: limit, label } = condition;
        let mut asked_at = Instant::now();
        let mut value = match timeout(FIRST_POLL_TIMEOUT, source.read(&target)).await {
            Ok(Err(failure)) if !failure.is_outage() && source.cannot_compile(&target).await => {
                return Err(failure);
            }
            value => value.unwrap_or_else(|_| Err(unanswered())),
        };
        let first_error = value.as_ref().err().map(Failure::to_string);
        let record = Record::new(label, target.destination(), json!(source), json!(matcher));
        let (on_file, poll) = (source.is_file(), self.polls.share(target, source));
        let polling = move |progress: Arc<Progress>| async move {
            loop {
                progress.count();
                match value {
                    Ok(value) if matcher.accepts(&value, on_file) => {
                        return (
                            WatcherState::Fired,
                            json!({ "value": value, "matched_at": now_ms() }),
                        );
                    }
                    reading => progress.note(reading),
                }
                sleep_until(asked_at + interval).await;
                (asked_at, value) = progress.watchers.polls.read(&poll, asked_at).await;
            }
        };
        Ok((self.start(caller, record, limit, polling).await?, first_error))
    }

    pub async fn follow_task(
        self: &Arc<Self>,
        caller: Arc<dyn Caller>,
        target: Arc<AttachedWorld>,
        task: Task,
        label: String,
    ) -> Result<Arc<Watcher>> {
        let source = json!({ "task_id": task.id.value(), "session_id": task.tab });
        let matcher = json!({ "one_of": task::END_STATES });
        let record = Record::new(Some(label), target.destination(), source, matcher);
        self.start(caller, record, TASK_TIMEOUT, |progress| poll_task(progress, target, task)).await
    }

    /// Runs `polling` until it gives the watcher's end, `limit` runs out, or the watcher is stopped.
    async fn start<F: Future<Output = (WatcherState, Value)> + Send + 'static>(
        self: &Arc<Self>,
        caller: Arc<dyn Caller>,
        record: Record,
        limit: Duration,
        polling: impl FnOnce(Arc<Progress>) -> F,
    ) -> Result<Arc<Watcher>> {
        // One at a time, or several could pass the limit together, or follow the same task.
        let _turn = self.adding.lock().await;
        let follows_it =
            |it: &&Arc<Watcher>| !it.has_ended() && it.record.borrow().source == record.source;
        if record.task_id().is_some()
            && let Some(watcher) = self.all.lock().iter().find(follows_it)
        {
            return Ok(watcher.clone());
        }
        let (watcher, last) = (self.add(caller, record).await?, Mutex::new(Ok(Value::Null)));
        let progress = Arc::new(Progress {
            watchers: self.clone(),
            watcher: watcher.clone(),
            last,
            may_be_in: Mutex::default(),
        });
        let polling = polling(progress.clone());
        tokio::spawn(async move {
            let watcher = &progress.watcher;
            let (state, mut outcome) = tokio::select! {
                biased;
                () = watcher.ended() => return,
                end = polling => end,
                () = sleep(limit) => (WatcherState::Timeout, progress.timed_out(limit)),
            };
            if let Some(places) = progress.may_be_in.lock().take() {
                outcome["may_be_in"] = places;
            }
            if watcher.end(state, outcome) {
                disk::flush().await;
                watcher.caller.watcher_ended(&watcher.record.borrow());
            }
        });
        Ok(watcher)
    }
}

async fn poll_task(
    progress: Arc<Progress>,
    target: Arc<AttachedWorld>,
    mut task: Task,
) -> (WatcherState, Value) {
    let (started, tab, mut refusals) = (Instant::now(), task.tab.clone(), 0);
    let reason = loop {
        // The longer a task has run, the less a moment's delay matters.
        sleep((started.elapsed() / 20).clamp(TASK_POLL_INTERVAL, 8 * TASK_POLL_INTERVAL)).await;
        progress.watchers.polls.turn().await;
        let outcome = tokio::select! {
            biased;
            () = target.closing_of(&tab) => break TAB_GONE.into(),
            outcome = timeout(TASK_POLL_TIMEOUT, task.outcome(&target)) => outcome,
        };
        progress.count();
        let is_refusal =
            matches!(&outcome, Ok(Err(failure)) if failure.ran == Ran::Yes && !failure.is_outage());
        refusals = if is_refusal { refusals + 1 } else { 0 };
        match outcome.unwrap_or_else(|_| Err(unanswered())) {
            Ok(Some(mut outcome)) => {
                outcome.insert("matched_at".into(), json!(now_ms()));
                return (WatcherState::Fired, outcome.into());
            }
            Err(failure) if failure.is(Kind::NoActiveSession) => break TAB_GONE.into(),
            Err(failure) if task::is_unknown(&failure) => {
                break "The engine has no task with this id. Check the id.".into();
            }
            Err(failure) if refusals == MAX_REFUSED_POLLS => {
                let silent = "The engine does not say how this task is doing. Check the id.";
                break format!("{silent} It said: {failure}");
            }
            reading => progress.note(reading.map(|_| json!("running"))),
        }
    };
    (WatcherState::Lost, because(&reason))
}

impl Progress {
    /// All watchers together write about fifty files a second.
    fn count(&self) {
        let share = Duration::from_millis(20) * self.watchers.all.lock().len() as u32;
        self.watcher.count_poll(share.max(Duration::from_millis(200)));
    }

    /// A failure is logged once, and by its code alone: its text may quote the script.
    fn note(&self, reading: Result<Value>) {
        let mut last = self.last.lock();
        if let Err(Failure { kind, .. }) = &reading
            && last.as_ref().err().is_none_or(|it| it.kind != *kind)
        {
            warn!(watcher = self.watcher.id, error = kind.code(), "a poll failed");
        }
        if let Some(places) =
            reading.as_ref().err().and_then(|failure| failure.details.get("may_be_in"))
        {
            *self.may_be_in.lock() = Some(places.clone());
        }
        *last = reading;
    }

    fn timed_out(&self, limit: Duration) -> Value {
        let (key, last) = match &*self.last.lock() {
            Ok(value) => ("last_value", value.clone()),
            Err(failure) => ("last_error", json!(failure.to_string())),
        };
        json!({ "timeout_ms": limit.as_millis() as u64, "fired_at": now_ms(), key: last })
    }
}
