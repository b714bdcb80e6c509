//! A line by way of the window that holds the real one.

use std::io;

use tokio::{
    sync::mpsc::{UnboundedReceiver, UnboundedSender},
    time::timeout,
};

use super::{
    LONGEST_SILENCE, channel,
    seat::{Holder, Seating},
    wire::{self, News, Reader, Writer},
};
use crate::{
    Failure,
    engine::line::{Call, Event, FarEnd, Line},
};

/// Nothing while there is no holder to join.
pub(super) async fn join(seating: &Seating) -> Option<Line> {
    let holder = seating.holder()?;
    let (reader, mut writer) = wire::split(channel::connect(&holder.address).await.ok()?);
    writer.part(holder.token.as_bytes()).await.and(writer.flush().await).ok()?;
    let mut listener = Listener { reader, seating: seating.clone(), holder };
    let News::Welcome(route) = listener.next().await? else { return None };
    let (line, FarEnd { calls, events }) = Line::pair(route);
    tokio::spawn(async move {
        tokio::select! {
            () = listener.pass_on(&events) => {}
            Ok(()) = send(calls, writer) => {}
        }
    });
    Some(line)
}

struct Listener {
    reader: Reader,
    seating: Seating,
    holder: Holder,
}

impl Listener {
    async fn next(&mut self) -> Option<News> {
        let news = timeout(LONGEST_SILENCE, self.reader.json()).await;
        news.inspect_err(|_| self.seating.evict(&self.holder)).ok()?.ok()
    }

    async fn pass_on(&mut self, events: &UnboundedSender<Event>) {
        while let Some(news) = self.next().await {
            if let News::Event(event) = news {
                let _ = events.send(event);
            }
        }
        let _ = events
            .send(Event::Closed(Failure::connection_lost("the window that held it has gone")));
    }
}

async fn send(mut calls: UnboundedReceiver<Call>, mut writer: Writer) -> io::Result<()> {
    while let Some(call) = calls.recv().await {
        writer.call(call).await?;
        if calls.is_empty() {
            writer.flush().await?;
        }
    }
    Ok(())
}
