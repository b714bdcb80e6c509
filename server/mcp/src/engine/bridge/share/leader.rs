//! The leader's part: it passes on every window's calls, and gives each reply to the one that asked.

use std::{collections::HashMap, io};

use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    time::{MissedTickBehavior, interval, timeout},
};

use super::election::Lease;
use super::wire::{self, Message, Reader, Writer};
use super::{HEARTBEAT, SILENCE_TIMEOUT};
use crate::base::{Failure, Route};
use crate::engine::{
    TabId,
    bridge::channel::{Channel, ChannelEnd, Event, Rpc, caller_of},
};

type WindowEvents = UnboundedSender<Event>;

struct Relay {
    channel: Channel,
    windows: Vec<WindowEvents>,
    /// By the part of a call's id that names its caller.
    callers: HashMap<String, WindowEvents>,
    /// Each tab that is open, with its world, for windows that join later.
    tabs: Vec<(TabId, String)>,
}

/// Gives the leader's own channel. When that is dropped the relay ends, and another window takes over.
pub(super) fn start(channel: Channel, lease: Lease) -> Channel {
    let (own, own_end) = Channel::pair();
    let windows = vec![own_end.events.clone()];
    let mut relay = Relay { channel, windows, callers: HashMap::new(), tabs: Vec::new() };
    tokio::spawn(async move {
        let failure = relay.run(lease, own_end).await;
        relay.tell_all(&Event::Closed(failure));
    });
    own
}

impl Relay {
    async fn run(&mut self, mut lease: Lease, mut own: ChannelEnd) -> Failure {
        let (followers_calls, mut calls) = unbounded_channel();
        let mut heartbeat = interval(HEARTBEAT);
        heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                biased;
                _ = heartbeat.tick() => {
                    if !lease.is_still_ours() {
                        return Failure::connection_lost("another window took it over");
                    }
                    self.windows.retain(|window| !window.is_closed());
                    self.callers.retain(|_, window| !window.is_closed());
                }
                event = self.channel.next() => match event {
                    Event::Closed(failure) => return failure,
                    event => self.distribute(event),
                },
                call = own.calls.recv() => match call {
                    Some(call) => self.send(call, &own.events),
                    None => return Failure::connection_lost("the window that held it let go"),
                },
                Some((call, window)) = calls.recv() => self.send(call, &window),
                stream = lease.listener.accept() => match stream {
                    Ok(stream) => self.admit(stream, lease.leader.token.clone(), followers_calls.clone()),
                    Err(error) => return Failure::connection_lost(error),
                },
            }
        }
    }

    fn send(&mut self, call: Rpc, window: &WindowEvents) {
        if !self.callers.get(caller_of(&call.id)).is_some_and(|known| known.same_channel(window)) {
            self.callers.insert(caller_of(&call.id).to_owned(), window.clone());
        }
        self.channel.calls.send(call).ok();
    }

    fn distribute(&mut self, event: Event) {
        match &event {
            Event::TabOpened { tab, .. } | Event::TabClosed { tab } => {
                self.tell_all(&event);
                self.tabs.retain(|(open, _)| open != tab);
                if let Event::TabOpened { world, tab } = event {
                    self.tabs.push((tab, world));
                }
            }
            Event::Reply { id, .. } | Event::NotSent { id } => {
                if let Some(window) = self.callers.get(caller_of(id)) {
                    window.send(event).ok();
                }
            }
            Event::Closed(_) => {}
        }
    }

    fn tell_all(&self, event: &Event) {
        self.windows.iter().for_each(|window| _ = window.send(event.clone()));
    }

    fn admit(
        &mut self,
        stream: impl AsyncRead + AsyncWrite + Send + 'static,
        token: String,
        calls: UnboundedSender<(Rpc, WindowEvents)>,
    ) {
        let (window, events) = unbounded_channel();
        for (tab, world) in self.tabs.iter().cloned() {
            window.send(Event::TabOpened { world, tab }).ok();
        }
        self.windows.push(window.clone());
        let (mut reader, writer) = wire::split(stream);
        tokio::spawn(async move {
            if let Ok(Ok(true)) = timeout(SILENCE_TIMEOUT, reader.has_token(&token)).await {
                tokio::select! {
                    _ = take_calls(reader, window, calls) => {}
                    _ = send_messages(writer, events) => {}
                }
            }
        });
    }
}

async fn take_calls(
    mut reader: Reader,
    window: WindowEvents,
    calls: UnboundedSender<(Rpc, WindowEvents)>,
) -> io::Result<()> {
    loop {
        calls.send((reader.call().await?, window.clone())).ok();
    }
}

async fn send_messages(mut writer: Writer, mut events: UnboundedReceiver<Event>) -> io::Result<()> {
    let mut message = Message::Welcome(Route::Bridge);
    loop {
        writer.json(&message).await?;
        if matches!(message, Message::Event(Event::Closed(_))) {
            return writer.flush().await;
        }
        if events.is_empty() {
            writer.flush().await?;
        }
        message = match timeout(HEARTBEAT, events.recv()).await {
            Ok(Some(event)) => Message::Event(event),
            Ok(None) => return Ok(()),
            Err(_) => Message::Heartbeat,
        };
    }
}
