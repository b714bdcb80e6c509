//! What windows send each other: parts, each after its length.

use std::{io, pin::Pin};

use futures_util::StreamExt;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, BufWriter};

use crate::base::Route;
use crate::engine::bridge::channel::{Event, Rpc};

/// Windows of two releases run together after an update. Raise this when an older one could not
/// understand a message; a window follows only a leader of its own version.
pub(super) const VERSION: u32 = 1;

/// From the leader. The first is `Welcome`.
#[derive(Serialize, Deserialize)]
pub(super) enum Message {
    Welcome(Route),
    Heartbeat,
    Event(Event),
}

pub(super) struct Reader(BufReader<Pin<Box<dyn AsyncRead + Send>>>);
pub(super) struct Writer(BufWriter<Pin<Box<dyn AsyncWrite + Send>>>);

pub(super) fn split(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> (Reader, Writer) {
    let (reader, writer) = tokio::io::split(stream);
    (Reader(BufReader::new(Box::pin(reader))), Writer(BufWriter::new(Box::pin(writer))))
}

impl Reader {
    /// Read before the other side is trusted, so its length is ours to say.
    pub async fn has_token(&mut self, token: &str) -> io::Result<bool> {
        Ok(self.0.read_u64().await? == token.len() as u64
            && self.bytes(token.len()).await? == token.as_bytes())
    }

    pub async fn json<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        Ok(serde_json::from_slice(&self.part().await?)?)
    }

    pub async fn call(&mut self) -> io::Result<Rpc> {
        let (id, tab, method) = self.json().await?;
        Ok(Rpc { id, tab, method, params: self.part().await?.into() })
    }

    async fn part(&mut self) -> io::Result<Vec<u8>> {
        let length = self.0.read_u64().await?;
        self.bytes(u32::try_from(length).map_err(io::Error::other)? as usize).await
    }

    async fn bytes(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes).await?;
        Ok(bytes)
    }
}

impl Writer {
    pub async fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.part(&serde_json::to_vec(value)?).await
    }

    pub async fn call(&mut self, Rpc { id, tab, method, params }: Rpc) -> io::Result<()> {
        self.json(&(id, tab, method)).await?;
        self.0.write_u64(params.len() as u64).await?;
        let mut pieces = params.pieces();
        while let Some(piece) = pieces.next().await {
            self.0.write_all(&piece?).await?;
        }
        Ok(())
    }

    pub async fn part(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_u64(bytes.len() as u64).await?;
        self.0.write_all(bytes).await
    }

    pub async fn flush(&mut self) -> io::Result<()> {
        self.0.flush().await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Kind;

    #[test]
    fn the_messages_of_version_1_keep_their_meaning() {
        assert_eq!(VERSION, 1);
        let closed = r#"{"Event":{"Closed":{"code":"not_linked","message":"a","details":{}}}}"#;
        let read = serde_json::from_str(closed).unwrap();
        assert!(matches!(read, Message::Event(Event::Closed(it)) if it.is(Kind::NotLinked)));
        for text in [
            r#"{"Welcome":"hosted"}"#,
            r#""Heartbeat""#,
            r#"{"Event":{"NotSent":{"id":"a-1"}}}"#,
            r#"{"Event":{"Reply":{"id":"a-1","outcome":{"Ok":{"n":1.50}}}}}"#,
            r#"{"Event":{"Reply":{"id":"a-1","outcome":{"Err":{"code":"x","message":"a","remedy":"","details":{}}}}}}"#,
            r#"{"Event":{"TabOpened":{"world":"w","tab":"t"}}}"#,
            r#"{"Event":{"TabClosed":{"tab":"t"}}}"#,
        ] {
            let message: Message = serde_json::from_str(text).unwrap();
            assert_eq!(serde_json::to_string(&message).unwrap(), text);
        }
    }
}
