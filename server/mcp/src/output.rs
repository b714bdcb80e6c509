//! What a tool gives back.

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::Value;

use crate::{Json, Result};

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
pub(crate) fn to_mcp(result: Result<Output>) -> CallToolResult {
    match result {
        Ok(Output::Json(json)) => {
            CallToolResult::success(vec![ContentBlock::text(json.into_text())])
        }
        Ok(Output::Blocks(blocks)) => CallToolResult::success(blocks),
        Err(failure) => {
            CallToolResult::error(vec![ContentBlock::text(failure.to_json().to_string())])
        }
    }
}
