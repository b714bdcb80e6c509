//! The bridge's JSON frames.

use serde::Deserialize;
use serde_json::{Value, json};

use super::channel::{Event, Rpc};
use crate::base::{Failure, Json, Kind, excerpt};

/// A call's frame is this, its params, and a closing brace.
pub(super) fn call_head(Rpc { id, tab, method, .. }: &Rpc) -> String {
    let (id, tab, method) = (json!(id), json!(tab), json!(method));
    format!(r#"{{"type":"rpc.call","id":{id},"target_session":{tab},"method":{method},"params":"#)
}

#[derive(Deserialize)]
struct Frame {
    r#type: String,
    id: Option<String>,
    result: Option<Json>,
    #[serde(default)]
    code: Value,
    message: Option<Json>,
    world_guid: Option<String>,
    session_id: Option<String>,
}

/// Nothing for a frame that we do not understand.
pub(super) fn event(text: &str) -> Option<Event> {
    let frame: Frame = serde_json::from_str(text).ok()?;
    Some(match frame.r#type.as_str() {
        "rpc.response" => {
            Event::Reply { id: frame.id?, outcome: Ok(frame.result.unwrap_or_default()) }
        }
        "rpc.error" => {
            let code = match frame.code {
                Value::String(code) => code,
                Value::Null => "engine_error".to_owned(),
                code => code.to_string(),
            };
            let message = frame.message.map(|it| it.parse().unwrap_or_else(|| it.into_text()));
            let message = excerpt(message.as_deref().unwrap_or(&code), 8000);
            Event::Reply {
                id: frame.id?,
                outcome: Err(Failure::of_engine(Kind::of_engine(&code), message)),
            }
        }
        "session.opened" => {
            Event::TabOpened { world: frame.world_guid?, tab: frame.session_id?.into() }
        }
        "session.closed" => Event::TabClosed { tab: frame.session_id?.into() },
        _ => return None,
    })
}

/// A frame's type, if that is one word and so is fit for the log.
pub(super) fn kind(text: &str) -> Option<String> {
    Kind::foreign(&serde_json::from_str::<Frame>(text).ok()?.r#type).map(|word| word.code())
}
