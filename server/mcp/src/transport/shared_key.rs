//! Keeps a call from going to another client's world, when several clients may go by one key.

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};

use crate::base::{Json, Result, failure};
use crate::tools::{Needs, Tool, Turn, Workspace};

/// In a result it says where the call went, and in a call where it is meant to go.
const FIELD: &str = "attached_world";

/// The label of the world that a call goes to, if any. Refuses one that may be meant for another.
pub(super) async fn destination(
    workspace: &Workspace,
    turn: &Turn,
    tool: &Tool,
    arguments: &mut JsonObject,
) -> Result<Option<String>> {
    let meant = arguments.shift_remove(FIELD);
    if tool.needs != Needs::World {
        return Ok(None);
    }
    let Some(attached) = turn.choice().await?.world().map(|world| world.destination()) else {
        return Ok(None);
    };
    // One client that moves on to a second world looks just like two clients with one each.
    let (label, is_only_world) = (attached.label(), workspace.visited.lock().len() == 1);
    if meant.map_or(is_only_world, |it| it == label || it == attached.guid) {
        return Ok(Some(label.to_owned()));
    }
    Err(failure!(
        AmbiguousWorld,
        "Nothing was sent. This server cannot tell your program's windows apart, and the world \
         attached last is {label:?}.",
        "If you mean another, call world_connect. Then add the argument `{FIELD}`, with your \
         world's name, to this call and later ones. The user can end this by giving each window \
         its own URL: /mcp?client=NAME."
    ))
}

pub(super) fn name_world(result: &mut CallToolResult, label: &str) {
    if let [ContentBlock::Text(block)] = result.content.as_mut_slice()
        && let Ok(json) = serde_json::from_str::<Json>(&block.text)
        && json.is_object()
    {
        block.text = json.with(FIELD, label).into_text();
    } else {
        result.content.push(ContentBlock::text(format!("{FIELD}: {label}")));
    }
}
