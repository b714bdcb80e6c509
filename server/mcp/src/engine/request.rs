//! A call to an engine, and its answer.

use rmcp::model::{ContentBlock, JsonObject};
use serde::Serialize;
use serde_json::{Value, json};

use crate::base::{Json, OnProgress, Payload, pick};
use crate::service::ReplyText;

/// One browser tab, or a headless engine. The wire calls it a session.
pub(crate) type TabId = std::sync::Arc<str>;

/// What harm it does to send a call twice, or to the wrong world.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Repetition {
    /// It changes nothing.
    Harmless,
    /// It writes, and a second time in the same world changes nothing more.
    Idempotent,
    Harmful,
}

#[derive(Clone)]
pub(crate) struct Request<'a> {
    pub method: &'a str,
    pub(super) params: Payload,
    pub repetition: Repetition,
    pub reply_text: ReplyText,
    /// Whether its `as` names who is calling. An install's names the mount.
    pub takes_speaker: bool,
    pub on_progress: Option<&'a OnProgress>,
    pub(super) is_poll: bool,
    /// Whether its answer counts only once the tab is known not to have changed meanwhile.
    pub(super) needs_proof: bool,
    /// The one tab in which the call means anything.
    pub(super) only_in: Option<&'a TabId>,
}

impl<'a> Request<'a> {
    pub fn new(method: &'a str, params: &impl Serialize) -> Self {
        Self::encoded(method, Json::of(params).into_text().into())
    }

    /// `params` is a JSON object already.
    pub fn encoded(method: &'a str, params: Payload) -> Self {
        Self {
            method,
            params,
            repetition: Repetition::Harmful,
            reply_text: ReplyText::Services,
            takes_speaker: true,
            on_progress: None,
            is_poll: false,
            needs_proof: false,
            only_in: None,
        }
    }

    pub fn execute(code: &str) -> Self {
        Self::new("execute", &json!({ "code": code }))
    }

    pub fn repeating(self, repetition: Repetition) -> Self {
        Self { repetition, ..self }
    }

    pub fn with_reply_text(self, reply_text: ReplyText) -> Self {
        Self { reply_text, ..self }
    }

    pub fn with_progress(self, on_progress: Option<&'a OnProgress>) -> Self {
        Self { on_progress, ..self }
    }

    pub fn without_speaker(self) -> Self {
        Self { takes_speaker: false, ..self }
    }

    pub fn for_poll(self) -> Self {
        Self { is_poll: true, ..self }
    }

    pub fn needing_proof(self) -> Self {
        Self { needs_proof: true, ..self }
    }

    pub fn only_in(self, tab: &'a TabId) -> Self {
        Self { only_in: Some(tab), ..self }
    }

    /// Adds `caller`, in place of any that the arguments have. Arguments on disk name it themselves.
    pub(super) fn sign(&mut self, caller: &str) {
        if let Some(open) = self.params.in_memory().and_then(|json| json.strip_suffix(b"}")) {
            let comma = if open == b"{" { "" } else { "," };
            let end = format!(r#"{comma}"caller":{}}}"#, json!(caller));
            self.params = [open, end.as_bytes()].concat().into();
        }
    }

    pub fn bytes(&self) -> usize {
        self.params.len()
    }

    pub(super) fn is_repeatable(&self) -> bool {
        self.repetition != Repetition::Harmful
    }

    /// The arguments that a `wait` for this call's task needs too.
    pub fn task_arguments(&self) -> JsonObject {
        let params =
            self.params.in_memory().and_then(|json| serde_json::from_slice::<Value>(json).ok());
        let mut arguments = pick(&params, "as logs logScope");
        arguments.retain(|name, _| name != "as" || self.takes_speaker);
        arguments
    }
}

pub(crate) struct Answer {
    pub reply: Json,
    /// All that the service said, where `reply` alone would leave something out.
    pub blocks: Option<Vec<ContentBlock>>,
    pub tab: TabId,
}
