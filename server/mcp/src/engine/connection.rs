//! The one task that owns the line: it dials, redials, and hands each reply to its caller.

use std::{collections::HashMap, path::PathBuf, sync::Arc, time::Duration};

use bytes::Bytes;
use tokio::{
    sync::{mpsc::UnboundedReceiver, oneshot, watch},
    time::{Instant, sleep_until},
};

use super::{
    dialer::Dialer,
    line::{Call, Event, Line, Route, TabId},
    tabs::{Standing, Tabs},
};
use crate::{Failure, Json, Result, service::Credentials};

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A line that lasts this long ends the outage, so the next pause starts short again.
const STEADY: Duration = Duration::from_secs(5);

pub(super) enum Command {
    /// Someone is waiting for the line, or the identity has changed.
    Dial,
    Call {
        tab: TabId,
        method: String,
        params: Bytes,
        reply: oneshot::Sender<Delivery>,
    },
    Mark(TabId, Standing),
    Forget(TabId),
}

pub(super) enum Delivery {
    Answered(Result<Json>),
    NotSent,
    /// Sent, but the line went down first.
    Interrupted(Failure),
}

#[derive(Default)]
pub(super) enum Phase {
    #[default]
    Idle,
    Up(Arc<Credentials>, Route),
    Down(Failure, Instant),
}

#[derive(Default)]
pub(super) struct State {
    pub phase: Phase,
    pub tabs: Tabs,
}

/// Whether dialling again can help without the user doing something first.
pub(super) fn may_pass(failure: &Failure) -> bool {
    !["not_linked", "untrusted_certificate", "invalid_setting", "newer_format"]
        .contains(&&*failure.code)
}

pub(super) struct Connection {
    dialer: Dialer,
    commands: UnboundedReceiver<Command>,
    state: watch::Sender<State>,
    pending: HashMap<String, oneshot::Sender<Delivery>>,
    /// Keeps our ids apart from those of other windows on the same install.
    id_prefix: String,
    calls_sent: u64,
    tabs_file: Option<PathBuf>,
}

impl Connection {
    pub fn new(
        dialer: Dialer,
        commands: UnboundedReceiver<Command>,
        state: watch::Sender<State>,
    ) -> Self {
        let id_prefix = crate::random_id();
        Self {
            dialer,
            commands,
            state,
            pending: HashMap::new(),
            id_prefix,
            calls_sent: 0,
            tabs_file: None,
        }
    }

    /// Returns when the last handle to the engine is gone.
    pub async fn run(mut self) -> Option<()> {
        let mut pause = SHORTEST_PAUSE;
        self.rest(Instant::now(), None).await?;
        loop {
            let dialled_at = Instant::now();
            let failure = match self.dialer.dial().await {
                Ok((line, credentials)) => {
                    let up_since = Instant::now();
                    let failure = self.serve(line, credentials).await?;
                    if up_since.elapsed() > STEADY {
                        pause = SHORTEST_PAUSE;
                    }
                    failure
                }
                Err(failure) => failure,
            };
            let redial =
                may_pass(&failure).then(|| Instant::now() + pause.mul_f32(1.0 + fastrand::f32()));
            pause = (pause * 2).min(LONGEST_PAUSE / 2);
            self.go_down(failure);
            self.rest(dialled_at + SHORTEST_PAUSE, redial).await?;
        }
    }

    /// Waits for `redial`, or for someone to ask, but at least until `earliest`.
    async fn rest(&mut self, earliest: Instant, mut redial: Option<Instant>) -> Option<()> {
        loop {
            tokio::select! {
                () = sleep_until(redial.unwrap_or(earliest)), if redial.is_some() => return Some(()),
                command = self.commands.recv() => match command? {
                    Command::Dial => redial = Some(earliest),
                    command => self.obey(command, None),
                },
            }
        }
    }

    async fn serve(&mut self, mut line: Line, credentials: Arc<Credentials>) -> Option<Failure> {
        self.go_up(credentials.clone(), line.route);
        let mut tabs_changed = false;
        loop {
            tokio::select! {
                biased;
                event = line.next() => {
                    tabs_changed |= matches!(event, Event::TabOpened { .. } | Event::TabClosed { .. });
                    if let Err(failure) = self.hear(event) {
                        return Some(failure);
                    }
                }
                command = self.commands.recv() => match command? {
                    Command::Dial if !self.dialer.is_current(&credentials) => {
                        return Some(Failure::connection_lost("the identity changed"));
                    }
                    command => {
                        tabs_changed |= matches!(command, Command::Forget(_));
                        self.obey(command, Some(&line));
                    }
                },
            }
            if line.events.is_empty()
                && std::mem::take(&mut tabs_changed)
                && let Some(file) = &self.tabs_file
            {
                self.state.borrow().tabs.remember(file);
            }
        }
    }

    fn go_up(&mut self, credentials: Arc<Credentials>, route: Route) {
        self.tabs_file = self.dialer.tabs_file(&credentials).filter(|_| route == Route::Bridge);
        self.state.send_modify(|state| {
            self.tabs_file.iter().for_each(|file| state.tabs.recall(file));
            state.phase = Phase::Up(credentials, route);
        });
    }

    fn go_down(&mut self, failure: Failure) {
        for (_, reply) in self.pending.drain() {
            let _ = reply.send(Delivery::Interrupted(failure.clone()));
        }
        self.state.send_modify(|state| {
            state.tabs.doubt_all();
            state.phase = Phase::Down(failure, Instant::now());
        });
    }

    fn obey(&mut self, command: Command, line: Option<&Line>) {
        match command {
            Command::Dial => {}
            Command::Mark(tab, standing) if line.is_some() => {
                self.state.send_modify(|state| state.tabs.set(&tab, standing));
            }
            Command::Mark(..) => {}
            Command::Forget(tab) => self.state.send_modify(|state| state.tabs.close(&tab)),
            Command::Call { reply, .. } if reply.is_closed() => {}
            Command::Call { tab, method, params, reply } => {
                self.calls_sent += 1;
                let id = format!("{}-{}", self.id_prefix, self.calls_sent);
                let call = Call { id: id.clone(), tab, method, params };
                if line.is_none_or(|line| line.calls.send(call).is_err()) {
                    let _ = reply.send(Delivery::NotSent);
                    return;
                }
                if self.pending.len() == self.pending.capacity() {
                    self.pending.retain(|_, reply| !reply.is_closed());
                }
                self.pending.insert(id, reply);
            }
        }
    }

    fn settle(&mut self, id: &str, delivery: Delivery) {
        let _ = self.pending.remove(id).map(|reply| reply.send(delivery));
    }

    fn hear(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Reply { id, outcome } => self.settle(&id, Delivery::Answered(outcome)),
            Event::NotSent { id } => self.settle(&id, Delivery::NotSent),
            Event::TabOpened { world, tab } => {
                self.state.send_modify(|state| state.tabs.open(world, tab))
            }
            Event::TabClosed { tab } => self.state.send_modify(|state| state.tabs.close(&tab)),
            Event::Closed(failure) => return Err(failure),
        }
        Ok(())
    }
}
