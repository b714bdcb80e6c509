//! A channel to the engines: calls go down it and events come back, on our own socket or through another window.

use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::base::{Failure, Json, Payload, Result};
use crate::engine::TabId;

/// Whether a tab is an engine of the local stack. Such an engine answers every call, can cancel one,
/// and can undo.
pub(super) fn is_headless(tab: &str) -> bool {
    tab.starts_with("ses_headless_")
}

/// A call's id is its caller's, a dash, and a number.
pub(super) fn caller_of(id: &str) -> &str {
    id.split_once('-').map_or(id, |(caller, _)| caller)
}

pub(super) struct Rpc {
    pub id: String,
    pub tab: TabId,
    pub method: String,
    /// A JSON object.
    pub params: Payload,
}

/// `NotSent` says that a call is known not to have run. `Closed` is a channel's last event.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Event {
    NotSent { id: String },
    Reply { id: String, outcome: Result<Json> },
    TabOpened { world: String, tab: TabId },
    TabClosed { tab: TabId },
    Closed(Failure),
}

/// Dropping it hangs up.
pub(super) struct Channel {
    pub calls: UnboundedSender<Rpc>,
    pub events: UnboundedReceiver<Event>,
}

pub(super) struct ChannelEnd {
    pub calls: UnboundedReceiver<Rpc>,
    pub events: UnboundedSender<Event>,
}

impl Channel {
    pub fn pair() -> (Channel, ChannelEnd) {
        let (calls, far_calls) = unbounded_channel();
        let (far_events, events) = unbounded_channel();
        (Channel { calls, events }, ChannelEnd { calls: far_calls, events: far_events })
    }

    pub async fn next(&mut self) -> Event {
        let event = self.events.recv().await;
        event.unwrap_or_else(|| Event::Closed(Failure::connection_lost("it was hung up")))
    }
}
