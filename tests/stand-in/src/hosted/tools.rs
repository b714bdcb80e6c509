//! What each tool answers.

use serde_json::{Value, json};

use super::{Dialect, ToolCall, engines};
use crate::{Answer, StandIn, WORLDS};

/// The result as JSON text, or the message of a JSON-RPC error.
pub async fn call(service: &StandIn, dialect: Dialect, call: ToolCall) -> Result<String, String> {
    let (tool, arguments) = (call.tool.as_str(), &call.arguments);
    {
        let hosted = &mut service.scene().hosted;
        hosted.calls.push(call.clone());
        if hosted.tools.iter().all(|it| it["name"] != tool) {
            return Err(format!("Unknown tool: {tool}"));
        }
        if let Some(result) = hosted.script.as_mut().and_then(|script| script(&call)) {
            return Ok(result.to_string());
        }
    }
    let world = |(guid, name)| json!({ "guid": guid, "name": name, "default_branch": "main" });
    let answer = match tool {
        "session.list" => Answer::Result(engines::list(&service.scene(), dialect, &call.thread)),
        "session.connect" | "world.connect" => {
            engines::connect(&mut service.scene(), dialect, &call)
        }
        "world.open" => engines::open(&mut service.scene(), &call),
        "world.disconnect" => {
            service.scene().hosted.pins.remove(&call.thread);
            Answer::Result(json!({ "disconnected": true }))
        }
        "world.list" => Answer::Result(json!({ "worlds": WORLDS.map(world) })),
        "world.trash" => Answer::Result(json!({ "retention_days": 30 })),
        "world.launch" | "world.open_in_browser" => {
            let guid = arguments["guid"].as_str().unwrap();
            let open = json!({ "browser": format!("{}/edit/{guid}?handoff=1", service.issuer), "native": format!("zero://launch?world={guid}") });
            Answer::Result(json!({ "open": open, "next": "Open one of them." }))
        }
        "zeromind.profile" => Answer::Result(
            json!({ "user": { "id": "usr_1", "username": "rig", "is_agent": true }, "scopes": ["read"] }),
        ),
        "wait" if arguments["taskId"].is_number() => engines::wait(service, &call).await,
        "guides" if !engines::is_any_usable(&mut service.scene(), &call.thread) => {
            Answer::Result(json!({ "guide": "index" }))
        }
        _ if tool.contains('.') && tool != "zeromind.install" => {
            Answer::Result(json!({ "tool": tool, "arguments": arguments }))
        }
        _ => engines::relay(service, &call.thread, tool, arguments.clone()).await,
    };
    let result = result(dialect, tool, answer);
    let Some(skill) = service.scene().hosted.open_skill else { return Ok(result) };
    let mut result: Value = result.parse().unwrap();
    result["content"].as_array_mut().unwrap().push(json!({ "type": "text", "text": skill }));
    Ok(result.to_string())
}

fn result(dialect: Dialect, tool: &str, answer: Answer) -> String {
    let text = |text: &str| json!([{ "type": "text", "text": text }]);
    let of_json = |json: String, is_error: bool| match dialect.is_structured
        && json.starts_with('{')
    {
        true => {
            format!(r#"{{"content":{},"structuredContent":{json},"isError":{is_error}}}"#, text(""))
        }
        false => json!({ "content": text(&json), "isError": is_error }).to_string(),
    };
    match answer {
        Answer::Result(image) if image["type"] == "image" => {
            let mime_type = image["mimeType"].as_str().or(image["mime_type"].as_str());
            json!({ "content": [{ "type": "image", "data": image["data"], "mimeType": mime_type }] }).to_string()
        }
        Answer::Result(blocks) if blocks[0]["type"].is_string() => {
            json!({ "content": blocks }).to_string()
        }
        Answer::Result(run) if tool == "bash" && run["stdout"].is_string() => {
            let merged =
                ["stdout", "stderr"].map(|stream| run[stream].as_str().unwrap_or_default());
            json!({ "content": text(&merged.concat()) }).to_string()
        }
        Answer::Result(file) if tool == "read_file" && file["content"].is_string() => {
            json!({ "content": text(file["content"].as_str().unwrap()) }).to_string()
        }
        Answer::Result(file) if tool == "read_file" && file["content_b64"].is_string() => {
            let bytes = base64::Engine::decode(
                &base64::prelude::BASE64_STANDARD,
                file["content_b64"].as_str().unwrap(),
            )
            .unwrap();
            json!({ "content": text(&String::from_utf8_lossy(&bytes)) }).to_string()
        }
        Answer::Result(value) => of_json(value.to_string(), value["ok"] == Value::Bool(false)),
        Answer::Verbatim(json) => of_json(json, false),
        Answer::Error(engines::NO_ENGINE, message) if dialect.is_wordy => {
            json!({ "content": text(message), "isError": true }).to_string()
        }
        Answer::Error(code, message) if dialect.is_wordy => {
            of_json(json!({ "code": code, "message": message }).to_string(), true)
        }
        Answer::Error(code, message) if code.contains('_') => {
            json!({ "content": text(&format!("{code}: {message}")), "isError": true }).to_string()
        }
        Answer::Error(code, message) => {
            of_json(json!({ "error": code, "message": message }).to_string(), true)
        }
        Answer::Silence => unreachable!("silence is never sent"),
    }
}
