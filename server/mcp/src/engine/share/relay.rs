//! The holder's part: it passes on every window's calls, and gives each reply to the one that asked.

use std::{collections::HashMap, io};

use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    time::{MissedTickBehavior, interval, timeout},
};

use super::{
    HEARTBEAT, LONGEST_SILENCE,
    seat::Seat,
    wire::{self, News, Reader, Writer},
};
use crate::{
    Failure,
    engine::line::{Call, Event, FarEnd, Line, Route, TabId, caller_of},
};

type Window = UnboundedSender<Event>;

struct Relay {
    line: Line,
    windows: Vec<Window>,
    /// By the part of a call's id that names its caller.
    callers: HashMap<String, Window>,
    /// Each tab that is open, with its world, for windows that join later.
    tabs: Vec<(TabId, String)>,
}

/// Gives the holder's own line. When that is dropped the relay ends, and another window takes over.
pub(super) fn start(line: Line, seat: Seat) -> Line {
    let (own, own_end) = Line::pair(line.route);
    let mut relay = Relay {
        line,
        windows: vec![own_end.events.clone()],
        callers: HashMap::new(),
        tabs: Vec::new(),
    };
    tokio::spawn(async move {
        let failure = relay.run(seat, own_end).await;
        relay.tell_all(|| Event::Closed(failure.clone()));
    });
    own
}

impl Relay {
    async fn run(&mut self, mut seat: Seat, mut own: FarEnd) -> Failure {
        let (followers_calls, mut calls) = unbounded_channel();
        let mut heartbeat = interval(HEARTBEAT);
        heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                biased;
                _ = heartbeat.tick() => {
                    if !seat.is_still_ours() {
                        return Failure::connection_lost("another window took it over");
                    }
                    self.windows.retain(|window| !window.is_closed());
                    self.callers.retain(|_, window| !window.is_closed());
                }
                event = self.line.next() => match event {
                    Event::Closed(failure) => return failure,
                    event => self.distribute(event),
                },
                call = own.calls.recv() => match call {
                    Some(call) => self.send(call, &own.events),
                    None => return Failure::connection_lost("the window that held it let go"),
                },
                Some((call, window)) = calls.recv() => self.send(call, &window),
                stream = seat.listener.accept() => match stream {
                    Ok(stream) => self.admit(stream, seat.holder.token.clone(), followers_calls.clone()),
                    Err(error) => return Failure::connection_lost(error),
                },
            }
        }
    }

    fn send(&mut self, call: Call, window: &Window) {
        if !self.callers.get(caller_of(&call.id)).is_some_and(|known| known.same_channel(window)) {
            self.callers.insert(caller_of(&call.id).to_owned(), window.clone());
        }
        let _ = self.line.calls.send(call);
    }

    fn distribute(&mut self, event: Event) {
        match event {
            Event::TabOpened { world, tab } => {
                self.tell_all(|| Event::TabOpened { world: world.clone(), tab: tab.clone() });
                self.tabs.retain(|(open, _)| *open != tab);
                self.tabs.push((tab, world));
            }
            Event::TabClosed { tab } => {
                self.tell_all(|| Event::TabClosed { tab: tab.clone() });
                self.tabs.retain(|(open, _)| *open != tab);
            }
            Event::Reply { ref id, .. } | Event::NotSent { ref id } => {
                let _ = self.callers.get(caller_of(id)).map(|window| window.send(event));
            }
            Event::Closed(_) => {}
        }
    }

    fn tell_all(&self, event: impl Fn() -> Event) {
        for window in &self.windows {
            let _ = window.send(event());
        }
    }

    fn admit(
        &mut self,
        stream: impl AsyncRead + AsyncWrite + Send + 'static,
        token: String,
        calls: UnboundedSender<(Call, Window)>,
    ) {
        let (window, events) = unbounded_channel();
        for (tab, world) in self.tabs.iter().cloned() {
            let _ = window.send(Event::TabOpened { world, tab });
        }
        self.windows.push(window.clone());
        let (route, (mut reader, writer)) = (self.line.route, wire::split(stream));
        tokio::spawn(async move {
            if let Ok(Ok(true)) = timeout(LONGEST_SILENCE, reader.has_token(&token)).await {
                tokio::select! {
                    _ = take_calls(reader, window, calls) => {}
                    _ = tell_news(writer, route, events) => {}
                }
            }
        });
    }
}

async fn take_calls(
    mut reader: Reader,
    window: Window,
    calls: UnboundedSender<(Call, Window)>,
) -> io::Result<()> {
    loop {
        let _ = calls.send((reader.call().await?, window.clone()));
    }
}

async fn tell_news(
    mut writer: Writer,
    route: Route,
    mut events: UnboundedReceiver<Event>,
) -> io::Result<()> {
    let mut news = News::Welcome(route);
    loop {
        writer.json(&news).await?;
        if matches!(news, News::Event(Event::Closed(_))) {
            return writer.flush().await;
        }
        if events.is_empty() {
            writer.flush().await?;
        }
        news = match timeout(HEARTBEAT, events.recv()).await {
            Ok(Some(event)) => News::Event(event),
            Ok(None) => return Ok(()),
            Err(_) => News::Heartbeat,
        };
    }
}
