//! One websocket, and what arrives on it.

use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, Utf8Bytes, WebSocket, close_code};
use futures_util::{SinkExt, StreamExt, stream::SplitStream};
use tokio::{
    sync::{mpsc, watch},
    time::{Instant, Interval, MissedTickBehavior, interval_at},
};
use tokio_tungstenite::tungstenite;

use crate::{hub::Hub, outbox::Outbox};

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
