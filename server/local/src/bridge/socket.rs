//! One websocket: what arrives on it, and a queue for what leaves.

use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, Utf8Bytes, WebSocket, close_code};
use futures_util::{SinkExt, StreamExt, stream::SplitStream};
use serde_json::{Value, json};
use tokio::{
    sync::{mpsc, watch},
    time::{Instant, Interval, MissedTickBehavior, interval_at},
};
use tokio_tungstenite::tungstenite;

use super::Hub;

const PING_EVERY: Duration = Duration::from_secs(30);

pub enum Event {
    Text(Utf8Bytes),
    /// Worlds, tabs or links may have changed.
    Refresh,
}

pub struct Socket {
    incoming: SplitStream<WebSocket>,
    pub outbox: Outbox,
    changes: watch::Receiver<()>,
    pings: Interval,
}

/// Frames for a socket. Those that come after it has closed have no reader, and are let go.
#[derive(Clone)]
pub struct Outbox(mpsc::UnboundedSender<Message>);

impl Socket {
    pub fn new(socket: WebSocket, hub: &Hub) -> Self {
        let (mut sink, incoming) = socket.split();
        let (outbox, mut queue) = mpsc::unbounded_channel();
        // Writing has its own task, or two large frames that cross would each wait for the other.
        tokio::spawn(async move {
            while let Some(message) = queue.recv().await
                && sink.send(message).await.is_ok()
            {}
            sink.close().await.ok();
        });
        let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
        pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self { incoming, outbox: Outbox(outbox), changes: hub.changes(), pings }
    }

    /// `None` once the socket has closed.
    pub async fn next(&mut self) -> Option<Event> {
        loop {
            let message = tokio::select! {
                biased;
                Ok(()) = self.changes.changed() => return Some(Event::Refresh),
                _ = self.pings.tick() => {
                    self.outbox.push(Message::Ping(Default::default()));
                    return Some(Event::Refresh);
                }
                message = self.incoming.next() => message?,
            };
            match message {
                Ok(Message::Text(text)) => return Some(Event::Text(text)),
                Ok(_) => {}
                Err(error) => {
                    if let Some(tungstenite::Error::Capacity(_)) = error.into_inner().downcast_ref()
                    {
                        self.close(close_code::SIZE, "the message is over 128 MiB");
                    }
                    return None;
                }
            }
        }
    }

    pub fn close(&self, code: u16, reason: &'static str) {
        self.outbox.push(Message::Close(Some(CloseFrame { code, reason: reason.into() })));
    }
}

impl Outbox {
    fn push(&self, message: Message) {
        self.0.send(message).ok();
    }

    pub fn send(&self, frame: &Value) {
        self.push(Message::text(frame.to_string()));
    }

    pub fn is(&self, other: &Self) -> bool {
        self.0.same_channel(&other.0)
    }
}

/// Where the answer to one call goes. A call that is let go without one fails, so none is lost.
pub struct Asker {
    outbox: Option<Outbox>,
    id: Value,
}

impl Asker {
    pub fn new(outbox: &Outbox, id: Value) -> Self {
        Self { outbox: Some(outbox.clone()), id }
    }

    /// Sends a frame under the id of the call.
    pub fn relay(&mut self, mut frame: serde_json::Map<String, Value>) {
        if let Some(outbox) = self.outbox.take() {
            frame.insert("id".into(), self.id.take());
            outbox.send(&frame.into());
        }
    }

    pub fn succeed(&mut self, result: Value) {
        let fields = [("type".into(), "rpc.response".into()), ("result".into(), result)];
        self.relay(fields.into_iter().collect());
    }

    pub fn fail(&mut self, code: &str, message: &str) {
        let fields = [("type", "rpc.error"), ("code", code), ("message", message)];
        self.relay(fields.into_iter().map(|(name, text)| (name.into(), json!(text))).collect());
    }
}

impl Drop for Asker {
    fn drop(&mut self) {
        // An agent sends a `forbidden` call again, which must not happen to one that may have run.
        let message = "the session closed before it answered, and the call may have run; check before repeating it";
        self.fail("outcome_unknown", message);
    }
}
