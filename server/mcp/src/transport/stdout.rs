//! Writes messages to standard output, one at a time.

use std::{io, sync::Arc};

use rmcp::{
    ErrorData,
    model::{JsonRpcMessage, ServerJsonRpcMessage},
};
use tokio::{
    io::{AsyncWrite, AsyncWriteExt},
    sync::Mutex,
};

use crate::base::output::MAX_REPLY_BYTES;

#[derive(Clone)]
pub(super) struct Stdout(pub Arc<Mutex<Box<dyn AsyncWrite + Send + Unpin>>>);

impl Stdout {
    /// Returns once all that was sent before has been written.
    pub async fn drained(&self) {
        drop(self.0.lock().await);
    }

    pub async fn send(self, message: ServerJsonRpcMessage) -> io::Result<()> {
        let mut output = self.0.lock().await;
        let mut line = serde_json::to_vec(&message)?;
        if line.len() > MAX_REPLY_BYTES {
            let id = match message {
                JsonRpcMessage::Response(response) => Some(response.id),
                JsonRpcMessage::Error(error) => error.id,
                // A watcher's outcome is still to be had from `wait`.
                _ => return Ok(()),
            };
            let error =
                ErrorData::internal_error("The reply would be over 10 MiB. Ask for less.", None);
            line = serde_json::to_vec(&ServerJsonRpcMessage::error(error, id))?;
        }
        line.push(b'\n');
        output.write_all(&line).await?;
        output.flush().await
    }
}
