//! The websocket to the service's bridge.

use std::time::Duration;

use bytes::Bytes;
use futures_util::{
    SinkExt, StreamExt,
    stream::{SplitSink, SplitStream},
};
use reqwest::{Client, StatusCode, Upgraded, header};
use tokio::{
    sync::mpsc::{UnboundedReceiver, UnboundedSender},
    time::{Instant, timeout},
};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        self, Message,
        handshake::{client::generate_key, derive_accept_key},
        protocol::{
            CloseFrame, Role, WebSocketConfig,
            frame::{
                Frame,
                coding::{Data, OpCode},
            },
        },
    },
};
use tracing::warn;

use super::channel::{Channel, ChannelEnd, Event, Rpc};
use super::frames;
use crate::base::{Credentials, Failure, Result, Settings, failure, payload::PIECE_BYTES};
use crate::service::{explain_refusal, http};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const PING_INTERVAL: Duration = Duration::from_secs(5);
const SILENCE_TIMEOUT: Duration = Duration::from_secs(15);

type Socket = WebSocketStream<TimedReader>;

pub(super) async fn dial(
    settings: &Settings,
    client: &Client,
    identity: &Credentials,
) -> Result<Channel> {
    let bridge = settings.bridge.as_str();
    let silent =
        |_| failure!(Unreachable, "The bridge at {bridge} does not answer.", "Try again later.");
    let upgraded =
        timeout(HANDSHAKE_TIMEOUT, upgrade(settings, client, identity)).await.map_err(silent)??;
    let limit = Some(settings.max_received_bytes());
    let config = WebSocketConfig::default()
        .max_message_size(limit)
        .max_frame_size(limit)
        .read_buffer_size(64 << 10);
    let socket =
        Socket::from_raw_socket(with_silence_timeout(upgraded), Role::Client, Some(config)).await;
    let (channel, ChannelEnd { calls, events }) = Channel::pair();
    tokio::spawn(async move {
        let (sink, stream) = socket.split();
        let failure = tokio::select! {
            failure = receive(stream, &events) => failure,
            // After a failed write the reader has the better reason, such as a close code.
            Ok(()) = Sender { sink, next_ping: Instant::now() + PING_INTERVAL }.run(calls) => return,
        };
        events.send(Event::Closed(failure)).ok();
    });
    Ok(channel)
}

type TimedReader = std::pin::Pin<Box<tokio_io_timeout::TimeoutReader<Upgraded>>>;

/// Silence is measured in bytes, not frames: a large frame on a slow network is a sign of life.
fn with_silence_timeout(upgraded: Upgraded) -> TimedReader {
    let mut reader = tokio_io_timeout::TimeoutReader::new(upgraded);
    reader.set_timeout(Some(SILENCE_TIMEOUT));
    Box::pin(reader)
}

/// The handshake goes through reqwest, which knows about proxies.
async fn upgrade(settings: &Settings, client: &Client, identity: &Credentials) -> Result<Upgraded> {
    let mut url = settings.bridge.join(&["v1", "bridge"])?;
    url.set_query(Some("role=ide"));
    let key = generate_key();
    let request = client
        .get(url.clone())
        .bearer_auth(&identity.install_secret)
        .header(header::CONNECTION, "Upgrade")
        .header(header::UPGRADE, "websocket")
        .header(header::SEC_WEBSOCKET_VERSION, "13")
        .header(header::SEC_WEBSOCKET_KEY, &key);
    let response = request.send().await.map_err(|error| http::unreachable(&url, &error))?;
    if response.status() != StatusCode::SWITCHING_PROTOCOLS {
        return Err(explain_refusal(response, Some(identity)).await);
    }
    let accept = response.headers().get(header::SEC_WEBSOCKET_ACCEPT);
    if accept.is_none_or(|accept| *accept != derive_accept_key(key.as_bytes())) {
        let failure = Failure::connection_lost("the bridge's handshake was wrong");
        return Err(failure.advise("Is a proxy in the way?"));
    }
    response.upgrade().await.map_err(|error| http::unreachable(&url, &error))
}

async fn receive(mut stream: SplitStream<Socket>, events: &UnboundedSender<Event>) -> Failure {
    loop {
        match stream.next().await {
            Some(Ok(Message::Text(text))) => match frames::event(&text) {
                Some(event) => _ = events.send(event),
                None => warn!(kind = frames::kind(&text), bytes = text.len(), "unknown frame"),
            },
            Some(Ok(Message::Close(Some(frame)))) => return closed(&frame),
            Some(Ok(Message::Close(None))) | None => {
                return Failure::connection_lost("the bridge closed it");
            }
            Some(Ok(_)) => {}
            Some(Err(tungstenite::Error::Capacity(_))) => {
                return failure!(
                    TooLarge,
                    "A reply was too large to be read at all.",
                    "Ask for less at a time."
                );
            }
            Some(Err(error)) => return Failure::connection_lost(http::root_cause(&error)),
        }
    }
}

fn closed(frame: &CloseFrame) -> Failure {
    match u16::from(frame.code) {
        4401 => Failure::not_linked(),
        1009 => failure!(
            TooLarge,
            "The bridge closed with 1009: a message was larger than it takes.",
            "Send a smaller one, and set ZEROMIND_MAX_MESSAGE_BYTES to have such calls refused early."
        ),
        code => Failure::connection_lost(format_args!("the bridge closed it with code {code}")),
    }
}

struct Sender {
    sink: SplitSink<Socket, Message>,
    next_ping: Instant,
}

impl Sender {
    async fn run(mut self, mut calls: UnboundedReceiver<Rpc>) -> tungstenite::Result<()> {
        loop {
            match tokio::time::timeout_at(self.next_ping, calls.recv()).await {
                Ok(Some(call)) => self.call(call).await?,
                Ok(None) => return self.sink.close().await.or(Ok(())),
                Err(_) => {}
            }
            self.ping_when_due().await?;
            if calls.is_empty() {
                self.sink.flush().await?;
            }
        }
    }

    async fn call(&mut self, call: Rpc) -> tungstenite::Result<()> {
        let head = frames::call_head(&call);
        let fragment = |bytes: Bytes, kind, last| {
            Message::Frame(Frame::message(bytes, OpCode::Data(kind), last))
        };
        if let Some(params) = call.params.in_memory().filter(|it| it.len() <= PIECE_BYTES) {
            let whole = [head.as_bytes(), params, b"}"].concat();
            return self.sink.feed(fragment(whole.into(), Data::Text, true)).await;
        }
        // A long call goes in pieces, so that it is never copied whole and pings fit in between.
        self.sink.feed(fragment(head.into(), Data::Text, false)).await?;
        let mut pieces = call.params.pieces();
        while let Some(piece) = pieces.next().await {
            self.sink.send(fragment(piece?, Data::Continue, false)).await?;
            self.ping_when_due().await?;
        }
        self.sink.feed(fragment("}".into(), Data::Continue, true)).await
    }

    async fn ping_when_due(&mut self) -> tungstenite::Result<()> {
        if Instant::now() >= self.next_ping {
            self.next_ping = Instant::now() + PING_INTERVAL;
            self.sink.send(Message::Ping(Bytes::new())).await?;
        }
        Ok(())
    }
}
