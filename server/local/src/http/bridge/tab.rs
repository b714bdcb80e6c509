//! The socket of an engine in a browser.

use serde::Deserialize;

use super::socket::{Event, Socket};
use super::{HEADLESS, Peer};
use crate::{Error, Result, store::worlds};

pub struct Address {
    world: String,
    session: String,
}

impl Address {
    pub fn new(world: Option<String>, session: Option<String>) -> Result<Self> {
        let address = world.zip(session.filter(|session| !session.starts_with(HEADLESS)));
        address.map(|(world, session)| Self { world, session }).ok_or_else(|| {
            Error::Invalid("a tab needs a world_guid, and a session_id of its own".into())
        })
    }
}

#[derive(Deserialize)]
struct TabAnswer {
    id: String,
}

pub async fn serve(peer: &Peer, address: &Address, socket: &mut Socket) -> Result<()> {
    admit(peer, address).await?;
    peer.app.hub.join(&peer.user, &address.session, &address.world, &socket.outbox);
    let outcome = relay(peer, address, socket).await;
    peer.app.hub.leave(&socket.outbox);
    outcome
}

async fn admit(peer: &Peer, address: &Address) -> Result<()> {
    peer.confirm().await?;
    let (user, world) = (peer.user.clone(), address.world.clone());
    peer.app.read(move |db| worlds::owned(db, &user, &world)).await.map(drop)
}

async fn relay(peer: &Peer, address: &Address, socket: &mut Socket) -> Result<()> {
    while let Some(event) = socket.next().await {
        let Event::Text(text) = event else {
            admit(peer, address).await?;
            continue;
        };
        if let Ok(TabAnswer { id }) = serde_json::from_str(&text)
            && let Some(mut asker) = peer.app.hub.asker(&peer.user, &address.session, &id)
        {
            match serde_json::from_str(&text) {
                Ok(frame) => asker.relay(frame),
                Err(cause) => asker.fail("internal", &format!("cannot read the answer: {cause}")),
            }
        }
    }
    Ok(())
}
