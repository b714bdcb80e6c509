//! A channel by way of the leading window.

use std::io;

use tokio::{
    sync::mpsc::{UnboundedReceiver, UnboundedSender},
    time::timeout,
};

use super::election::{Election, Leader};
use super::wire::{self, Message, Reader, Writer};
use super::{SILENCE_TIMEOUT, socket};
use crate::base::{Failure, Kind, Route};
use crate::engine::bridge::channel::{Channel, ChannelEnd, Event, Rpc};

/// Nothing if the leader does not answer.
pub(super) async fn join(election: &Election, leader: Leader) -> Option<Channel> {
    let (reader, mut writer) = wire::split(socket::connect(&leader.address).await.ok()?);
    writer.part(leader.token.as_bytes()).await.and(writer.flush().await).ok()?;
    let mut follower = Follower { reader, election: election.clone(), leader };
    let Message::Welcome(Route::Bridge) = follower.next().await? else { return None };
    let (channel, ChannelEnd { calls, events }) = Channel::pair();
    tokio::spawn(async move {
        tokio::select! {
            () = follower.pass_on(&events) => {}
            Ok(()) = send(calls, writer) => {}
        }
    });
    Some(channel)
}

struct Follower {
    reader: Reader,
    election: Election,
    leader: Leader,
}

impl Follower {
    async fn next(&mut self) -> Option<Message> {
        let message = timeout(SILENCE_TIMEOUT, self.reader.json()).await;
        message.inspect_err(|_| self.election.evict(&self.leader)).ok()?.ok()
    }

    async fn pass_on(&mut self, events: &UnboundedSender<Event>) {
        while let Some(message) = self.next().await {
            if let Message::Event(mut event) = message {
                // Read from JSON, an engine's code would pass for our kind of that name.
                if let Event::Reply { outcome: Err(failure), .. } = &mut event {
                    *failure =
                        Failure::of_engine(Kind::of_engine(&failure.kind.code()), &failure.cause);
                }
                events.send(event).ok();
            }
        }
        let gone = Failure::connection_lost("the window that held it has gone");
        events.send(Event::Closed(gone)).ok();
    }
}

async fn send(mut calls: UnboundedReceiver<Rpc>, mut writer: Writer) -> io::Result<()> {
    while let Some(call) = calls.recv().await {
        writer.call(call).await?;
        if calls.is_empty() {
            writer.flush().await?;
        }
    }
    Ok(())
}
