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

use super::key::Key;
use crate::base::{ProjectFolder, Result, settings::duration};
use crate::server::{Server, Session};
use crate::tools::Role;
use crate::transport::handler::{ClientHandler, Via};

const MAX_CLIENTS: usize = 256;
const IDLE_MS: u32 = 60 * 60 * 1000;

pub(super) struct Clients {
    server: Server,
    folder: ProjectFolder,
    idle: Duration,
    /// Those with a session id. rmcp keeps and expires them.
    pub sessions: Arc<LocalSessionManager>,
    /// Each with the time that it was last in use.
    stateless: Mutex<HashMap<Key, (Arc<ClientHandler>, Instant)>>,
    all: Mutex<Vec<Weak<ClientHandler>>>,
}

impl Clients {
    pub fn new(server: Server, folder: ProjectFolder) -> Result<Self> {
        let idle = duration(Environment::of_process(), "ZEROMIND_HTTP_IDLE_MS", IDLE_MS)?;
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(idle);
        let sessions = Arc::new(sessions);
        Ok(Self {
            server,
            folder,
            idle,
            sessions,
            stateless: Mutex::default(),
            all: Mutex::default(),
        })
    }

    pub fn has_room(&self) -> bool {
        self.all.lock().iter().filter(|handler| handler.strong_count() > 0).count() < MAX_CLIENTS
    }

    pub fn admit(&self, key: Option<&Key>) -> Arc<ClientHandler> {
        let via = if let Some(Key::Program(_)) = key { Via::SharedKey } else { Via::Http };
        let handler = Arc::new(ClientHandler::new(
            Session::of_window(&self.server, Role::OneOfManyWindows, self.folder.clone()),
            via,
        ));
        let mut all = self.all.lock();
        all.retain(|handler| handler.strong_count() > 0);
        all.push(Arc::downgrade(&handler));
        handler
    }

    /// None when the client is new and there is no room.
    pub fn stateless(&self, key: Key) -> Option<Arc<ClientHandler>> {
        let mut handlers = self.stateless.lock();
        let known = handlers.get(&key).map(|(handler, _)| handler.clone());
        let handler = known.or_else(|| self.has_room().then(|| self.admit(Some(&key))))?;
        handlers.insert(key, (handler.clone(), Instant::now()));
        Some(handler)
    }

    pub async fn expire_idle(&self) -> Infallible {
        loop {
            sleep(self.idle / 10).await;
            self.stateless.lock().retain(|_, (handler, used)| {
                // A request in flight holds it too.
                if Arc::strong_count(handler) > 1 {
                    *used = Instant::now();
                }
                used.elapsed() < self.idle
            });
        }
    }

    pub fn stop(&self) {
        for handler in self.all.lock().iter().filter_map(Weak::upgrade) {
            handler.current.session().close("The server stopped.");
        }
    }
}
