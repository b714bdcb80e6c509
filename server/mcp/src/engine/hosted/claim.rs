//! Who may call in a conversation, and when its pin may move to another destination.

use std::{
    fs::File,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::sync::{OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock};
use zeromind_common::OrLog;

use super::lock_files::{self, LockFile, PinPath, WINDOW_PREFIX};
use crate::base::{Destination, Project, Result, random_id};
use crate::service::{Api, Conversation, Service, ToolResult};

/// How often a watcher looks for a gap between the agent's calls.
const GAP_INTERVAL: Duration = Duration::from_millis(25);

pub(super) struct Claim {
    service: Arc<Service>,
    pub conversation: Arc<Conversation>,
    is_shell: bool,
    /// Where the pin is meant to be. Shell commands go by their file instead, since they share it.
    bound_to: Arc<RwLock<Option<Destination>>>,
    may_hold_engine: AtomicBool,
    alive_lock: Mutex<Option<File>>,
    /// The conversation of the window that this shell command joined last.
    host: Mutex<Option<Arc<Conversation>>>,
}

/// The right to call in a conversation. We do not move its pin until this is dropped.
pub(super) struct CallGuard {
    pub conversation: Arc<Conversation>,
    /// Whether the conversation is a window's, which a shell command has joined.
    pub is_guest: bool,
    _in_process: OwnedRwLockReadGuard<Option<Destination>>,
    _across_processes: Option<LockFile>,
}

/// The right to move the pin. If it is dropped unfinished, the pin counts as being nowhere.
pub(super) struct RebindGuard<'a> {
    pub origin: Option<Destination>,
    claim: &'a Claim,
    bound_to: OwnedRwLockWriteGuard<Option<Destination>>,
    file: Option<LockFile>,
}

impl Claim {
    pub fn new(service: Arc<Service>, shell_in: Option<Arc<Project>>) -> Self {
        let (settings, is_shell) = (service.settings.clone(), shell_in.is_some());
        let conversation = Arc::new(Conversation::new(move || match shell_in {
            Some(project) => lock_files::shell_id(&settings, &project),
            None => format!("{WINDOW_PREFIX}{}", random_id()),
        }));
        let (bound_to, may_hold_engine, alive_lock, host) = Default::default();
        Self { service, conversation, is_shell, bound_to, may_hold_engine, alive_lock, host }
    }

    pub fn is_shell(&self) -> bool {
        self.is_shell
    }

    /// `None` if the pin has to move first. A shell command joins a window that holds the destination.
    pub async fn guard_call(&self, wanted: &Destination) -> Option<CallGuard> {
        let bound_to = self.bound_to.clone().read_owned().await;
        if bound_to.as_ref().is_some_and(|bound| wanted.admits(bound)) {
            return Some(self.own_guard(bound_to, None));
        }
        if !self.is_shell {
            return None;
        }
        let windows =
            PinPath::all(&self.service).into_iter().filter(PinPath::belongs_to_live_window);
        for path in windows.chain(self.pin_path()) {
            let Some(mut file) = path.lock_shared().await else { continue };
            if file.destination().is_some_and(|bound| wanted.admits(&bound)) {
                let guard = self.own_guard(bound_to, Some(file));
                return Some(match path.belongs_to_window() {
                    true => CallGuard {
                        conversation: self.host(path.conversation()),
                        is_guest: true,
                        ..guard
                    },
                    false => guard,
                });
            }
        }
        None
    }

    fn own_guard(
        &self,
        bound_to: OwnedRwLockReadGuard<Option<Destination>>,
        file: Option<LockFile>,
    ) -> CallGuard {
        CallGuard {
            conversation: self.conversation.clone(),
            is_guest: false,
            _in_process: bound_to,
            _across_processes: file,
        }
    }

    fn host(&self, id: String) -> Arc<Conversation> {
        let mut host = self.host.lock();
        host.take_if(|known| known.id() != id);
        host.get_or_insert_with(|| Arc::new(Conversation::new(|| id))).clone()
    }

