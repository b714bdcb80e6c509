//! The MCP endpoint, after what is published of the hosted service. `catalogue.jsonl`
//! has its tools, with descriptions of our own.

mod engines;
mod tools;
mod wire;

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::Answer;

pub(crate) use wire::serve;

/// One answer to each of the questions that the published facts leave open.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub needs_handshake: bool,
    /// Event streams, or else JSON.
    pub streams: bool,
    pub gzips: bool,
    /// Results in `structuredContent` with an empty text, or else as JSON in the text.
    pub is_structured: bool,
    /// Whether a connect takes a claimed engine, or else is refused.
    pub takes_over: bool,
    /// Whether `pinned` is an object, and a refusal's prose has no code.
    pub is_wordy: bool,
}

pub const PLAIN: Dialect = Dialect {
    needs_handshake: false,
    streams: false,
    gzips: true,
    is_structured: false,
    takes_over: false,
    is_wordy: false,
};
pub const CONTRARY: Dialect = Dialect {
    needs_handshake: true,
    streams: true,
    gzips: false,
    is_structured: true,
    takes_over: true,
    is_wordy: true,
};

#[derive(Clone, Debug)]
pub struct ToolCall {
    pub tool: String,
    pub arguments: Value,
    pub thread: String,
}

/// Gives a whole MCP result, or leaves the call to the usual answers.
type ToolScript = Box<dyn FnMut(&ToolCall) -> Option<Value> + Send>;

#[derive(Default)]
pub struct Hosted {
    /// With none, there is no `/mcp`.
    pub dialect: Option<Dialect>,
    pub tools: Vec<Value>,
    pub calls: Vec<ToolCall>,
    /// Each conversation's tab.
    pub pins: HashMap<String, String>,
    /// What a tab has besides its id and world, such as `branch` or `drivable`.
    pub tab_fields: HashMap<String, Value>,
    /// Clearing it makes every MCP session expire.
    pub sessions: HashSet<String>,
    /// A further text block in every result.
    pub open_skill: Option<&'static str>,
    pub script: Option<ToolScript>,
    /// The calls that have no answer yet, by id, each with its tab.
    pub(crate) waiting: HashMap<String, (String, oneshot::Sender<Answer>)>,
    ids_given: u64,
}

impl Hosted {
    /// The real descriptions are long, so these are padded.
    pub fn new(dialect: Option<Dialect>) -> Self {
        let padded = |line: &str| {
            let mut tool: Value = serde_json::from_str(line).unwrap();
            tool["description"] = json!(format!(
                "{}{}",
                tool["description"].as_str().unwrap(),
                " There is more to say.".repeat(60)
            ));
            for (name, schema) in tool["inputSchema"]["properties"].as_object_mut().unwrap() {
                schema["description"] =
                    json!(format!("The {name}.{}", " It has details.".repeat(12)));
            }
            tool
        };
        Self {
            dialect,
            tools: include_str!("catalogue.jsonl").lines().map(padded).collect(),
            ..Self::default()
        }
    }

    pub fn calls_of(&self, tool: &str) -> Vec<ToolCall> {
        self.calls.iter().filter(|call| call.tool == tool).cloned().collect()
    }

    pub fn tool(&mut self, name: &str) -> &mut Value {
        self.tools.iter_mut().find(|tool| tool["name"] == name).unwrap()
    }

    fn next_id(&mut self) -> String {
        self.ids_given += 1;
        format!("hosted-{}", self.ids_given)
    }
}
