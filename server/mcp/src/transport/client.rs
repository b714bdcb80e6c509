//! The MCP client behind one request, as tools and watchers see it.

use std::sync::Arc;

use futures_util::future::OptionFuture;
use parking_lot::Mutex;
use rmcp::{
    Peer, RoleServer,
    model::{
        CustomNotification, ProgressNotification, ProgressNotificationParam, ProgressToken,
        ServerNotification,
    },
    service::RequestContext,
};
use serde_json::json;
use tokio::task::JoinHandle;

use super::codex::{Queue, Thread};
use crate::base::variable;
use crate::watch::{Caller, Record, Wake};

pub(super) struct Client {
    name: String,
    peer: Peer<RoleServer>,
    progress_token: Option<ProgressToken>,
    takes_tasks: bool,
    codex: Option<(Arc<Queue>, Thread)>,
    last_sent: Mutex<Option<JoinHandle<()>>>,
}

impl Client {
    pub fn of(context: &RequestContext<RoleServer>, queue: &Arc<Queue>) -> Self {
        let name = context.client_info().map(|info| info.name).unwrap_or_default();
        let thread = context.meta.get("threadId").filter(|_| name == "codex-mcp-client");
        Self {
            takes_tasks: context.client_capabilities().is_some_and(|it| it.supports_tasks()),
            codex: thread.and_then(|id| Some((queue.clone(), Thread::parse(id.as_str()?)?))),
            name,
            peer: context.peer.clone(),
            progress_token: context.meta.get_progress_token(),
            last_sent: Mutex::default(),
        }
    }

    /// For a call that goes on after its request has been answered.
    pub fn without_progress(self) -> Self {
        Self { progress_token: None, ..self }
    }

    /// Progress that came after its call's result would be an error to some clients.
    pub async fn flush(&self) {
        let last_sent = self.last_sent.lock().take();
        OptionFuture::from(last_sent).await;
    }

    fn notify(&self, notification: ServerNotification) {
        let peer = self.peer.clone();
        let sending = async move { drop(peer.send_notification(notification).await) };
        *self.last_sent.lock() = Some(tokio::spawn(sending));
    }
}

impl Caller for Client {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn stays(&self) -> bool {
        true
    }

    fn progress(&self, done: u64, total: Option<u64>, message: &str) {
        let Some(token) = self.progress_token.clone() else { return };
        let mut progress = ProgressNotificationParam::new(token, done as f64).with_message(message);
        progress.total = total.map(|total| total as f64);
        self.notify(ProgressNotification::new(progress).into());
    }

    fn wake(&self) -> Wake {
        // Any program that OpenCode starts inherits the variable, another harness too.
        let has_plugin = || {
            self.name == "opencode" && variable("ZEROMIND_WAKE").is_some_and(|it| it == "plugin")
        };
        if self.takes_tasks {
            Wake::Task
        } else if self.codex.as_ref().is_some_and(|(queue, _)| queue.works()) || has_plugin() {
            Wake::Message
        } else {
            Wake::Never
        }
    }

    fn watcher_ended(&self, record: &Record) {
        if let Some((queue, thread)) = &self.codex {
            queue.announce(thread, record.watcher_id.clone());
        }
        self.notify(
            CustomNotification::new("notifications/zeromind/watcher", Some(json!(record))).into(),
        );
    }
}
