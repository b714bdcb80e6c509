//! All of a reply reaches the agent, and a task is followed to its end.

use super::*;
use crate::support::scripted::Answer;

fn image() -> Value {
    json!({ "type": "image", "data": "AAEC", "mimeType": "image/png" })
}

async fn result_of(service: &Scripted, mcp: &mut Mcp, tool: &'static str, result: Value) -> Value {
    service.on_tool(move |call| (call.tool == tool).then(|| result.clone()));
    raw_result(mcp, tool, json!({})).await
}

#[tokio::test]
async fn every_block_and_the_structured_content_arrive() {
    let service = service().await;
    let mut mcp = service.attached().await;
    let (one, two, data) =
        (text_block("One."), text_block("Skill: two."), text_block(r#"{"luma":1}"#));
    for (result, shown) in [
        (
            json!({ "content": [one, image(), two], "structuredContent": { "luma": 1 } }),
            json!([one, image(), two, data]),
        ),
        (
            json!({ "content": [text_block("{ \"luma\": 1 }")], "structuredContent": { "luma": 1 } }),
            json!([data]),
        ),
        (json!({ "content": [text_block("")], "structuredContent": { "luma": 1 } }), json!([data])),
        (json!({ "content": [data, two] }), json!([data, two])),
        (json!({ "content": [one] }), json!([one])),
    ] {
        assert_eq!(result_of(&service, &mut mcp, "capture", result).await["content"], shown);
    }
    let file = json!({ "content": [text_block(r#"{"ok":false,"status":"running","taskId":1}"#)] });
    let read = result_of(&service, &mut mcp, "read_file", file.clone()).await;
    assert!(read["content"] == file["content"] && read["isError"] != true, "{read}");
}

#[tokio::test]
async fn a_refusal_keeps_its_words_fields_and_pictures() {
    let service = service().await;
    let mut mcp = service.attached().await;
    let content = [text_block("Line 3 is wrong."), text_block("Mend it."), image()];
    let refusal =
        json!({ "isError": true, "content": content, "structuredContent": { "diagnostics": [3] } });
    let result = result_of(&service, &mut mcp, "play", refusal).await;
    let failure: Value = serde_json::from_str(&text(&result["content"][0]["text"])).unwrap();
    assert_eq!(
        failure,
        json!({ "ok": false, "error": "engine_error", "message": "Line 3 is wrong.\nMend it.", "diagnostics": [3] })
    );
    assert!(result["isError"] == true && result["content"][1] == image());

    let unconnected = json!({ "structuredContent": { "connected": false, "waited_ms": 30_000 } });
    service.on_tool(move |call| (call.tool == "world.connect").then(|| unconnected.clone()));
    service.scene().open_tab("ses_2", "wld_kart");
    let failure = mcp
        .fails(
            "world_connect",
            json!({ "name": "kart", "timeout_ms": 0 }),
            "no_active_session",
            &["still go to"],
        )
        .await;
    assert_eq!(failure["waited_ms"], 30_000);
    assert_eq!(mcp.execute("a()").await[0], "ses_1");
}

#[tokio::test]
async fn a_task_is_followed_by_its_newest_handle_and_as_the_same_caller() {
    for dialect in DIALECTS {
        let service = service_in(dialect).await;
        let mut replies = vec![
            json!([text_block(r#"{"result":42,"logs":["done"]}"#), image()]),
            json!({ "status": "running", "taskId": "t2", "kickoffId": "stale" }),
            json!({ "status": "running", "taskId": "t1" }),
            json!({ "status": "running", "kickoffId": "k1" }),
        ];
        service.on_call(move |_| Answer::Result(replies.pop().unwrap()));
        let mut mcp = service.attached().await;
        mcp.ok("execute", json!({ "code": "a()", "as": "helper", "logs": "info" })).await;
        let waited = raw_result(&mut mcp, "wait", json!({ "kickoffId": "k1" })).await;
        let record: Value = serde_json::from_str(&text(&waited["content"][0]["text"])).unwrap();
        assert!(
            record["result"] == 42
                && record["value"] == "finished"
                && waited["content"][2] == image(),
            "{waited}"
        );
        let waits: Vec<_> =
            service.scene().hosted.calls_of("wait").into_iter().map(|it| it.arguments).collect();
        let wait = |key: &str, id: &str| json!({ "as": "helper", "logs": "info", key: id, "timeout_secs": 1 });
        assert_eq!(waits, [wait("kickoffId", "k1"), wait("taskId", "t1"), wait("taskId", "t2")]);
    }
}

#[tokio::test]
async fn a_wait_that_fails_ends_the_task() {
    let service = service().await;
    let mut mcp = service.attached().await;
    service.on_call(|_| Answer::Result(json!({ "status": "running", "taskId": 0 })));
    service.on_tool(|call| {
        (call.tool == "wait")
            .then(|| json!({ "isError": true, "content": [text_block("It blew up.")] }))
    });
    mcp.ok("execute", json!({ "code": "a()" })).await;
    mcp.fails("wait", json!({ "taskId": 0 }), "task_failed", &["It blew up."]).await;
    assert_eq!(service.scene().hosted.calls_of("wait").len(), 1);
}

#[tokio::test]
async fn what_the_service_adds_to_a_listing_or_a_connect_arrives() {
    let service = service().await;
    service.on_tool(|call| {
        let data = match call.tool.as_str() {
            "world.list" => json!({ "next": "Make one." }),
            "world.connect" => json!({ "connected": true, "session_id": "ses_1", "next": "Read." }),
            _ => return None,
        };
        Some(json!({ "content": [text_block("A skill.")], "structuredContent": data }))
    });
    let mut mcp = service.window().await;
    let listed = raw_result(&mut mcp, "world_list", json!({})).await;
    assert_eq!(
        listed["content"],
        json!(["[]", r#"{"next":"Make one."}"#, "A skill."].map(text_block))
    );
    let connected = raw_result(&mut mcp, "world_connect", json!({ "guid": "wld_snow" })).await;
    assert!(
        text(&connected["content"][0]["text"]).contains("Read.")
            && connected["content"][1] == text_block("A skill.")
    );
}

#[tokio::test]
async fn an_upload_passes_on_diagnostics_and_fails_without_an_engine() {
    let service = service().await;
    let upload = json!({ "local_path": service.home.write("a.luau", "("), "vfs_path": "/source/" });
    let mut mcp = service.attached().await;
    service.on_call(|_| Answer::Result(json!({ "bytes": 1, "diagnostics": ["Line 1."] })));
    assert!(
        text(&mcp.ok("upload_file", upload.clone()).await["remarked"][0]["reason"])
            .contains("Line 1.")
    );
    service.on_call(|_| Answer::Result(json!({ "connected": false })));
    mcp.fails("upload_file", upload, "upload_incomplete", &[]).await;
    mcp.fails("execute", json!({ "code": "a()" }), "no_active_session", &[]).await;
    service.on_call(|_| Answer::Error("bad_token", "It was sec_1."));
    mcp.fails("execute", json!({ "code": "a()" }), "bad_token", &["It was [hidden]."]).await;
}

#[tokio::test]
async fn a_secret_that_a_protocol_error_or_an_http_refusal_quotes_is_hidden() {
    let service = service().await;
    let mut mcp = service.attached().await;
    let error = json!({ "code": -32000, "message": "No sec_1.", "data": { "token": "sec_1" } });
    for (status, code) in [(200, "platform_error"), (403, "http_403")] {
        let body = json!({ "jsonrpc": "2.0", "id": null, "error": error });
        service.on_request(move |_| crate::support::scripted::reply(status, body.clone()));
        let failure = mcp.fails("zeromind_search", json!({ "q": "a" }), code, &["[hidden]"]).await;
        assert!(!failure.to_string().contains("sec_1"), "{failure}");
    }
}
