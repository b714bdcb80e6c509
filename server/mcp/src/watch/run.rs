//! The polling loops.

use std::{sync::Arc, time::Duration};

use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::{
    Matcher, Source, Subject, Watcher, WatcherState, Watchers,
    polls::unanswered,
    record::{because, now_ms},
    task::{self, Task},
};
use crate::{Caller, Result, engine::Target};

/// `watch` answers at once, so it waits only this long to learn that a script cannot work.
const FIRST_POLL_PATIENCE: Duration = Duration::from_secs(1);
const TASK_POLL_INTERVAL: Duration = Duration::from_millis(250);
const TASK_POLL_DEADLINE: Duration = Duration::from_secs(10);
/// In a row. Some engines refuse an unknown id with no code that says so.
const MAX_REFUSED_POLLS: u32 = 12;
const TASK_TIMEOUT: Duration = Duration::from_secs(6 * 60 * 60);

pub(crate) struct Condition {
    pub source: Source,
    pub matcher: Matcher,
    pub interval: Duration,
    pub timeout: Duration,
    pub label: Option<String>,
}

/// The field of a timeout's record that tells how the last poll went.
type LastPoll = Option<(&'static str, Value)>;

impl Watchers {
    /// Also gives the error of the first poll, if it had one that may pass.
    pub async fn watch(
        self: &Arc<Self>,
        caller: Arc<dyn Caller>,
        target: Arc<Target>,
        condition: Condition,
    ) -> Result<(Arc<Watcher>, Option<String>)> {
        let Condition { source, matcher, interval, timeout: limit, label } = condition;
        let mut asked_at = Instant::now();
        let mut value = match timeout(FIRST_POLL_PATIENCE, source.read(&target)).await {
            Ok(Err(failure)) if !failure.is_outage() && source.cannot_compile(&target).await => {
                return Err(failure);
            }
            value => value.unwrap_or_else(|_| Err(unanswered())),
        };
        let first_error = value.as_ref().err().map(|failure| failure.message.clone());
        let subject = Subject { label, source: json!(source), matcher: json!(matcher) };
        let watcher = self.add(caller, &target, subject)?;
        let (this, running) = (self.clone(), watcher.clone());
        let on_file = source.is_file();
        let poll = self.polls.share(target, source);
        tokio::spawn(async move {
            let mut last = None;
            let polling = async {
                loop {
                    running.count_poll(this.refresh_interval());
                    match value {
                        Ok(value) if matcher.accepts(&value, on_file) => {
                            return (
                                WatcherState::Fired,
                                json!({ "value": value, "matched_at": now_ms() }),
                            );
                        }
                        Ok(value) => last = Some(("last_value", value)),
                        Err(failure) => last = Some(("last_error", json!(failure.message))),
                    }
                    sleep_until(asked_at + interval).await;
                    (asked_at, value) = this.polls.read(&poll, asked_at).await;
                }
            };
            if !running.follow(limit, polling).await {
                running.time_out(limit, last);
            }
        });
        Ok((watcher, first_error))
    }

    pub fn follow_task(
        self: &Arc<Self>,
        caller: Arc<dyn Caller>,
        target: Arc<Target>,
        task: Task,
        label: String,
    ) -> Result<Arc<Watcher>> {
        let source = json!({ "task_id": task.id.value(), "session_id": task.tab });
        let is_same = |watcher: &&Arc<Watcher>| {
            !watcher.has_ended() && watcher.record.borrow().source == source
        };
        if let Some(watcher) = self.all.lock().iter().find(is_same) {
            return Ok(watcher.clone());
        }
        let subject =
            Subject { label: Some(label), source, matcher: json!({ "one_of": task::END_STATES }) };
        let watcher = self.add(caller, &target, subject)?;
        let (this, running) = (self.clone(), watcher.clone());
        tokio::spawn(async move {
            let mut last = None;
            let polling = async {
                let (started, mut refusals) = (Instant::now(), 0);
                loop {
                    // The longer a task has run, the less a moment's delay matters.
                    sleep(
                        (started.elapsed() / 20).clamp(TASK_POLL_INTERVAL, 8 * TASK_POLL_INTERVAL),
                    )
                    .await;
                    this.polls.turn().await;
                    let outcome = tokio::select! {
                        biased;
                        () = target.left(&task.tab) => {
                            let reason = "The tab closed or reloaded, and the task went with it.";
                            return (WatcherState::Lost, because(reason));
                        }
                        outcome = timeout(TASK_POLL_DEADLINE, task.outcome(&target)) => outcome,
                    };
                    running.count_poll(this.refresh_interval());
                    let is_refusal = matches!(&outcome, Ok(Err(failure)) if !failure.is_outage());
                    refusals = if is_refusal { refusals + 1 } else { 0 };
                    match outcome.unwrap_or_else(|_| Err(unanswered())) {
                        Ok(Some(mut outcome)) => {
                            outcome.insert("matched_at".into(), json!(now_ms()));
                            return (WatcherState::Fired, outcome.into());
                        }
                        Err(failure) if task::is_unknown(&failure) => {
                            let reason = "The engine has no task with this id. Check the id.";
                            return (WatcherState::Lost, because(reason));
                        }
                        Err(failure) if refusals == MAX_REFUSED_POLLS => {
                            let reason = format!(
                                "The engine does not say how this task is doing. Check the id. It said: {failure}"
                            );
                            return (WatcherState::Lost, because(&reason));
                        }
                        Ok(None) => last = Some(("last_value", json!("running"))),
                        Err(failure) => last = Some(("last_error", json!(failure.message))),
                    }
                }
            };
            if !running.follow(TASK_TIMEOUT, polling).await {
                running.time_out(TASK_TIMEOUT, last);
            }
        });
        Ok(watcher)
    }

    /// Keeps all watchers together to about fifty file writes a second.
    fn refresh_interval(&self) -> Duration {
        Duration::from_millis(200).max(Duration::from_millis(20) * self.all.lock().len() as u32)
    }
}

impl Watcher {
    /// False if `limit` ran out first.
    async fn follow(
        &self,
        limit: Duration,
        polling: impl Future<Output = (WatcherState, Value)>,
    ) -> bool {
        tokio::select! {
            biased;
            () = self.ended() => true,
            (state, outcome) = polling => { self.end(state, outcome); true }
            () = sleep(limit) => false,
        }
    }

    fn time_out(&self, limit: Duration, last: LastPoll) {
        let (key, last) = last.unwrap_or(("last_error", json!(unanswered().message)));
        let outcome =
            json!({ "timeout_ms": limit.as_millis() as u64, "fired_at": now_ms(), key: last });
        self.end(WatcherState::Timeout, outcome);
    }
}
