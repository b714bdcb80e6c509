//! What a tool gives back, in a size that fits an agent's context.

use std::path::Path;

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Map, Value, json};

use crate::{Json, Result, Settings, failure::excerpt, json::given, private_files};

/// Harnesses start to cut results a little above this, each in its own way.
const MAX_CHARACTERS: usize = 30_000;
const PREVIEW_CHARACTERS: usize = 2000;
/// In base64. Far more than a picture for a model needs.
const MAX_IMAGE_BYTES: usize = 16 << 20;

pub enum Output {
    Json(Json),
    /// Images, perhaps with text between them.
    Blocks(Vec<ContentBlock>),
}

impl From<Json> for Output {
    fn from(json: Json) -> Self {
        Self::Json(json)
    }
}

impl From<Value> for Output {
    fn from(value: Value) -> Self {
        Self::Json(value.into())
    }
}

/// There is no `structuredContent`: given both, Claude Code and Codex drop the text and the images.
pub(crate) fn to_mcp(result: Result<Output>, settings: &Settings) -> CallToolResult {
    let fit = |block| fit(block, &settings.state_dir);
    match result {
        Ok(Output::Json(json)) => {
            CallToolResult::success(vec![fit(ContentBlock::text(json.into_text()))])
        }
        Ok(Output::Blocks(blocks)) => {
            CallToolResult::success(blocks.into_iter().map(fit).collect())
        }
        Err(failure) => {
            CallToolResult::error(vec![fit(ContentBlock::text(failure.to_json().to_string()))])
        }
    }
}

fn fit(block: ContentBlock, state_dir: &Path) -> ContentBlock {
    let (content, preview) = match &block {
        ContentBlock::Text(text) if text.text.chars().nth(MAX_CHARACTERS).is_some() => {
            (&text.text, excerpt(&text.text, PREVIEW_CHARACTERS))
        }
        ContentBlock::Image(image) if image.data.len() > MAX_IMAGE_BYTES => {
            (&image.data, "An image, in base64. Ask for a smaller width and height.".into())
        }
        _ => return block,
    };
    let folder = state_dir.join("results");
    private_files::sweep(&folder);
    let save = |content: &str| {
        let path = folder.join(format!("{}.txt", crate::random_id()));
        private_files::write(&path, content.as_bytes()).map(|()| path.display().to_string())
    };
    let saved = save(content);
    let summary = json!({
        "truncated": true,
        "path": saved.as_ref().ok(),
        "not_saved": saved.as_ref().err().map(|error| format!("{}: {error}", folder.display())),
        "text_path": main_text(content).and_then(|text| save(&text).ok()),
        "characters": content.chars().count(),
        "preview": preview,
    });
    ContentBlock::text(Json::of(&given(&summary)).into_text())
}

/// The lines that make up most of a result. As JSON they are one line, which no tool can page through.
fn main_text(json: &str) -> Option<String> {
    let fields: Map<String, Value> = serde_json::from_str(json).ok()?;
    fields.into_values().find_map(|value| match value {
        Value::String(text) if text.len() > json.len() / 3 && text.contains('\n') => Some(text),
        _ => None,
    })
}
