//! What the sockets of one process know of each other.

use std::collections::HashMap;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::outbox::{Asker, Outbox};
use crate::store::new_id;

#[derive(Default)]
pub struct Hub {
    changes: watch::Sender<()>,
    /// By user and session, so that one user's ids cannot reach or displace another's tabs.
    tabs: Mutex<HashMap<(String, String), Tab>>,
}

struct Tab {
    world: String,
    outbox: Outbox,
    /// By ids of our own, since two agents may choose the same.
    waiting: HashMap<String, Asker>,
}

impl Hub {
    /// Has every socket look again at its user's link, worlds and tabs.
    pub fn refresh(&self) {
        self.changes.send_replace(());
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// The session and the world of each of a user's tabs.
    pub fn tabs_of(&self, user: &str) -> Vec<(String, String)> {
        let tabs = self.tabs.lock();
        let own = tabs.iter().filter(|((owner, _), _)| owner == user);
        own.map(|((_, session), tab)| (session.clone(), tab.world.clone())).collect()
    }

    /// A tab that reloads takes its session over.
    pub fn join(&self, user: &str, session: &str, world: &str, outbox: &Outbox) {
        let tab = Tab { world: world.into(), outbox: outbox.clone(), waiting: HashMap::new() };
        self.tabs.lock().insert((user.into(), session.into()), tab);
        self.refresh();
    }

    pub fn leave(&self, outbox: &Outbox) {
        self.tabs.lock().retain(|_, tab| !tab.outbox.is(outbox));
        self.refresh();
    }

    pub fn forward(
        &self,
        user: &str,
        session: &str,
        method: &str,
        params: Value,
        mut asker: Asker,
    ) {
        let mut tabs = self.tabs.lock();
        let Some(tab) = tabs.get_mut(&(user.into(), session.into())) else {
            return asker.fail(
                "forbidden",
                "the session is gone or another user's; connect to the world again",
            );
        };
        let id = new_id("rpc");
        let mut call =
            json!({ "type": "rpc.call", "id": id, "target_session": session, "method": method });
        call["params"] = params;
        tab.outbox.send(&call);
        tab.waiting.insert(id, asker);
    }

    /// Whoever waits for a tab's answer to the call `id`.
    pub fn asker(&self, user: &str, session: &str, id: &str) -> Option<Asker> {
        self.tabs.lock().get_mut(&(user.into(), session.into()))?.waiting.remove(id)
    }
}