    /// Waits for the calls in flight. A poll lets later calls go first too.
    pub async fn begin_rebind(&self, is_poll: bool) -> RebindGuard<'_> {
        let mut bound_to = loop {
            match self.bound_to.clone().try_write_owned() {
                Ok(bound_to) => break bound_to,
                Err(_) if is_poll => tokio::time::sleep(GAP_INTERVAL).await,
                Err(_) => break self.bound_to.clone().write_owned().await,
            }
        };
        self.note_that_it_may_hold_an_engine();
        let mut file = match self.pin_path() {
            Some(path) => path.lock().await.or_log("lock a conversation's file"),
            None => None,
        };
        let origin = bound_to.take().or_else(|| file.as_mut()?.destination());
        file.as_mut().map(|file| file.write(None).or_log("write a conversation's file"));
        RebindGuard { origin, claim: self, bound_to, file }
    }

    /// From now on, the engine is freed at exit, or by whoever needs it after a kill.
    pub fn note_that_it_may_hold_an_engine(&self) {
        if self.may_hold_engine.swap(true, Ordering::Relaxed) {
            return;
        }
        let Some(path) = self.pin_path() else { return };
        if !self.is_shell {
            *self.alive_lock.lock() = path.keep_alive().or_log("lock a conversation's file");
        }
        path.create().or_log("write a conversation's file");
    }

    /// A shell's conversation keeps its engine, for the next command.
    pub fn must_release(&self) -> bool {
        !self.is_shell && self.may_hold_engine.load(Ordering::Relaxed)
    }

    /// Frees the engine. If that fails, the file stays for whoever needs the engine next.
    pub async fn release(&self) -> Result<ToolResult> {
        self.may_hold_engine.store(false, Ordering::Relaxed);
        self.alive_lock.lock().take();
        let released = self.disconnect(&self.conversation).await?;
        self.pin_path().inspect(PinPath::remove);
        Ok(released)
    }

    /// Frees the engines of windows that were killed, and those of `world` that idle shells hold.
    /// Says whether there were any.
    pub async fn free_abandoned(&self, world: Option<&str>) -> bool {
        let mut has_freed = false;
        for path in PinPath::all(&self.service) {
            let id = path.conversation();
            let Some(mut file) = path.lock_if_unused().filter(|_| id != self.conversation.id())
            else {
                continue;
            };
            let is_elsewhere =
                file.destination().zip(world).is_some_and(|(bound, world)| bound.guid != world);
            if (path.belongs_to_window() || !is_elsewhere)
                && self.disconnect(&Conversation::new(|| id)).await.is_ok()
            {
                path.remove();
                has_freed = true;
            }
        }
        has_freed
    }

    pub fn api<'a>(&'a self, conversation: &'a Conversation) -> Api<'a> {
        Api { conversation, ..self.service.api("world.connect") }
    }

    pub async fn disconnect(&self, conversation: &Conversation) -> Result<ToolResult> {
        self.api(conversation).call_tool("world.disconnect", "{}", true).await
    }

    fn pin_path(&self) -> Option<PinPath> {
        PinPath::of(&self.service, self.conversation.id())
    }
}

impl RebindGuard<'_> {
    /// Gives the right to call there, before anything in this process can move the pin on. `None`
    /// if another process has moved it already.
    pub async fn finish(self, destination: Option<Destination>) -> Option<CallGuard> {
        let Self { claim, mut bound_to, file, .. } = self;
        let is_in_file = file.is_some_and(|mut file| file.write(destination.clone()).is_ok());
        if !(claim.is_shell && is_in_file) {
            *bound_to = destination;
            return Some(claim.own_guard(bound_to.downgrade(), None));
        }
        let mut file = claim.pin_path()?.lock_shared().await?;
        let is_still_there = file.destination()?.is_same_as(&destination?);
        is_still_there.then(|| claim.own_guard(bound_to.downgrade(), Some(file)))
    }
}
