//! What `auth_status` says of newer versions. How to find that out is the program's knowledge.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::base::VERSION;

const FIRST_CHECK_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct UpdateCheck {
    pub unstarted: Mutex<Option<BoxFuture<'static, Option<Value>>>>,
    answer: Arc<OnceLock<Value>>,
}

impl UpdateCheck {
    /// Only the first call waits. An answer that comes too late for it goes to the later ones.
    pub async fn report(&self) -> Value {
        let unstarted = self.unstarted.lock().take();
        if let Some(check) = unstarted {
            let answer = self.answer.clone();
            let running = tokio::spawn(async move { check.await.map(|found| answer.set(found)) });
            tokio::time::timeout(FIRST_CHECK_TIMEOUT, running).await.ok();
        }
        let unknown = || json!({ "current": VERSION, "update_available": false });
        self.answer.get().cloned().unwrap_or_else(unknown)
    }
}
