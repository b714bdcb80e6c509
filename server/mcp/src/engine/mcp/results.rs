//! The hosted endpoint's tool results, as the bridge would have sent them.

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use crate::base::{Failure, Json, Kind, Result, excerpt};

pub(super) fn reply(result: CallToolResult) -> Result<Json> {
    let failed = result.is_error == Some(true);
    if !failed && result.content.iter().any(|block| block.as_image().is_some()) {
        return Ok(Json::of(&result.content));
    }
    let text = result.content.iter().find_map(ContentBlock::as_text).map(|block| &block.text);
    let json = match text {
        Some(text) => serde_json::from_str(text).unwrap_or_else(|_| Json::of(text)),
        None => Json::of(&result.structured_content),
    };
    if !failed {
        return Ok(json);
    }
    let said: Value = json.parse().unwrap_or_default();
    if said["ok"] == false {
        return Ok(json);
    }
    let code =
        said["code"].as_str().or(said["error"].as_str().filter(|_| said["message"].is_string()));
    let message =
        said["message"].as_str().or(text.map(String::as_str)).unwrap_or("The call failed.");
    Err(Failure::new(Kind::of_engine(code.unwrap_or_default()), excerpt(message, 8000)))
}

/// Each open engine's session id and world. Nothing if the reply has a shape that we do not know.
pub(super) fn sessions(result: CallToolResult) -> Option<Vec<(String, String)>> {
    let reply: Value = reply(result).ok()?.parse()?;
    let listed = reply.as_array().or(reply["sessions"].as_array())?;
    let usable = listed.iter().filter(|session| session["drivable"] != json!(false));
    usable
        .map(|it| Some((it["session_id"].as_str()?.into(), it["world_guid"].as_str()?.into())))
        .collect()
}
