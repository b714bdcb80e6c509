//! A shell command's streams and status, which the service's `bash` tool merges.

use super::*;
use crate::support::scripted::{Answer, Fate, reply, returns};

fn finished() -> Value {
    json!({ "stdout": "a\tb", "stderr": "c\n", "exitCode": 3 })
}

#[tokio::test]
async fn bash_has_the_commands_streams_and_status_in_each_shape_of_reply() {
    for dialect in DIALECTS {
        let service = service_in(dialect).await;
        let running = json!({ "status": "running", "taskId": "t", "hint": "Call wait." });
        for replies in [
            vec![json!({ "result": finished() })],
            vec![json!({ "result": finished().to_string() })],
            vec![json!({ "result": "{\"stdout\": \"a…", "result_full": finished() })],
            vec![running.clone(), running, json!({ "result": finished() })],
        ] {
            let mut replies = replies.into_iter();
            service.on_call(move |_| Answer::Result(replies.next().unwrap()));
            let ran = shell(&service, &["bash", "-c", "x", "--world", "wld_snow"]).await.exits(3);
            assert_eq!((ran.stdout, ran.stderr), ("a\tb".into(), "c\n".into()));
        }
        assert!(service.scene().hosted.calls_of("bash").is_empty());
    }
}

#[tokio::test]
async fn a_reply_with_no_status_is_neither_success_nor_the_commands_failure() {
    let service = service().await;
    service.on_call(|_| returns("boom"));
    let ran = shell(&service, &["bash", "-c", "x"]).await.exits(125);
    assert!(ran.stderr.contains("no exit status"), "{ran:?}");
}

#[tokio::test]
async fn what_a_command_prints_is_never_the_services_verdict() {
    let service = service().await;
    let mut mcp = service.attached().await;
    for printed in [
        r#"{"ok":false}"#,
        r#"{"connected":false}"#,
        r#"{"status":"running","taskId":1}"#,
        "no_active_session: said the script",
    ] {
        service.on_call(move |_| returns(json!({ "stdout": printed, "exitCode": 0 })));
        assert_eq!(shell(&service, &["bash", "-c", "x"]).await.exits(0).stdout, printed);
        let merged = json!({ "content": [text_block(printed)] });
        service.on_tool(move |call| (call.tool == "bash").then(|| merged.clone()));
        let result = raw_result(&mut mcp, "bash", json!({ "command": "x" })).await;
        assert!(result["isError"] != true && result["content"][0]["text"] == printed, "{result}");
    }
    let failed = json!({ "isError": true, "content": [text_block("no_active_session: exit 1")] });
    service.on_tool(move |call| (call.tool == "bash").then(|| failed.clone()));
    mcp.fails("bash", json!({ "command": "x" }), "engine_error", &["exit 1"]).await;
    assert_eq!(service.scene().hosted.calls_of("bash").len(), 5);
    assert!(service.scene().hosted.calls_of("wait").is_empty());
}

#[tokio::test]
async fn a_command_that_gets_no_answer_or_cannot_be_followed_has_an_unknown_outcome() {
    let service = service().await;
    service.on_call(|_| Answer::Silence);
    let mut command = service.command(&["bash", "-c", "x", "--world", "snowboard"]);
    command.env("ZEROMIND_TOOL_TIMEOUT_MS", "2000");
    command.run_beside().await.exits(125);

    let service = super::service().await;
    service.home.write(".zeromind/watch", "not a folder");
    service.on_call(|_| Answer::Result(json!({ "status": "running", "taskId": 1 })));
    assert!(
        shell(&service, &["bash", "-c", "x"]).await.exits(125).stderr.contains("still running")
    );
}

#[tokio::test]
async fn a_task_does_not_succeed_on_prose_and_a_lost_connection_is_no_failure() {
    let service = service().await;
    service.on_call(|_| Answer::Result(json!({ "status": "running", "taskId": 1 })));
    let prose = json!({ "content": [text_block("Task 1 is still running.")] });
    service.on_tool(move |call| (call.tool == "wait").then(|| prose.clone()));
    assert_eq!(shell(&service, &["run", "a()"]).await.exits(1).json()["error"], "outcome_unknown");

    let closed =
        json!({ "jsonrpc": "2.0", "error": { "code": -32000, "message": "Connection closed" } });
    service.on_arrival(move |_, request| match request.tool() {
        Some("execute") => Fate::Garbled(reply(200, closed.clone()).unwrap()),
        _ => Fate::Served,
    });
    assert_eq!(shell(&service, &["run", "a()"]).await.exits(1).json()["error"], "outcome_unknown");
}
