//! The way to the engines that run in the user's tabs.

mod bridge;
mod connection;
mod dialer;
mod frames;
mod line;
pub(crate) mod reply;
mod search;
mod tabs;
mod target;

use std::sync::Arc;

use bytes::Bytes;
use connection::{Command, Connection, Delivery, Phase, State};
pub(crate) use line::TabId;
use serde_json::{Value, json};
pub(crate) use target::{Answer, Request, Target};
use tokio::sync::{mpsc, oneshot, watch};

use crate::service::Service;

/// A handle to the connection. Nothing is dialled until there is engine work.
#[derive(Clone)]
pub(crate) struct Engine {
    service: Arc<Service>,
    commands: mpsc::UnboundedSender<Command>,
    state: watch::Receiver<State>,
}

impl Engine {
    pub fn start(service: Arc<Service>) -> Self {
        let (commands, inbox) = mpsc::unbounded_channel();
        let (publisher, state) = watch::channel(State::default());
        tokio::spawn(Connection::new(dialer::Dialer::new(service.clone()), inbox, publisher).run());
        Self { service, commands, state }
    }

    /// Starts dialling, or hangs up if the identity has changed.
    pub fn wake(&self) {
        self.command(Command::Dial);
    }

    pub fn status(&self) -> Option<Value> {
        let state = self.state.borrow();
        match &state.phase {
            Phase::Idle => None,
            Phase::Up(_) => Some(json!({ "connected": true, "tabs": state.tabs.len() })),
            Phase::Down(failure, _) => {
                Some(json!({ "connected": false, "cause": failure.message }))
            }
        }
    }

    fn command(&self, command: Command) {
        let _ = self.commands.send(command);
    }

    async fn deliver(&self, tab: TabId, method: &str, params: Bytes) -> Delivery {
        let (reply, delivery) = oneshot::channel();
        self.command(Command::Call { tab, method: method.to_owned(), params, reply });
        delivery.await.unwrap_or(Delivery::NotSent)
    }
}
