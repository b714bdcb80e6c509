//! A write runs once at most, and what is not known of it is `outcome_unknown`.

use std::time::Duration;

use axum::{
    body::Body,
    http::StatusCode,
    response::{IntoResponse, Response},
};

use super::*;
use crate::support::scripted::{Answer, Fate, reply};

fn script() -> Value {
    json!({ "code": "a()" })
}

fn with_type(kind: &'static str, body: impl Into<Body>) -> Response {
    ([("content-type", kind)], body.into()).into_response()
}

#[tokio::test]
async fn a_script_whose_tab_dies_is_not_sent_again() {
    for dialect in DIALECTS {
        let service = service_in(dialect).await;
        let mut mcp = service.attached().await;
        service.on_call(|_| Answer::Error("no_active_session", "No engine is connected."));
        service.on_arrival(|scene, _| {
            if !scene.calls.is_empty() {
                scene.close_tab("ses_1");
                scene.load("ses_2", "wld_snow", "main");
            }
            Fate::Served
        });
        mcp.fails("execute", script(), "outcome_unknown", &["may have run"]).await;
        assert_eq!(service.scene().calls.len(), 1);
    }
}

#[tokio::test]
async fn a_write_whose_reply_is_damaged_has_an_unknown_outcome() {
    let damages: [fn() -> Response; 7] = [
        || with_type("application/json", ""),
        || with_type("application/json", r#"{"jsonrpc":"2.0","result":{"cont"#),
        || with_type("text/event-stream", ": open\n\n"),
        || with_type("text/html", "<p>Signed out"),
        || with_type("application/json", r#"{"jsonrpc":"2.0","id":null,"result":{}}"#),
        || StatusCode::ACCEPTED.into_response(),
        || StatusCode::SERVICE_UNAVAILABLE.into_response(),
    ];
    for damage in damages {
        let service = service().await;
        let mut mcp = service.attached().await;
        service.on_arrival(move |_, request| match request.tool() {
            Some("execute" | "world.create") => Fate::Garbled(damage()),
            _ => Fate::Served,
        });
        for (tool, arguments) in [("execute", script()), ("world.create", json!({ "name": "a" }))] {
            mcp.fails(tool, arguments, "outcome_unknown", &["may have run"]).await;
            assert_eq!(service.scene().hosted.calls_of(tool).len(), 1);
        }
    }
}

#[tokio::test]
async fn a_400_that_is_not_about_the_session_does_not_repeat_a_write() {
    for dialect in DIALECTS {
        let service = service_in(dialect).await;
        let mut mcp = service.attached().await;
        service.on_arrival(|_, request| match request.tool() {
            Some("execute") => Fate::Garbled(StatusCode::BAD_REQUEST.into_response()),
            _ => Fate::Served,
        });
        mcp.fails("execute", script(), "http_400", &[]).await;
        assert_eq!(service.scene().calls.len(), 1);
    }
}

#[tokio::test]
async fn a_task_outlasts_an_outage() {
    let service = service().await;
    let mut replies = vec![json!({ "result": 42 }), json!({ "status": "running", "taskId": "t" })];
    service.on_call(move |_| Answer::Result(replies.pop().unwrap()));
    let mut mcp = service.attached().await;
    let running = mcp.ok("execute", script()).await;
    service.on_request(|_| reply(502, Value::Null));
    tokio::time::sleep(Duration::from_secs(12)).await;
    service.on_request(|_| None);
    let ended = mcp.ok("wait", json!({ "id": running["_meta"]["watcher_id"] })).await;
    assert_eq!(ended["result"], 42);
}

#[tokio::test]
async fn a_status_that_we_do_not_know_is_no_success() {
    for status in [json!("timed_out"), json!("interrupted"), json!(7)] {
        let service = service().await;
        service.on_call(move |call| match call["method"].as_str() {
            Some("wait") => Answer::Result(json!({ "status": status, "taskId": "t" })),
            _ => Answer::Result(json!({ "status": "running", "taskId": "t", "hint": "Wait." })),
        });
        for command in [&["run", "a()"][..], &["call", "bash", r#"{"command":"a"}"#]] {
            assert_eq!(shell(&service, command).await.exits(1).json()["error"], "outcome_unknown");
        }
    }
}
