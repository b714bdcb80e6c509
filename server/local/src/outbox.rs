//! What leaves on a websocket.

use axum::extract::ws::Message;
use serde_json::{Value, json};
use tokio::sync::mpsc;

/// Frames for a socket. Those that come after it has closed have no reader, and are let go.
#[derive(Clone)]
pub struct Outbox(pub mpsc::UnboundedSender<Message>);

impl Outbox {
    pub fn push(&self, message: Message) {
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
