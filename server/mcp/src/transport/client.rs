//! The MCP client behind one request, as tools and watchers see it.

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

use crate::{Caller, Record};

pub(super) struct Client {
    name: String,
    peer: Peer<RoleServer>,
    progress_token: Option<ProgressToken>,
    last_sent: Mutex<Option<JoinHandle<()>>>,
}

impl Client {
    pub fn of(context: &RequestContext<RoleServer>) -> Self {
        Self {
            name: context.client_info().map(|info| info.name).unwrap_or_default(),
            peer: context.peer.clone(),
            progress_token: context.meta.get_progress_token(),
            last_sent: Mutex::default(),
        }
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

    fn progress(&self, done: u64, total: Option<u64>, message: &str) {
        let Some(token) = self.progress_token.clone() else { return };
        let mut progress = ProgressNotificationParam::new(token, done as f64).with_message(message);
        progress.total = total.map(|total| total as f64);
        self.notify(ProgressNotification::new(progress).into());
    }

    fn watcher_ended(&self, record: &Record) {
        self.notify(
            CustomNotification::new("notifications/zeromind/watcher", Some(json!(record))).into(),
        );
    }
}
