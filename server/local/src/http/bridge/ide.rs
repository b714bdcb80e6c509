//! The socket of an agent: it hears of its user's sessions, and calls them.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::socket::{Event, Socket};
use super::{HEADLESS, Peer};
use crate::app::App;
use crate::outbox::{Asker, Outbox};
use crate::store::worlds;
use crate::{Error, Result};

/// Read first and alone, so that a call which is wrong in any other way still gets its answer.
#[derive(Deserialize)]
struct Envelope {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    id: Value,
}

#[derive(Deserialize)]
struct Call {
    target_session: String,
    method: String,
    params: Option<Value>,
}

/// Each with its world.
type Sessions = HashSet<(String, String)>;
/// The calls of one socket that headless engines may still be running, by their ids.
type Running = HashMap<String, JoinHandle<()>>;

pub async fn serve(peer: &Peer, socket: &mut Socket) -> Result<()> {
    let (mut announced, mut running) = (Sessions::new(), Running::new());
    announce(peer, &socket.outbox, &mut announced).await?;
    while let Some(event) = socket.next().await {
        match event {
            Event::Text(text) => dispatch(peer, &socket.outbox, &text, &announced, &mut running),
            Event::Refresh => announce(peer, &socket.outbox, &mut announced).await?,
        }
    }
    Ok(())
}

/// Tells the agent how its sessions differ from those in `announced`.
async fn announce(peer: &Peer, outbox: &Outbox, announced: &mut Sessions) -> Result<()> {
    peer.confirm().await?;
    let user = peer.user.clone();
    let worlds = peer.app.read(move |db| worlds::list(db, &user)).await?;
    let headless =
        worlds.into_iter().map(|world| (headless_session(&peer.app, &world.guid), world.guid));
    let open: Vec<_> = headless.chain(peer.app.hub.tabs_of(&peer.user)).collect();

    let before = std::mem::replace(announced, open.iter().cloned().collect());
    for (session, world) in before.difference(announced) {
        let reason = match session.starts_with(HEADLESS) {
            true if open.iter().any(|(_, other)| other == world) => "engine_restarted",
            true => "world_deleted",
            false => "tab_closed",
        };
        outbox.send(&json!({ "type": "session.closed", "session_id": session, "reason": reason }));
    }
    for (session, world) in open.iter().filter(|session| !before.contains(session)) {
        outbox.send(&json!({
            "type": "session.opened",
            "world_guid": world,
            "session_id": session,
            "user_id": peer.user,
        }));
    }
    Ok(())
}

fn headless_session(app: &App, world: &str) -> String {
    format!("{HEADLESS}{world}-{}", app.engines.run_id(world))
}

fn dispatch(peer: &Peer, outbox: &Outbox, text: &str, announced: &Sessions, running: &mut Running) {
    let refuse = |asker: &mut Asker, cause: serde_json::Error| {
        asker.fail("bad_request", &format!("cannot read the call: {cause}"));
    };
    let (id, mut asker) = match serde_json::from_str(text) {
        Ok(Envelope { kind, id }) if kind == "rpc.call" => (id.to_string(), Asker::new(outbox, id)),
        Ok(_) => return,
        Err(cause) => return refuse(&mut Asker::new(outbox, Value::Null), cause),
    };
    let Call { target_session, method, params } = match serde_json::from_str(text) {
        Ok(call) => call,
        Err(cause) => return refuse(&mut asker, cause),
    };
    let params = params.unwrap_or_else(|| json!({}));
    let Some((world, run)) =
        target_session.strip_prefix(HEADLESS).and_then(|id| id.split_once('-'))
    else {
        return peer.app.hub.forward(&peer.user, &target_session, &method, params, asker);
    };
    running.retain(|_, call| !call.is_finished());
    if method == "cancel" {
        let call = running.remove(&params["id"].to_string());
        return asker.succeed(json!({ "cancelled": call.inspect(JoinHandle::abort).is_some() }));
    }
    // A task of its own, so that the call runs to its end even if the socket closes.
    let was_announced = announced.contains(&(target_session.clone(), world.into()));
    let target = HeadlessTarget { world: world.into(), run: run.into(), was_announced };
    let call = call_headless(peer.app.clone(), peer.user.clone(), target, method, params, asker);
    running.insert(id, tokio::spawn(call));
}

struct HeadlessTarget {
    world: String,
    run: String,
    was_announced: bool,
}

async fn call_headless(
    app: App,
    user: String,
    HeadlessTarget { world, run, was_announced }: HeadlessTarget,
    method: String,
    params: Value,
    mut asker: Asker,
) {
    // One row by its key, which takes less time than handing the read to another thread.
    let world = match app.store.read(|db| worlds::owned(db, &user, &world)) {
        Ok(world) => world.guid,
        Err(gone @ Error::NotFound(_)) => {
            // Another process has trashed it. The agent now forgets this session, so if the world
            // comes back, even before the next refresh, it must have a new one.
            if was_announced {
                app.engines.close(&world);
                app.hub.refresh();
            }
            return asker.fail("forbidden", &gone.to_string());
        }
        Err(error) => return asker.fail("internal", &error.to_string()),
    };
    if app.engines.run_id(&world) != run {
        app.hub.refresh();
        return asker.fail("forbidden", "that session has ended; the world now has a new one");
    }
    match app.engines.call(&user, &world, &method, params).await {
        Ok(result) => asker.succeed(result),
        Err(fault) => asker.fail(&fault.code, &fault.message),
    }
}
