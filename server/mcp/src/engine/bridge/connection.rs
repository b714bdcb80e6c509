//! The one task that owns the channel: it dials, redials, and hands each reply to its caller.

use std::{collections::HashMap, path::PathBuf, sync::Arc, time::Duration};

use tokio::{
    sync::{mpsc::UnboundedReceiver, oneshot, watch},
    time::{Instant, sleep_until},
};
use tracing::{info, warn};

use super::channel::{Channel, Event, Rpc, is_headless};
use super::dialer::Dialer;
use super::tabs::{Liveness, Tabs};
use crate::base::{Credentials, Failure, Json, Outlook, Payload, Result, random_id};
use crate::engine::TabId;

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A channel that lasts this long ends the outage, so the next pause starts short again.
const STABLE_AFTER: Duration = Duration::from_secs(5);

/// `Dial` says that someone is waiting for the channel, or that the identity has changed.
pub(super) enum Command {
    Dial,
    Call {
        tab: TabId,
        method: String,
        params: Payload,
        reply: oneshot::Sender<Delivery>,
    },
    /// A caller has stopped waiting.
    CancelAbandoned,
    Mark(TabId, Liveness),
    Forget(TabId),
}

pub(super) enum Delivery {
    Answered(Result<Json>),
    NotSent,
    /// Sent, but the channel went down first.
    Interrupted(Failure),
}

#[derive(Default)]
pub(super) enum Phase {
    #[default]
    Idle,
    Up(Arc<Credentials>),
    Down(Failure, Instant),
}

#[derive(Default)]
pub(super) struct ConnectionState {
    pub phase: Phase,
    pub tabs: Tabs,
}

pub(super) struct Connection {
    dialer: Dialer,
    commands: UnboundedReceiver<Command>,
    state: watch::Sender<ConnectionState>,
    pending: HashMap<String, (TabId, oneshot::Sender<Delivery>)>,
    /// Keeps our ids apart from those of other windows on the same install.
    id_prefix: String,
    calls_sent: u64,
    tabs_file: Option<PathBuf>,
}

impl Connection {
    pub fn new(
        dialer: Dialer,
        commands: UnboundedReceiver<Command>,
        state: watch::Sender<ConnectionState>,
    ) -> Self {
        let (pending, id_prefix) = (HashMap::new(), random_id());
        Self { dialer, commands, state, pending, id_prefix, calls_sent: 0, tabs_file: None }
    }

    /// Returns when the last handle to the engine is gone.
    pub async fn run(mut self) -> Option<()> {
        let mut pause = SHORTEST_PAUSE;
        self.wait_to_dial(Instant::now(), None).await?;
        loop {
            let dialled_at = Instant::now();
            let failure = match self.dialer.dial().await {
                Ok((channel, credentials)) => {
                    let up_since = Instant::now();
                    let failure = self.serve(channel, credentials).await?;
                    if up_since.elapsed() > STABLE_AFTER {
                        pause = SHORTEST_PAUSE;
                    }
                    failure
                }
                Err(failure) => failure,
            };
            let redial = (failure.outlook() != Outlook::NeedsUser && self.dialer.is_the_route())
                .then(|| Instant::now() + pause.mul_f32(1.0 + fastrand::f32()));
            pause = (pause * 2).min(LONGEST_PAUSE / 2);
            self.go_down(failure);
            self.wait_to_dial(dialled_at + SHORTEST_PAUSE, redial).await?;
        }
    }

    /// Waits for `redial`, or for someone to ask, but at least until `earliest`.
    async fn wait_to_dial(&mut self, earliest: Instant, mut redial: Option<Instant>) -> Option<()> {
        loop {
            tokio::select! {
                () = sleep_until(redial.unwrap_or(earliest)), if redial.is_some() => return Some(()),
                command = self.commands.recv() => match command? {
                    Command::Dial => redial = Some(earliest),
                    command => self.carry_out(command, None),
                },
            }
        }
    }

    async fn serve(
        &mut self,
        mut channel: Channel,
        credentials: Arc<Credentials>,
    ) -> Option<Failure> {
        self.go_up(credentials.clone());
        let mut tabs_changed = false;
        loop {
            tokio::select! {
                biased;
                event = channel.next() => {
                    tabs_changed |= matches!(event, Event::TabOpened { .. } | Event::TabClosed { .. });
                    if let Err(failure) = self.receive(event) {
                        return Some(failure);
                    }
                }
                command = self.commands.recv() => match command? {
                    Command::Dial if !self.dialer.is_current(&credentials) => {
                        return Some(Failure::connection_lost("the identity changed"));
                    }
                    command => {
                        tabs_changed |= matches!(command, Command::Forget(_));
                        self.carry_out(command, Some(&channel));
                    }
                },
            }
            if channel.events.is_empty()
                && std::mem::take(&mut tabs_changed)
                && let Some(file) = &self.tabs_file
            {
                self.state.borrow().tabs.remember(file);
            }
        }
    }

    fn go_up(&mut self, credentials: Arc<Credentials>) {
        self.tabs_file = self.dialer.tabs_file(&credentials);
        info!("the bridge is up");
        self.state.send_modify(|state| {
            self.tabs_file.iter().for_each(|file| state.tabs.recall(file));
            state.phase = Phase::Up(credentials);
        });
    }

    fn go_down(&mut self, failure: Failure) {
        match &self.state.borrow().phase {
            Phase::Down(known, _) if *known == failure => {}
            _ => warn!(error = failure.kind.code(), failure.cause, "the connection is down"),
        }
        for (_, (_, reply)) in self.pending.drain() {
            reply.send(Delivery::Interrupted(failure.clone())).ok();
        }
        self.state.send_modify(|state| {
            state.tabs.doubt_all();
            state.phase = Phase::Down(failure, Instant::now());
        });
    }

    fn carry_out(&mut self, command: Command, channel: Option<&Channel>) {
        match command {
            Command::Mark(tab, liveness) if channel.is_some() => {
                self.state.send_modify(|state| state.tabs.set(&tab, liveness));
            }
            Command::Dial | Command::Mark(..) => {}
            Command::Forget(tab) => self.state.send_modify(|state| state.tabs.close(&tab)),
            Command::Call { reply, .. } if reply.is_closed() => {}
            Command::Call { tab, method, params, reply } => {
                match self.send(channel, tab.clone(), method, params) {
                    Some(id) => _ = self.pending.insert(id, (tab, reply)),
                    None => _ = reply.send(Delivery::NotSent),
                }
            }
            Command::CancelAbandoned => {
                let abandoned: Vec<_> =
                    self.pending.extract_if(|_, (_, reply)| reply.is_closed()).collect();
                for (id, (tab, _)) in abandoned.into_iter().filter(|(_, (tab, _))| is_headless(tab))
                {
                    let params = serde_json::json!({ "id": id }).to_string();
                    self.send(channel, tab, "cancel".into(), params.into());
                }
            }
        }
    }

    /// Gives the call's id, if it is on its way.
    fn send(
        &mut self,
        channel: Option<&Channel>,
        tab: TabId,
        method: String,
        params: Payload,
    ) -> Option<String> {
        self.calls_sent += 1;
        let id = format!("{}-{}", self.id_prefix, self.calls_sent);
        channel?.calls.send(Rpc { id: id.clone(), tab, method, params }).ok()?;
        Some(id)
    }

    fn settle(&mut self, id: &str, delivery: Delivery) {
        self.pending.remove(id).map(|(_, reply)| reply.send(delivery));
    }

    fn receive(&mut self, event: Event) -> Result<()> {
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
