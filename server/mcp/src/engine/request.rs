//! A call to an engine, and its answer.

use rmcp::model::ContentBlock;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::TabId;
use crate::base::{Json, Payload, pick};

#[derive(Clone)]
pub(crate) struct Request<'a> {
    pub method: &'a str,
    pub(super) params: Payload,
    pub(super) repeatable: bool,
    pub(super) urgent: bool,
    /// The one tab in which the call means anything.
    pub(super) only_in: Option<&'a TabId>,
}

impl<'a> Request<'a> {
    pub fn new(method: &'a str, params: &impl Serialize) -> Self {
        Self::encoded(method, Json::of(params).into_text().into())
    }

    /// `params` is a JSON object already.
    pub fn encoded(method: &'a str, params: Payload) -> Self {
        Self { method, params, repeatable: false, urgent: true, only_in: None }
    }

    pub fn execute(code: &str) -> Self {
        Self::new("execute", &json!({ "code": code }))
    }

    /// Only a call that changes nothing may be sent again when its answer is lost.
    pub fn repeatable(self, repeatable: bool) -> Self {
        Self { repeatable, ..self }
    }

    pub fn bytes(&self) -> usize {
        self.params.len()
    }

    pub fn in_background(self) -> Self {
        Self { urgent: false, ..self }
    }

    pub fn only_in(self, tab: &'a TabId) -> Self {
        Self { only_in: Some(tab), ..self }
    }

    /// The arguments that a `wait` for this call's task needs too.
    pub fn task_arguments(&self) -> Map<String, Value> {
        let params =
            self.params.in_memory().and_then(|it| serde_json::from_slice::<Value>(it).ok());
        let mut arguments = pick(&params, "as logs logScope");
        arguments.retain(|name, _| name != "as" || takes_speaker(self.method));
        arguments
    }
}

/// Whether a tool's `as` names who is calling. For an install it names the mount.
pub(super) fn takes_speaker(tool: &str) -> bool {
    tool != "zeromind.install"
}

pub(crate) struct Answer {
    pub reply: Json,
    /// All that the service said, where `reply` alone would leave something out.
    pub blocks: Option<Vec<ContentBlock>>,
    pub tab: TabId,
}
