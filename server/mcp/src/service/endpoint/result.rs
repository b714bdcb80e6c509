//! A tool's result, both as a program reads it and as the agent sees it.

use bytes::Bytes;
use rmcp::model::ContentBlock;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json, value::RawValue};

use crate::base::{Failure, Json, Kind, Output, Result, excerpt, pick};
use crate::service::{reply::not_the_api, shaped};

pub(crate) struct ToolResult {
    /// `structuredContent`, else the JSON in the text, else the first text as a string.
    pub data: Json,
    /// All that the service said, where `data` alone would leave something out.
    pub blocks: Option<Vec<ContentBlock>>,
}

/// Whose words the text of a tool's result is. Only the service's own can say how a call went.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum ReplyText {
    #[default]
    Services,
    /// A file's content, unless the call failed.
    File,
    /// What a command printed, whether or not it failed.
    Printed,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireResult<'a> {
    #[serde(borrow)]
    content: Option<Vec<&'a RawValue>>,
    structured_content: Option<Json>,
    is_error: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireBlock {
    r#type: String,
    /// As bytes, since JavaScript may have cut it in the middle of a character.
    text: Option<Bytes>,
    data: Option<String>,
    mime_type: Option<String>,
}

/// The fields by which a result that is not flagged says that it failed.
#[derive(Deserialize)]
struct Verdict {
    ok: Option<Value>,
    connected: Option<Value>,
}

impl ToolResult {
    /// The part of a write's reply that is more than a receipt.
    pub fn remark(self) -> Option<String> {
        const FIELDS: &str = "diagnostics warning warnings notice note";
        // Most replies have none of them, and thousands need not be parsed to find that out.
        if self.blocks.is_none() && !FIELDS.split(' ').any(|name| self.data.text().contains(name)) {
            return None;
        }
        let mut fields = pick(&self.data.parse::<Value>(), FIELDS);
        fields.retain(|_, value| ![json!([]), json!({}), json!("")].contains(value));
        let mut texts = Vec::from_iter((!fields.is_empty()).then(|| Json::of(&fields).into_text()));
        texts.extend(
            self.into_other_blocks().iter().filter_map(|it| Some(it.as_text()?.text.clone())),
        );
        (!texts.is_empty()).then(|| excerpt(&texts.join("\n"), 400))
    }

    pub(super) fn read(tool: &str, result: &Json, text: ReplyText) -> Result<Self> {
        let WireResult { content, structured_content: structured, is_error } = shaped(result)?;
        if content.is_none() && structured.is_none() && is_error != Some(true) {
            return Err(not_the_api("a result with no content"));
        }
        let mut blocks: Vec<_> = content.into_iter().flatten().map(block).collect();
        // A later block is the service's addition, such as an open skill, even after an empty file.
        let starts_empty = blocks.iter().find_map(text_of) == Some("");
        blocks.retain(|block| text_of(block) != Some(""));
        let texts: Vec<_> = blocks.iter().filter_map(text_of).collect();
        let first_text = texts.first().copied().filter(|_| !starts_empty).unwrap_or_default();
        let is_users = match text {
            ReplyText::Services => false,
            ReplyText::File => is_error != Some(true),
            ReplyText::Printed => is_error == Some(true) || !is_notice_of_task(tool, first_text),
        };
        let has_structured = structured.is_some();
        let data = structured.or_else(|| if is_users { None } else { json_in(&texts) });
        let is_shown = data.as_ref().is_some_and(|data| texts.iter().any(|text| says(text, data)));
        let says_all = data.is_some() && blocks.len() == usize::from(is_shown);
        let is_failure = is_error == Some(true)
            || data
                .as_ref()
                .is_some_and(|data| text != ReplyText::File && reports_failure(tool, data));
        if is_failure {
            return Err(refusal(tool, data, blocks, is_users));
        }
        let data = data.unwrap_or_else(|| Json::of(&first_text));
        if has_structured && !is_shown {
            blocks.push(ContentBlock::text(data.text()));
        }
        Ok(Self { data, blocks: (!says_all && !blocks.is_empty()).then_some(blocks) })
    }

    /// For a caller that shows `data` in a form of its own: the blocks that say something else.
    pub fn into_other_blocks(self) -> Vec<ContentBlock> {
        let mut blocks = self.blocks.unwrap_or_default();
        blocks.retain(|block| text_of(block).is_none_or(|text| !says(text, &self.data)));
        blocks
    }
}

impl From<ToolResult> for Output {
    fn from(ToolResult { data, blocks }: ToolResult) -> Self {
        blocks.map_or(Self::Json(data), Self::Blocks)
    }
}

