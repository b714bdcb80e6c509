//! The MCP client behind one request, as tools and watchers see it.

use std::sync::Arc;

use futures_util::future::OptionFuture;
use parking_lot::Mutex;
use rmcp::{
    Peer, RoleServer,
    model::{
        CustomNotification, ProgressNotification, ProgressNotificationParam, ProgressToken,
        ProtocolVersion, ServerNotification,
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
    is_stateless: bool,
    codex: Option<(Arc<Queue>, Thread)>,
    furthest: Mutex<Option<f64>>,
    last_sent: Mutex<Option<JoinHandle<()>>>,
}

impl Client {
    pub fn of(context: &RequestContext<RoleServer>, queue: &Arc<Queue>) -> Self {
        let name = context.client_info().map(|info| info.name).unwrap_or_default();
        let thread = context.meta.get("threadId").filter(|_| name == "codex-mcp-client");
        Self {
            // Under earlier revisions, tasks are a part of the core that we do not serve.
            takes_tasks: is_stateless(context)
                && context.client_capabilities().is_some_and(|it| it.supports_tasks()),
            is_stateless: is_stateless(context),
            codex: thread.and_then(|id| Some((queue.clone(), Thread::parse(id.as_str()?)?))),
            name,
            peer: context.peer.clone(),
            progress_token: context.meta.get_progress_token(),
            furthest: Mutex::default(),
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

    fn is_long_lived(&self) -> bool {
        true
    }

    fn progress(&self, done: f64, total: Option<f64>, message: &str) {
        let Some(token) = self.progress_token.clone() else { return };
        // Progress has to rise, and a call that is sent again starts over.
        let mut furthest = self.furthest.lock();
        if furthest.is_some_and(|furthest| done <= furthest) {
            return;
        }
        *furthest = Some(done);
        let mut progress = ProgressNotificationParam::new(token, done).with_message(message);
        progress.total = total;
        self.notify(ProgressNotification::new(progress).into());
    }

    fn wants_progress(&self) -> bool {
        self.progress_token.is_some()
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
        // Such a client may be sent only what it has subscribed to.
        if !self.is_stateless {
            self.notify(
                CustomNotification::new("notifications/zeromind/watcher", Some(json!(record)))
                    .into(),
            );
        }
    }
}

/// Whether the client speaks 2026-07-28 or later, where a server sends no request of its own.
pub(super) fn is_stateless(context: &RequestContext<RoleServer>) -> bool {
    context
        .protocol_version()
        .is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str())
}
