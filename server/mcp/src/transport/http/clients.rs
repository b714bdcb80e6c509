//! The server's clients: how many there may be, and for how long.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use tokio::time::{Instant, sleep};
use zeromind_common::Environment;

use super::{key::Key, seat::Seat};
use crate::{Result, Session, settings::number};

const MAX_CLIENTS: usize = 256;
const IDLE_MS: u32 = 60 * 60 * 1000;

pub(super) struct Clients {
    root: Arc<Session>,
    idle: Duration,
    /// Those with a session id. rmcp keeps and expires them.
    pub sessions: Arc<LocalSessionManager>,
    /// Each with the time that it was last in use.
    stateless: Mutex<HashMap<Key, (Arc<Seat>, Instant)>>,
    all: Mutex<Vec<Weak<Seat>>>,
}

impl Clients {
    pub fn new(root: Arc<Session>) -> Result<Self> {
        let idle = idle_limit()?;
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(idle);
        let sessions = Arc::new(sessions);
        Ok(Self { root, idle, sessions, stateless: Mutex::default(), all: Mutex::default() })
    }

    pub fn has_room(&self) -> bool {
        self.all.lock().iter().filter(|seat| seat.strong_count() > 0).count() < MAX_CLIENTS
    }

    pub fn admit(&self, key: Option<&Key>) -> Arc<Seat> {
        let may_be_shared = matches!(key, Some(Key::Program(_)));
        let seat = Arc::new(Seat::new(self.root.sibling(), may_be_shared));
        let mut all = self.all.lock();
        all.retain(|seat| seat.strong_count() > 0);
        all.push(Arc::downgrade(&seat));
        seat
    }

    /// None when the client is new and there is no room.
    pub fn stateless(&self, key: Key) -> Option<Arc<Seat>> {
        let mut seats = self.stateless.lock();
        let known = seats.get(&key).map(|(seat, _)| seat.clone());
        let seat = known.or_else(|| self.has_room().then(|| self.admit(Some(&key))))?;
        seats.insert(key, (seat.clone(), Instant::now()));
        Some(seat)
    }

    pub async fn expire_idle(&self) -> Infallible {
        loop {
            sleep(self.idle / 10).await;
            self.stateless.lock().retain(|_, (seat, used)| {
                // A request in flight holds it too.
                if Arc::strong_count(seat) > 1 {
                    *used = Instant::now();
                }
                used.elapsed() < self.idle
            });
        }
    }

    pub fn stop(&self) {
        for seat in self.all.lock().iter().filter_map(Weak::upgrade) {
            seat.session.watchers.cancel_all("The server stopped.");
        }
    }
}

fn idle_limit() -> Result<Duration> {
    Ok(Duration::from_millis(
        number(Environment::of_process(), "ZEROMIND_HTTP_IDLE_MS", IDLE_MS)?.into(),
    ))
}
