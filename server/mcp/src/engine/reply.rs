//! The shapes that engines answer in, old and new.

use rmcp::model::ContentBlock;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};

use crate::base::{Failure, Json, Result, failure};

/// A call that became a background task.
#[derive(Clone, PartialEq, Serialize)]
pub(crate) enum TaskId {
    #[serde(rename = "taskId")]
    Task(Value),
    #[serde(rename = "kickoffId")]
    Kickoff(Value),
}

impl TaskId {
    pub fn value(&self) -> &Value {
        let (Self::Task(id) | Self::Kickoff(id)) = self;
        id
    }
}

pub(crate) enum Reply {
    Plain(Json),
    Running(TaskId, Json),
    /// Has an image in it.
    Blocks(Vec<ContentBlock>),
}

/// The fields that decide a reply's shape. Any may hold anything, so all stay raw.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Head<'a> {
    #[serde(borrow)]
    ok: Option<&'a RawValue>,
    r#type: Option<&'a RawValue>,
    status: Option<&'a RawValue>,
    task_id: Option<Value>,
    kickoff_id: Option<Value>,
    data: Option<&'a RawValue>,
    text: Option<&'a RawValue>,
    mime_type: Option<&'a RawValue>,
    #[serde(rename = "mime_type")]
    older_mime_type: Option<&'a RawValue>,
}

impl<'a> Head<'a> {
    fn of(json: &'a str) -> Self {
        json.starts_with('{').then(|| serde_json::from_str(json).ok()).flatten().unwrap_or_default()
    }

    fn image(&self) -> Option<ContentBlock> {
        string(self.r#type).filter(|kind| kind == "image")?;
        let mime_type = string(self.mime_type.or(self.older_mime_type));
        Some(ContentBlock::image(string(self.data)?, mime_type.as_deref().unwrap_or("image/png")))
    }
}

fn string(raw: Option<&RawValue>) -> Option<String> {
    serde_json::from_str(raw?.get()).ok()
}

impl Reply {
    /// A reply with `ok: false` is a failure that keeps the reply's fields.
    pub fn classify(json: Json) -> Result<Self> {
        let head = Head::of(json.text());
        if head.ok.is_some_and(|ok| ok.get() == "false") {
            return Err(Failure::reported(json.parse().unwrap_or_default()));
        }
        if let Some(blocks) = head.image().map(|image| vec![image]).or_else(|| blocks(&json)) {
            return Ok(Self::Blocks(blocks));
        }
        let is_running = string(head.status).is_some_and(|status| status == "running");
        let task = head.task_id.map(TaskId::Task).or(head.kickoff_id.map(TaskId::Kickoff));
        Ok(match task.filter(|_| is_running) {
            Some(task) => Self::Running(task, json),
            None => Self::Plain(json),
        })
    }

    /// The reply of a call that had to finish at once.
    pub fn finished(json: Json) -> Result<Value> {
        match Self::classify(json)? {
            Self::Plain(json) => Ok(json.parse().unwrap_or_else(|| json!(json.text()))),
            Self::Blocks(_) => Ok(json!({ "type": "image" })),
            Self::Running(..) => Err(failure!(StillRunning, "The call became a background task.")),
        }
    }
}

fn blocks(json: &Json) -> Option<Vec<ContentBlock>> {
    let items: Vec<&RawValue> = json.text().starts_with('[').then(|| json.parse())??;
    let block = |item: &&RawValue| {
        let head = Head::of(item.get());
        let text =
            || ContentBlock::text(string(head.text).unwrap_or_else(|| item.get().to_owned()));
        head.image().unwrap_or_else(text)
    };
    let blocks: Vec<_> = items.iter().map(block).collect();
    blocks.iter().any(|block| block.as_image().is_some()).then_some(blocks)
}

/// What a script returned, out of whichever envelope this engine uses.
pub(crate) fn script_value(reply: Value) -> Value {
    const ENVELOPE: [&str; 6] = ["result", "result_full", "value", "logs", "diagnostics", "state"];
    let Value::Object(mut fields) = reply else { return reply };
    // A bare table may have a field named state too, but the envelope's is an object.
    let is_envelope = fields.keys().all(|key| ENVELOPE.contains(&key.as_str()))
        && fields.get("state").is_none_or(Value::is_object)
        && !fields.is_empty();
    if is_envelope || fields.contains_key("result") {
        // Beside a result that was cut short, the whole of it has a field of its own.
        ["result_full", "result", "value"]
            .iter()
            .find_map(|name| fields.remove(*name))
            .unwrap_or_default()
    } else {
        Value::Object(fields)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reported_failure_has_a_code_and_loses_nothing() {
        let failure = |mut reply: Value| {
            reply["ok"] = json!(false);
            let json = Reply::classify(reply.into()).err().unwrap().to_json();
            json!([json["error"], json["message"], json["engine_error"]])
        };
        assert_eq!(failure(json!({ "error": "a b" })), json!(["engine_error", "a b", null]));
        assert_eq!(failure(json!({ "error": "busy", "message": "c" })), json!(["busy", "c", null]));
        assert_eq!(
            failure(json!({ "error": "a b", "message": "c" })),
            json!(["engine_error", "c", "a b"])
        );
        assert_eq!(
            failure(json!({ "error": [1], "message": "c" })),
            json!(["engine_error", "c", [1]])
        );
    }

    #[test]
    fn a_scripts_value_comes_out_of_each_envelope() {
        for reply in [
            json!({ "result": 1, "more": 0 }),
            json!({ "value": 1, "logs": [] }),
            json!({ "result": "…", "result_full": 1 }),
            json!(1),
        ] {
            assert_eq!(script_value(reply), 1);
        }
        assert_eq!(script_value(json!({ "state": "on" })), json!({ "state": "on" }));
    }
}
