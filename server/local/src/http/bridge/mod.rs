//! The websocket between agents and engines: headless ones, and tabs of a browser.

mod ide;
mod socket;
mod tab;

use axum::{
    extract::{State, WebSocketUpgrade},
    http::HeaderMap,
    response::Response,
};
use serde::Deserialize;

use self::socket::Socket;
use super::extract::{Params, bearer, linked_user};
use crate::{Error, Result, app::App};

const MESSAGE_BYTES: usize = 128 << 20;

/// A world's headless session is this, its guid, a hyphen and the id of its engine's run.
const HEADLESS: &str = "ses_headless_";

const NOT_LINKED: u16 = 4401;

#[derive(Deserialize)]
pub struct Join {
    role: Role,
    world_guid: Option<String>,
    session_id: Option<String>,
    /// A browser cannot set a header on a websocket.
    token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    Ide,
    Browser,
}

/// Who is on a socket.
struct Peer {
    app: App,
    secret: String,
    user: String,
}

impl Peer {
    async fn identify(app: App, secret: String) -> Result<Self> {
        let user = linked_user(app.install(&secret).await?)?;
        Ok(Self { app, secret, user })
    }

    /// Fails once the install is unlinked, or linked to someone else.
    async fn confirm(&self) -> Result<()> {
        if linked_user(self.app.install(&self.secret).await?)? != self.user {
            return Err(Error::Unauthorized("this install now has another user"));
        }
        Ok(())
    }
}

pub async fn upgrade(
    State(app): State<App>,
    Params(join): Params<Join>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Result<Response> {
    // A database that cannot open is a 500 with its cause, and not a socket that closes.
    app.read(|_| Ok(())).await?;
    let secret = bearer(&headers).map(str::to_owned).or(join.token).unwrap_or_default();
    let tab = match join.role {
        Role::Ide => None,
        Role::Browser => Some(tab::Address::new(join.world_guid, join.session_id)?),
    };
    let upgrade = upgrade.max_message_size(MESSAGE_BYTES).max_frame_size(MESSAGE_BYTES);
    Ok(upgrade.on_upgrade(|socket| async {
        let mut socket = Socket::new(socket, &app.hub);
        let outcome = match (Peer::identify(app, secret).await, tab) {
            (Ok(peer), None) => ide::serve(&peer, &mut socket).await,
            (Ok(peer), Some(address)) => tab::serve(&peer, &address, &mut socket).await,
            (Err(error), _) => Err(error),
        };
        match outcome {
            Ok(()) => {}
            Err(Error::Unauthorized(_)) => socket.close(NOT_LINKED, "not linked"),
            Err(Error::NotFound(_)) => socket.close(4403, "the world is gone or another user's"),
            Err(_) => socket.close(1011, "the local database failed"),
        }
    }))
}
