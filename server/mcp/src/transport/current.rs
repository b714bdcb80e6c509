//! The session that serves a client. An editor names its project only after the server has
//! started, and that project may be on another service.

use std::sync::Arc;

use tokio::sync::watch;

use super::codex::Queue;
use crate::base::ProjectFolder;
use crate::server::{Server, Session};
use crate::tools::Role;

/// A session, and what the transport keeps for it.
#[derive(Clone)]
pub(super) struct Serving {
    pub session: Arc<Session>,
    pub codex: Arc<Queue>,
    /// From before the first listing, so that no change falls between that and a subscription.
    tool_changes: watch::Receiver<()>,
}

impl Serving {
    fn new(session: Arc<Session>) -> Self {
        let codex = Queue::new(&session.workspace.watchers);
        Self { codex, tool_changes: session.server.registry.changes(), session }
    }
}

pub(super) struct CurrentSession {
    serving: watch::Sender<Serving>,
    /// It has seen the first session, so every later one is news to its clones.
    moves: watch::Receiver<Serving>,
}

impl CurrentSession {
    pub fn new(session: Arc<Session>) -> Self {
        let (serving, moves) = watch::channel(Serving::new(session));
        Self { serving, moves }
    }

    pub fn serving(&self) -> Serving {
        self.serving.borrow().clone()
    }

    pub fn session(&self) -> Arc<Session> {
        self.serving.borrow().session.clone()
    }

    /// Goes on in another project. Only a change of service takes a new session.
    pub fn move_to(&self, server: &Server, folder: ProjectFolder) {
        let session = self.session();
        if Arc::ptr_eq(&session.server.service, &server.service) {
            return session.workspace.move_to(folder);
        }
        let left = self.serving.send_replace(Serving::new(Session::of_window(
            server,
            Role::OnlyWindow,
            folder,
        )));
        left.session.close("The editor opened a project on another service.");
    }

    pub fn tool_changes(&self) -> ToolChanges {
        ToolChanges { moves: self.moves.clone(), of_server: self.serving().tool_changes }
    }
}

pub(super) struct ToolChanges {
    moves: watch::Receiver<Serving>,
    of_server: watch::Receiver<()>,
}

impl ToolChanges {
    /// Waits until the list of tools may have changed. False once it no longer can.
    pub async fn next(&mut self) -> bool {
        tokio::select! {
            changed = self.of_server.changed() => changed.is_ok(),
            moved = self.moves.changed() => {
                let of_next = self.moves.borrow_and_update().tool_changes.clone();
                if moved.is_ok() && of_next.same_channel(&self.of_server) {
                    return Box::pin(self.next()).await;
                }
                self.of_server = of_next;
                moved.is_ok()
            }
        }
    }
}
