//! A client of the service's own MCP endpoint, `<issuer>/mcp`.
//!
//! rmcp's client transport does not serve here. It gives a typed status only for 429 and 5xx, so a
//! 400 that wants a handshake, which did not run, looks like any other bad reply. Its parser refuses
//! event streams that the standard allows, and the answer to a write would be lost with them. And it
//! takes each message as a parsed value, where we stream a large file from the disk.

mod dispatch;
mod events;
mod exchange;
mod handshake;
mod message;
mod pace;
mod result;

use std::sync::LazyLock;

use parking_lot::Mutex;
use serde_json::json;
use tokio::{sync::Semaphore, time::timeout};

use self::{exchange::McpSession, message::RpcMessage, pace::Pace};
use super::Api;
use crate::base::{Json, Payload, Result, failure};

pub(crate) use self::{
    dispatch::Dispatch,
    result::{ReplyText, ToolResult},
};

const CONCURRENT_ENGINE_CALLS: usize = 64;
const CONCURRENT_OTHER_CALLS: usize = 32;

/// What all of a process's conversations share.
pub(super) struct Traffic {
    /// An engine call keeps its slot while the pin is checked, so the checks have slots of their own.
    engine_slots: Semaphore,
    other_slots: Semaphore,
    pace: Pace,
    /// Those that the service keeps until we end them.
    open_sessions: Mutex<Vec<McpSession>>,
}

impl Default for Traffic {
    fn default() -> Self {
        Self {
            engine_slots: Semaphore::new(CONCURRENT_ENGINE_CALLS),
            other_slots: Semaphore::new(CONCURRENT_OTHER_CALLS),
            pace: Pace::default(),
            open_sessions: Mutex::default(),
        }
    }
}

/// The service keeps a pinned engine and a shell for each.
pub(crate) struct Conversation {
    id: LazyLock<String, Box<dyn FnOnce() -> String + Send>>,
    session: tokio::sync::Mutex<McpSession>,
}

impl Conversation {
    /// The id is made on first need, since that may take the disk.
    pub fn new(id: impl FnOnce() -> String + Send + 'static) -> Self {
        Self { id: LazyLock::new(Box::new(id)), session: Default::default() }
    }

    pub fn id(&self) -> &str {
        &self.id
    }
}

impl Api<'_> {
    /// `arguments` is a JSON object. Only a call that `only_reads` is sent again if its answer is lost.
    pub(crate) async fn call_tool(
        self,
        tool: &str,
        arguments: impl Into<Payload>,
        only_reads: bool,
    ) -> Result<ToolResult> {
        let arguments = arguments.into();
        let result = self.ask(|| self.tool_call(tool, arguments.clone()), only_reads).await;
        let result = result.and_then(|result| ToolResult::read(tool, &result, ReplyText::Services));
        result.map_err(|failure| failure.for_caller(only_reads))
    }

    /// For a call of our own making, which answers quickly or not at all.
    pub(crate) async fn read_tool(self, tool: &str) -> Result<Json> {
        Ok(self.within_deadline(self.call_tool(tool, "{}", true)).await?.data)
    }

    pub(super) async fn list_tools(self, cursor: Option<&str>) -> Result<Json> {
        let message = || {
            RpcMessage::request(self.conversation.id(), "tools/list", json!({ "cursor": cursor }))
        };
        self.within_deadline(self.ask(message, true)).await
    }

    fn tool_call(self, tool: &str, arguments: Payload) -> RpcMessage {
        let known = self.service.known_tool(tool);
        let spelled = known.as_ref().map_or(tool, |known| &known.name);
        RpcMessage::tool_call(
            self.conversation.id(),
            spelled,
            arguments,
            self.on_progress.is_some(),
        )
    }

    async fn within_deadline<T>(self, reading: impl Future<Output = Result<T>>) -> Result<T> {
        let issuer = self.service.settings.issuer();
        let silence = || {
            self.give_up(failure!(Timeout, "{issuer} did not answer in time.", "Try again later."))
        };
        timeout(self.deadline(), reading).await.map_err(|_| silence())?
    }

    /// Each try has a message of its own, since a request's id may be used only once.
    async fn ask(self, message: impl Fn() -> RpcMessage, only_reads: bool) -> Result<Json> {
        let mut dispatch = Dispatch::new(self, &self.service.traffic.other_slots, only_reads);
        loop {
            let slot = dispatch.wait_for_turn().await?;
            let sent = dispatch.send(self, &message()).await;
            drop(slot);
            match sent {
                Err(failure) => dispatch.pause_after(failure).await?,
                answered => return answered,
            }
        }
    }
}
