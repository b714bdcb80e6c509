//! A line to the engines: calls go down it and events come back, whatever carries them.

use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::{Failure, Json, Result};

/// One browser tab, or a headless engine. The wire calls it a session.
pub(crate) type TabId = Arc<str>;

pub(super) struct Call {
    pub id: String,
    pub tab: TabId,
    pub method: String,
    /// A JSON object.
    pub params: Bytes,
}

pub(super) enum Event {
    Reply {
        id: String,
        outcome: Result<Json>,
    },
    TabOpened {
        world: String,
        tab: TabId,
    },
    TabClosed {
        tab: TabId,
    },
    /// The last event of a line.
    Closed(Failure),
}

/// Dropping it hangs up.
pub(super) struct Line {
    pub calls: UnboundedSender<Call>,
    pub events: UnboundedReceiver<Event>,
}

pub(super) struct FarEnd {
    pub calls: UnboundedReceiver<Call>,
    pub events: UnboundedSender<Event>,
}

impl Line {
    pub fn pair() -> (Line, FarEnd) {
        let (calls, far_calls) = unbounded_channel();
        let (far_events, events) = unbounded_channel();
        (Line { calls, events }, FarEnd { calls: far_calls, events: far_events })
    }

    pub async fn next(&mut self) -> Event {
        self.events.recv().await.unwrap_or_else(|| Event::Closed(lost("it was hung up")))
    }
}

pub(super) fn lost(cause: impl std::fmt::Display) -> Failure {
    Failure::new("connection_lost", format!("The connection to the engine was lost: {cause}"))
}
