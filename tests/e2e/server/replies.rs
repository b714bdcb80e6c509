//! What the engine answers reaches the agent whole.

use serde_json::{Value, json};

use crate::support::{
    mcp::Mcp,
    scripted::{Answer, Scripted},
};

/// The tool's result when the engine's frame has these fields, spelled exactly so.
async fn result_for(service: &Scripted, mcp: &mut Mcp, fields: &str) -> Value {
    service.on_call(|_| Answer::Silence);
    let call = mcp.begin("execute", json!({ "code": "a()" })).await;
    service.until(|scene| !scene.calls.is_empty()).await;
    let id = service.scene().calls.remove(0)["id"].take();
    service.scene().send(format!(r#"{{"type":"rpc.response","id":{id}{fields}}}"#));
    mcp.response(call).await["result"].take()
}

#[tokio::test]
async fn numbers_and_unknown_fields_pass_exactly() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
    for reply in [
        r#"{"result":9007199254740993,"new":123456789012345678901234.10}"#,
        r#""cut \ud83d""#,
        "42",
        &deep,
    ] {
        assert_eq!(
            result_for(&service, &mut mcp, &format!(r#","result":{reply}"#)).await["content"][0]["text"],
            reply
        );
    }
    assert_eq!(result_for(&service, &mut mcp, "").await["content"][0]["text"], "null");
}

#[tokio::test]
async fn images_among_blocks_stay_images() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let blocks = json!([{ "type": "text", "text": "a\nb" }, { "type": "image", "data": "AAEC", "mimeType": "image/jpeg" }]);
    assert_eq!(
        result_for(&service, &mut mcp, &format!(r#","result":{blocks}"#)).await["content"],
        blocks
    );
}

#[tokio::test]
async fn an_engines_failure_is_flagged_and_keeps_its_code_and_fields() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    service.on_call(|_| Answer::Error("script_error", "line 1:\nboom"));
    mcp.fails("execute", json!({ "code": "a()" }), "script_error", &["line 1:\nboom"]).await;
    service.on_call(|_| {
        Answer::Result(json!({ "ok": false, "error": "no such entity", "durationMs": 2 }))
    });
    assert_eq!(
        mcp.fails("use_tool", json!({ "tool": "a" }), "no such entity", &[]).await["durationMs"],
        2
    );
}
