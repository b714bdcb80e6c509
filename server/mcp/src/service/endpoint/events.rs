//! An event stream, which is opened again from its last event if it is cut.

use std::{num::NonZeroUsize, time::Duration};

use bytes::Bytes;
use reqwest::{
    RequestBuilder, Response,
    header::{CONTENT_TYPE, HeaderValue},
};
use sse_core::{SseDecoder, SseEvent};
use tokio::time::{sleep, timeout};

use crate::service::http::root_cause;

/// Unless the server names another with `retry`.
const USUAL_PAUSE: Duration = Duration::from_millis(100);
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
/// In a row, with no stream opened.
const MAX_FAILED_RESUMPTIONS: usize = 3;
/// A connection can be used again only if its stream is read to the end, which follows the answer.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct EventStream {
    response: Response,
    unread: Bytes,
    decoder: SseDecoder,
    pause: Duration,
}

pub(super) enum StreamEnd {
    TooLarge,
    Cut(String),
}

pub(super) fn is_event_stream(content_type: Option<&HeaderValue>) -> bool {
    content_type
        .is_some_and(|kind| kind.as_bytes().to_ascii_lowercase().starts_with(b"text/event-stream"))
}

impl EventStream {
    pub fn new(response: Response, max_event_bytes: usize) -> Self {
        let decoder = SseDecoder::with_limit(NonZeroUsize::MIN.saturating_add(max_event_bytes));
        Self { response, unread: Bytes::new(), decoder, pause: USUAL_PAUSE }
    }

    /// The next event's data. `reopen` gives a GET for the same session.
    pub async fn next(
        &mut self,
        reopen: impl Fn() -> Option<RequestBuilder>,
    ) -> Result<String, StreamEnd> {
        loop {
            let cause = match self.decoder.next(&mut self.unread) {
                Some(Ok(SseEvent::Message(event))) => return Ok(event.data),
                Some(Ok(SseEvent::Retry(milliseconds))) => {
                    self.pause = Duration::from_millis(milliseconds.into()).max(SHORTEST_PAUSE);
                    continue;
                }
                Some(Err(_)) => return Err(StreamEnd::TooLarge),
                None => match self.response.chunk().await {
                    Ok(Some(chunk)) => {
                        self.unread = chunk;
                        continue;
                    }
                    Ok(None) => "its stream ended first".into(),
                    Err(error) => root_cause(&error),
                },
            };
            self.response = self.resume(&reopen).await.ok_or(StreamEnd::Cut(cause))?;
            self.decoder.reconnect();
        }
    }

    /// `None` if the server gave its events no ids, or does not take the stream up again.
    async fn resume(&self, reopen: impl Fn() -> Option<RequestBuilder>) -> Option<Response> {
        let last_id = self.decoder.last_event_id().filter(|id| !id.is_empty())?;
        for _ in 0..MAX_FAILED_RESUMPTIONS {
            sleep(self.pause).await;
            match reopen()?.header("last-event-id", &**last_id).send().await {
                Ok(response) if response.status().is_server_error() => {}
                Ok(response) => {
                    let is_stream = is_event_stream(response.headers().get(CONTENT_TYPE));
                    return (response.status().is_success() && is_stream).then_some(response);
                }
                Err(_) => {}
            }
        }
        None
    }

    pub fn drain_in_background(mut self) {
        let draining = async move { while let Ok(Some(_)) = self.response.chunk().await {} };
        tokio::spawn(timeout(DRAIN_TIMEOUT, draining));
    }
}
