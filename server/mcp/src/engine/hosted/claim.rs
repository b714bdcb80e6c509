//! Who may call in a conversation, and when its pin may move to another world.

use std::{
    fs::File,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};
use zeromind_common::OrLog;

use super::notes::{self, Note, NotePath, WINDOW_PREFIX};
use super::sessions::Place;
use crate::base::{Result, random_id};
use crate::service::{Api, Conversation, Service, ToolResult};

/// How often a watcher looks for a gap between the agent's calls.
const GAP_INTERVAL: Duration = Duration::from_millis(25);

pub(super) struct Claim {
    service: Arc<Service>,
    pub conversation: Arc<Conversation>,
    is_shell: bool,
    /// Where the pin is meant to be. Shell commands go by their note instead, since they share it.
    place: RwLock<Option<Place>>,
    is_noted: AtomicBool,
    sign_of_life: Mutex<Option<File>>,
    /// The conversation of the window that this shell command joined last.
    host: Mutex<Option<Arc<Conversation>>>,
}

/// The right to call in a conversation. Its pin stays with the world until this is dropped.
pub(super) struct Seat<'a> {
    pub conversation: Arc<Conversation>,
    pub is_guest: bool,
    _turn: RwLockReadGuard<'a, Option<Place>>,
    _note: Option<Note>,
}

/// The right to move the pin. If it is dropped unfinished, the pin counts as being nowhere.
pub(super) struct Move<'a> {
    pub origin: Option<Place>,
    is_shell: bool,
    turn: RwLockWriteGuard<'a, Option<Place>>,
    note: Option<Note>,
}

impl Claim {
    pub fn new(service: Arc<Service>, is_shell: bool) -> Self {
        let settings = service.settings.clone();
        let id = move || {
            if is_shell {
                notes::shell_id(&settings)
            } else {
                format!("{WINDOW_PREFIX}{}", random_id())
            }
        };
        let (place, is_noted, sign_of_life, host) = Default::default();
        Self {
            service,
            conversation: Arc::new(Conversation::new(id)),
            is_shell,
            place,
            is_noted,
            sign_of_life,
            host,
        }
    }

    /// Nothing if the pin has to move first. A shell command joins a window that holds the world.
    pub async fn seat(&self, place: &Place) -> Option<Seat<'_>> {
        let turn = self.place.read().await;
        if turn.as_ref().is_some_and(|it| place.covers(it)) {
            return Some(Seat {
                conversation: self.conversation.clone(),
                is_guest: false,
                _turn: turn,
                _note: None,
            });
        }
        if !self.is_shell {
            return None;
        }
        let windows = NotePath::all(&self.service).into_iter().filter(NotePath::is_a_live_windows);
        for path in windows.chain(self.note_path()) {
            let Some(mut note) = path.share().await else { continue };
            if note.place().is_some_and(|it| place.covers(&it)) {
                let is_guest = path.is_a_windows();
                let conversation = if is_guest {
                    self.host(path.conversation())
                } else {
                    self.conversation.clone()
                };
                return Some(Seat { conversation, is_guest, _turn: turn, _note: Some(note) });
            }
        }
        None
    }

    fn host(&self, id: String) -> Arc<Conversation> {
        let mut host = self.host.lock();
        host.take_if(|it| it.id() != id);
        host.get_or_insert_with(|| Arc::new(Conversation::new(|| id))).clone()
    }

    /// Waits for the calls in flight. Unless it is `urgent`, later calls may go first.
    pub async fn begin_move(&self, urgent: bool) -> Move<'_> {
        let mut turn = loop {
            match self.place.try_write() {
                Ok(turn) => break turn,
                Err(_) if urgent => break self.place.write().await,
                Err(_) => tokio::time::sleep(GAP_INTERVAL).await,
            }
        };
        self.note_that_it_may_hold_an_engine();
        let mut note = match self.note_path() {
            Some(path) => path.take().await.or_log("note a conversation"),
            None => None,
        };
        let origin = turn.take().or_else(|| note.as_mut()?.place());
        note.as_mut().map(|note| note.write(None).or_log("note a conversation"));
        Move { origin, is_shell: self.is_shell, turn, note }
    }

    /// From now on, the engine is freed at exit, or by whoever needs it after a kill.
    pub fn note_that_it_may_hold_an_engine(&self) {
        if self.is_noted.swap(true, Ordering::Relaxed) {
            return;
        }
        let Some(path) = self.note_path() else { return };
        if !self.is_shell {
            *self.sign_of_life.lock() = path.keep_alive().or_log("note a conversation");
        }
        path.create().or_log("note a conversation");
    }

    /// A shell's conversation keeps its engine, for the next command.
    pub fn ends_with_an_engine(&self) -> bool {
        !self.is_shell && self.is_noted.load(Ordering::Relaxed)
    }

    /// Frees the engine. If that fails, the note stays for whoever needs the engine next.
    pub async fn release(&self) -> Result<ToolResult> {
        self.is_noted.store(false, Ordering::Relaxed);
        self.sign_of_life.lock().take();
        let released = self.disconnect(&self.conversation).await?;
        self.note_path().inspect(NotePath::remove);
        Ok(released)
    }

    /// Frees the engines of windows that were killed, and those of `world` that idle shells hold.
    /// Says whether there were any.
    pub async fn free_abandoned(&self, world: Option<&str>) -> bool {
        let mut freed_any = false;
        for path in NotePath::all(&self.service) {
            let id = path.conversation();
            let Some(mut note) = path.take_if_unused().filter(|_| id != self.conversation.id())
            else {
                continue;
            };
            let is_elsewhere =
                note.place().zip(world).is_some_and(|(place, world)| place.world != world);
            if (path.is_a_windows() || !is_elsewhere)
                && self.disconnect(&Conversation::new(|| id)).await.is_ok()
            {
                path.remove();
                freed_any = true;
            }
        }
        freed_any
    }

    pub fn api<'a>(&'a self, conversation: &'a Conversation) -> Api<'a> {
        Api { conversation, ..self.service.api("world.connect") }
    }

    async fn disconnect(&self, conversation: &Conversation) -> Result<ToolResult> {
        self.api(conversation).call_tool("world.disconnect", "{}", true).await
    }

    fn note_path(&self) -> Option<NotePath> {
        NotePath::of(&self.service, self.conversation.id())
    }
}

impl Move<'_> {
    pub fn finish(mut self, place: Option<Place>) {
        let is_noted = self.note.as_mut().is_some_and(|note| note.write(place.as_ref()).is_ok());
        *self.turn = place.filter(|_| !(self.is_shell && is_noted));
    }
}
