//! A tool's result, both as a program reads it and as the agent sees it.

use bytes::Bytes;
use rmcp::model::ContentBlock;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use crate::base::{Failure, Json, Kind, Output, Result, excerpt, pick};
use crate::service::shaped;

pub(crate) struct ToolResult {
    /// `structuredContent`, else the JSON in the text, else the text as a string.
    pub data: Json,
    /// All that the service said, where `data` alone would leave something out.
    pub blocks: Option<Vec<ContentBlock>>,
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

    pub(super) fn read(tool: &str, result: &Json) -> Result<Self> {
        let WireResult { content, structured_content: structured, is_error } = shaped(result)?;
        let mut blocks: Vec<_> = content.into_iter().flatten().map(block).collect();
        blocks.retain(|block| text_of(block) != Some(""));
        let texts: Vec<_> = blocks.iter().filter_map(text_of).collect();
        // A file that holds JSON is still only a file.
        let is_file = tool == "read_file" && is_error != Some(true);
        let has_structured = structured.is_some();
        let data = structured.or_else(|| json_in(&texts).filter(|_| !is_file));
        let is_shown = data.as_ref().is_some_and(|data| texts.iter().any(|text| says(text, data)));
        let says_all = data.is_some() && blocks.len() == usize::from(is_shown);
        let is_failure = is_error == Some(true)
            || data.as_ref().is_some_and(|data| !is_file && reports_failure(tool, data));
        if is_failure {
            return Err(refusal(tool, data, blocks));
        }
        let data = data.unwrap_or_else(|| Json::of(&texts.join("\n")));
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

/// The whole text if that is JSON. The service may add prose, such as an open skill, to an object.
fn json_in(texts: &[&str]) -> Option<Json> {
    let leading_object = |text: &&str| {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<Json>();
        text.starts_with('{').then(|| values.next()?.ok())?
    };
    let whole = match texts {
        [only] => serde_json::from_str(only),
        _ => serde_json::from_str(&texts.join("\n")),
    };
    whole.ok().or_else(|| texts.iter().find_map(leading_object))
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
fn refusal(tool: &str, data: Option<Json>, blocks: Vec<ContentBlock>) -> Failure {
    let data = data.filter(Json::is_object);
    let (texts, attachments): (Vec<_>, Vec<_>) =
        blocks.into_iter().partition(|it| it.as_text().is_some());
    let is_prose = |text: &&str| data.as_ref().is_none_or(|data| !says(text, data));
    let prose: Vec<_> = texts.iter().filter_map(text_of).filter(is_prose).collect();
    let said: Value = data.and_then(|data| data.parse()).unwrap_or_default();
    let field = |places: &[&str]| places.iter().find_map(|place| said.pointer(place)?.as_str());

    let code = field(&["/code", "/error/code", "/error"]).or_else(|| leading_code(prose.first()?));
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
    Failure { kind, cause, attachments: attachments.into(), ..Failure::reported(fields) }
}

/// Prose may open with a code, as in "no_active_session: open the world".
fn leading_code(prose: &str) -> Option<&str> {
    let word = prose.split(':').next()?;
    (word.contains('_') && word.bytes().all(|it| it == b'_' || it.is_ascii_lowercase()))
        .then_some(word)
}
