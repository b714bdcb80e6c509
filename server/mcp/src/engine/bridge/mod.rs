//! The websocket bridge to the user's tabs, which all windows of an install share.
//!
//! Its tasks talk through queues. A send fails only when the receiver has gone and wants nothing
//! more, and a wait that ends early is followed by a look at the state, so both results are dropped.

mod channel;
mod connection;
mod dialer;
mod frames;
mod link;
mod search;
mod share;
mod tabs;
mod websocket;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use serde_json::{Value, json};
use tokio::{
    sync::{mpsc, oneshot, watch},
    time::timeout,
};

use self::connection::{Command, Connection, ConnectionState, Delivery, Phase};
use super::request::TabId;
use crate::base::{Payload, Result, Route};
use crate::service::Service;

pub(super) use self::link::BridgeLink;

/// A handle to the connection with the bridge. Nothing is dialled until there is engine work.
#[derive(Clone)]
pub(crate) struct Bridge {
    service: Arc<Service>,
    commands: mpsc::UnboundedSender<Command>,
    state: watch::Receiver<ConnectionState>,
    has_dialled: Arc<AtomicBool>,
}

impl Bridge {
    pub fn start(service: Arc<Service>) -> Self {
        let (commands, inbox) = mpsc::unbounded_channel();
        let (publisher, state) = watch::channel(ConnectionState::default());
        tokio::spawn(Connection::new(dialer::Dialer::new(service.clone()), inbox, publisher).run());
        Self { service, commands, state, has_dialled: Arc::default() }
    }

    /// Starts dialling, or hangs up if the identity has changed.
    pub fn wake(&self) {
        self.command(Command::Dial);
    }

    /// Starts dialling, and gives the first dial a moment to come up.
    pub async fn start_listening(&self) {
        const FIRST_DIAL_TIMEOUT: Duration = Duration::from_millis(500);
        if !self.has_dialled.swap(true, Ordering::Relaxed) {
            self.wake();
            let mut state = self.state.clone();
            let dialled = state.wait_for(|state| !matches!(state.phase, Phase::Idle));
            timeout(FIRST_DIAL_TIMEOUT, dialled).await.ok();
        } else if !matches!(self.state.borrow().phase, Phase::Up(_)) {
            self.wake();
        }
    }

    pub async fn check(&self) -> Result<()> {
        /// The bridge accepts the socket of an unlinked install, and closes it right after.
        const TIME_TO_REFUSE: Duration = Duration::from_millis(200);
        self.wake();
        let mut state = self.state.clone();
        state.wait_for(|state| !matches!(state.phase, Phase::Idle)).await.ok();
        let down = state.wait_for(|state| matches!(state.phase, Phase::Down(..)));
        timeout(TIME_TO_REFUSE, down).await.ok();
        match &self.state.borrow().phase {
            Phase::Down(failure, _) => Err(failure.clone()),
            _ => Ok(()),
        }
    }

    pub fn status(&self) -> Option<Value> {
        let state = self.state.borrow();
        match &state.phase {
            Phase::Idle => None,
            Phase::Up(_) => {
                Some(json!({ "connected": true, "route": Route::Bridge, "tabs": state.tabs.len() }))
            }
            Phase::Down(failure, _) => {
                Some(json!({ "connected": false, "cause": failure.to_string() }))
            }
        }
    }

    fn command(&self, command: Command) {
        self.commands.send(command).ok();
    }

    async fn deliver(&self, tab: TabId, method: &str, params: Payload) -> Delivery {
        let (reply, delivery) = oneshot::channel();
        self.command(Command::Call { tab, method: method.to_owned(), params, reply });
        let mut awaited = AwaitedCall { bridge: self, delivery };
        (&mut awaited.delivery).await.unwrap_or(Delivery::NotSent)
    }
}

/// Tells the connection when its caller stops waiting.
struct AwaitedCall<'a> {
    bridge: &'a Bridge,
    delivery: oneshot::Receiver<Delivery>,
}

impl Drop for AwaitedCall<'_> {
    fn drop(&mut self) {
        if !self.delivery.is_terminated() {
            self.delivery.close();
            self.bridge.command(Command::CancelAbandoned);
        }
    }
}
