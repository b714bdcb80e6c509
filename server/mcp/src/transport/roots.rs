//! Asks the client which folders it has open, before the first call and after they change.

use std::{
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use rmcp::{RoleServer, service::RequestContext};
use tokio::{sync::Mutex, time::timeout};
use url::Url;

use crate::base::{Result, workspace_folder};

/// A client that declares roots and never answers delays one call by this much.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Roots {
    are_current: AtomicBool,
    /// Calls that arrive meanwhile wait for the same answer.
    asking: Mutex<()>,
}

impl Roots {
    pub fn mark_changed(&self) {
        self.are_current.store(false, Ordering::Relaxed);
    }

    /// Moves to the client's project, and then calls `on_move`, before any other call goes on. If
    /// that fails, the next call starts over.
    #[expect(deprecated, reason = "it is how today's editors name their project")]
    pub async fn follow(
        &self,
        context: &RequestContext<RoleServer>,
        on_move: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let _turn = self.asking.lock().await;
        if self.are_current.swap(true, Ordering::Relaxed) {
            return Ok(());
        }
        if context.client_capabilities().is_none_or(|it| it.roots.is_none()) {
            // Zed may start a user's server in the folder of another project than the one that is open.
            let is_zed = context.client_info().is_some_and(|client| client.name == "Zed");
            if is_zed && !Path::new(".zed/settings.json").exists() {
                workspace_folder::doubt();
            }
            return Ok(());
        }
        let Ok(Ok(answer)) = timeout(ANSWER_TIMEOUT, context.peer.list_roots()).await else {
            return Ok(());
        };
        let folder = |uri: &str| Url::parse(uri).ok()?.to_file_path().ok();
        workspace_folder::enter_one_of(
            answer.roots.iter().filter_map(|it| folder(&it.uri)).collect(),
        );
        on_move().inspect_err(|_| self.mark_changed())
    }
}
