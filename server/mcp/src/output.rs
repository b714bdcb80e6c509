//! What a tool gives back, in a size that fits an agent's context.

use std::path::Path;

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use crate::{Json, Result, Settings, failure::excerpt, private_files};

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
    let path = folder.join(format!("{}.txt", crate::random_id()));
    let (key, place) = match private_files::write(&path, content.as_bytes()) {
        Ok(()) => ("path", path.display().to_string()),
        Err(error) => ("not_saved", format!("{}: {error}", folder.display())),
    };
    let characters = content.chars().count();
    let summary =
        json!({ "truncated": true, key: place, "characters": characters, "preview": preview });
    ContentBlock::text(summary.to_string())
}