/// One of a kind that we do not know reaches the agent as its JSON.
fn block(raw: &RawValue) -> ContentBlock {
    match serde_json::from_str(raw.get()) {
        Ok(WireBlock { r#type, text: Some(text), .. }) if r#type == "text" => {
            ContentBlock::text(String::from_utf8_lossy(&text))
        }
        Ok(WireBlock { r#type, data: Some(data), mime_type, .. }) if r#type == "image" => {
            ContentBlock::image(data, mime_type.as_deref().unwrap_or("image/png"))
        }
        _ => serde_json::from_str(raw.get()).unwrap_or_else(|_| ContentBlock::text(raw.get())),
    }
}

fn text_of(block: &ContentBlock) -> Option<&str> {
    Some(&block.as_text()?.text)
}

/// The JSON that the result starts with. What follows it, in the same block or in others, is prose
/// such as an open skill, and decides nothing.
fn json_in(texts: &[&str]) -> Option<Json> {
    let first = texts.first()?;
    let leading_object = || {
        let mut values = serde_json::Deserializer::from_str(first).into_iter::<Json>();
        first.starts_with('{').then(|| values.next()?.ok())?
    };
    // One value may be spread over several blocks.
    let joined = || serde_json::from_str(&texts.join("\n")).ok();
    serde_json::from_str(first).ok().or_else(leading_object).or_else(joined)
}

/// In place of a long command's output, the service answers with a handle and where to follow it.
/// `wait` may then answer with the handle and a status.
fn is_notice_of_task(tool: &str, text: &str) -> bool {
    #[derive(Deserialize)]
    struct Notice {
        status: Value,
        #[serde(rename = "taskId")]
        task_id: Option<IgnoredAny>,
        #[serde(rename = "kickoffId")]
        kickoff_id: Option<IgnoredAny>,
        hint: Option<String>,
        location: Option<String>,
    }
    serde_json::from_str(text).is_ok_and(|notice: Notice| {
        let is_start = notice.status == "running" && notice.hint.or(notice.location).is_some();
        notice.task_id.or(notice.kickoff_id).is_some() && (is_start || tool == "wait")
    })
}

/// Whether `text` is `data`, in any layout.
fn says(text: &str, data: &Json) -> bool {
    text == data.text()
        || serde_json::from_str::<Value>(text).is_ok_and(|it| Some(it) == data.parse())
}

fn reports_failure(tool: &str, data: &Json) -> bool {
    let verdict = data.is_object().then(|| data.parse::<Verdict>()).flatten();
    verdict.is_some_and(|Verdict { ok, connected }| {
        ok == Some(json!(false))
            || (!tool.ends_with("disconnect") && connected == Some(json!(false)))
    })
}

/// Keeps the service's words, fields and pictures.
fn refusal(
    tool: &str,
    data: Option<Json>,
    blocks: Vec<ContentBlock>,
    is_users_text: bool,
) -> Failure {
    let data = data.filter(Json::is_object);
    let (texts, attachments): (Vec<_>, Vec<_>) =
        blocks.into_iter().partition(|it| it.as_text().is_some());
    let is_prose = |text: &&str| data.as_ref().is_none_or(|data| !says(text, data));
    let prose: Vec<_> = texts.iter().filter_map(text_of).filter(is_prose).collect();
    let said: Value = data.and_then(|data| data.parse()).unwrap_or_default();
    let field = |places: &[&str]| places.iter().find_map(|place| said.pointer(place)?.as_str());

    let code_in_prose = || leading_code(prose.first().filter(|_| !is_users_text)?);
    let code = field(&["/code", "/error/code", "/error"]).or_else(code_in_prose);
    let found_no_engine = said["connected"] == false
        && (!tool.ends_with(".connect") || said.get("waited_ms").is_some());
    let kind = match Kind::of_engine(code.unwrap_or_default()) {
        _ if code == Some("no_active_session") || found_no_engine => Kind::NoActiveSession,
        Kind::EngineError if tool.contains('.') => Kind::PlatformError,
        kind => kind,
    };
    let message = field(&["/message", "/error/message", "/error"]);
    let message = message.filter(|it| !prose.iter().any(|text| text.contains(it)));
    let cause = match message.into_iter().chain(prose).collect::<Vec<_>>().join("\n") {
        words if words.is_empty() => {
            format!("{tool} failed. The other fields hold what the service said.")
        }
        words => words,
    };
    let fields = said.as_object().cloned().unwrap_or_default();
    let details = Failure::reported(fields).details;
    Failure::of_engine(kind, cause).with_all(*details).with_attachments(attachments)
}

/// Prose may open with a code, as in "no_active_session: open the world".
fn leading_code(prose: &str) -> Option<&str> {
    let word = prose.split(':').next()?;
    (word.contains('_') && word.bytes().all(|it| it == b'_' || it.is_ascii_lowercase()))
        .then_some(word)
}
