//! What the engine answers reaches the agent whole.

use serde_json::{Value, json};

use crate::support::{
    hosted::also_hosted,
    local::text,
    mcp::Mcp,
    scripted::{Answer, Scripted, returns},
};

/// The tool's result when the engine gives this answer.
async fn result_for(service: &Scripted, mcp: &mut Mcp, answer: Answer) -> Value {
    let mut answer = Some(answer);
    service.on_call(move |_| answer.take().unwrap());
    let call = mcp.begin("execute", json!({ "code": "a()" })).await;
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
            result_for(&service, &mut mcp, Answer::Verbatim(reply.into())).await["content"][0]["text"],
            reply
        );
    }
}

#[tokio::test]
async fn images_among_blocks_stay_images() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let image = |data| json!({ "type": "image", "data": data, "mimeType": "image/jpeg" });
    let text = |text| json!({ "type": "text", "text": text });
    for blocks in [
        json!([text("a\nb"), image("AAEC")]),
        json!([text(r#"not "data":"" here"#), image("AAEC"), image("AQID")]),
        json!([image("AAEC\r\nAQID"), image("")]),
        json!([image(""), image("AAEC")]),
    ] {
        let result = result_for(&service, &mut mcp, Answer::Result(blocks.clone())).await;
        assert_eq!(result["content"], blocks);
    }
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
        mcp.fails("use_tool", json!({ "tool": "a" }), "engine_error", &["no such entity"]).await["durationMs"],
        2
    );
}

#[tokio::test]
async fn a_method_without_a_tool_is_called_by_name() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let params = json!({ "paused": "no", "more": [1, { "a": null }] });
    let answer = mcp.ok("engine_call", json!({ "method": "play", "params": params })).await;
    assert_eq!(answer["result"], json!(["ses_1", params]));
    assert_eq!(mcp.ok("engine_call", json!({ "method": "play" })).await["result"][1], json!({}));
    for arguments in [json!({}), json!({ "method": "play", "params": [1] })] {
        mcp.fails("engine_call", arguments, "invalid_argument", &[]).await;
    }
    let methods: Vec<_> = service.scene().calls.iter().map(|it| text(&it["method"])).collect();
    assert_eq!(methods, ["play", "play"]);
}

#[tokio::test]
async fn a_long_result_goes_whole_to_a_private_file_and_old_ones_are_swept() {
    let service = Scripted::start().await;
    let stale = service.home.write(".zeromind/results/old.json", "{}");
    let file = std::fs::File::options().write(true).open(&stale).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    drop(file);
    let mut mcp = service.attached().await;
    service.on_call(|_| returns("é".repeat(29_000)));
    assert_eq!(mcp.execute("a()").await, "é".repeat(29_000));

    let long = json!({ "result": "é".repeat(1 << 20) });
    let reply = long.clone();
    service.on_call(move |_| Answer::Result(reply.clone()));
    let short = mcp.ok("guides", json!({})).await;
    assert!(short["truncated"] == true && short.to_string().chars().count() < 30_000);
    let path = std::path::PathBuf::from(text(&short["path"]));
    assert!(path.starts_with(service.home.path(".zeromind/results")) && !stale.exists());
    let saved = std::fs::read_to_string(&path).unwrap();
    assert!(serde_json::from_str::<Value>(&saved).unwrap() == long);
    assert_eq!(short["characters"], long.to_string().chars().count());
    assert!(text(&short["preview"]).contains("éééé"));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077, 0);
}

#[tokio::test]
async fn a_long_failure_is_cut_short_and_a_long_image_is_not() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let long = "AAEC".repeat(50_000);
    let failure = Answer::Result(json!({ "ok": false, "error": long, "logs": [long] }));
    let result = result_for(&service, &mut mcp, failure).await;
    assert!(result["isError"] == true && result.to_string().len() < 30_000);
    let image = json!({ "type": "image", "data": long, "mimeType": "image/png" });
    let result = result_for(&service, &mut mcp, Answer::Result(image.clone())).await;
    assert!(result["content"] == json!([image]));
}

also_hosted!(
    numbers_and_unknown_fields_pass_exactly,
    images_among_blocks_stay_images,
    an_engines_failure_is_flagged_and_keeps_its_code_and_fields,
    a_method_without_a_tool_is_called_by_name,
    a_long_result_goes_whole_to_a_private_file_and_old_ones_are_swept,
    a_long_failure_is_cut_short_and_a_long_image_is_not,
);

#[tokio::test]
async fn an_image_past_the_limit_is_saved_and_not_shown() {
    let service = Scripted::start().await;
    // In base64 the first is over the 10 MiB that clients take, and so are two of the second.
    let image = |bytes: usize| json!({ "type": "image", "data": "AAAA".repeat(bytes / 3) });
    let mut mcp = service.attached().await;
    service.on_call(move |_| Answer::Result(image(8_700_000)));
    let path = text(&mcp.ok("read_file", json!({ "path": "/a.png" })).await["path"]);
    assert!(path.ends_with(".png") && std::fs::read(path).unwrap() == vec![0; 8_700_000]);

    service.on_call(move |_| Answer::Result(json!([image(4_200_000), image(4_200_000)])));
    let reply = mcp.request("tools/call", json!({ "name": "capture" })).await;
    let kinds = [0, 1].map(|at| text(&reply["result"]["content"][at]["type"]));
    assert_eq!(kinds, ["image", "text"]);

    let long =
        json!({ "name": "find-before-build", "arguments": { "request": "a".repeat(11 << 20) } });
    assert!(text(&mcp.request("prompts/get", long).await["error"]["message"]).contains("10 MiB"));
}

#[tokio::test]
async fn a_long_text_is_also_saved_with_its_line_breaks() {
    let service = Scripted::start().await;
    service.on_call(|_| Answer::Result(json!({ "content": "line\n".repeat(20_000) })));
    let summary = service.attached().await.ok("read_file", json!({ "path": "/a" })).await;
    assert!(
        std::fs::read_to_string(text(&summary["text_path"])).unwrap() == "line\n".repeat(20_000)
    );
}
