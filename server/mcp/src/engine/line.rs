//! A line to the engines: calls go down it and events come back, whatever carries them.

use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::{Failure, Json, Result};

/// One browser tab, or a headless engine. The wire calls it a session.
pub(crate) type TabId = Arc<str>;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Route {
    Bridge,
    Hosted,
}

/// On the hosted route tabs have to be asked for. A call of this method names a world as its tab.
pub(super) const LOCATE: &str = "zeromind/locate";

/// A call's id is its caller's, a dash, and a number.
pub(super) fn caller_of(id: &str) -> &str {
    id.split_once('-').map_or(id, |(caller, _)| caller)
}

pub(super) struct Call {
    pub id: String,
    pub tab: TabId,
    pub method: String,
    /// A JSON object.
    pub params: Bytes,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Event {
    /// The call is known not to have run.
    NotSent {
        id: String,
    },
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
    pub route: Route,
    pub calls: UnboundedSender<Call>,
    pub events: UnboundedReceiver<Event>,
}

pub(super) struct FarEnd {
    pub calls: UnboundedReceiver<Call>,
    pub events: UnboundedSender<Event>,
}

impl Line {
    pub fn pair(route: Route) -> (Line, FarEnd) {
        let (calls, far_calls) = unbounded_channel();
        let (far_events, events) = unbounded_channel();
        (Line { route, calls, events }, FarEnd { calls: far_calls, events: far_events })
    }

    pub async fn next(&mut self) -> Event {
        self.events
            .recv()
            .await
            .unwrap_or_else(|| Event::Closed(Failure::connection_lost("it was hung up")))
    }
}
