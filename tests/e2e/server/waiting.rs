//! The `wait` tool and the `wait` command.

use serde_json::{Value, json};

use super::{tasks::promote_calls, watchers::state_file};
use crate::support::{
    Ran, Run,
    local::text,
    mcp::Mcp,
    scripted::{Answer, Scripted, returns},
};

/// A watcher that fires on `fire`.
pub fn watch_arguments() -> Value {
    json!({ "expr": "return x", "matcher": { "equals": "engine says" }, "poll_ms": 0, "label": "a label" })
}

pub fn fire(service: &Scripted) {
    service.on_call(|_| returns("engine says"));
}

/// Returns once the server is in the call.
pub async fn begin_wait(mcp: &mut Mcp, watcher: &Value) -> u64 {
    let call = mcp.begin("wait", json!({ "id": watcher["watcher_id"] })).await;
    mcp.receive(|message| message["params"]["progressToken"] == call).await;
    call
}

fn fail_tasks(service: &Scripted) {
    service.on_call(|call| match call["params"]["code"].as_str() {
        Some("return tasks.status(7)") => returns("failed"),
        Some("a()") => Answer::Result(json!({ "status": "running", "taskId": 7 })),
        _ => Answer::Error("script_error", "it broke"),
    });
}

#[tokio::test]
async fn wait_runs_out_without_an_error_and_then_delivers_the_outcome() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let watcher = mcp.ok("watch", watch_arguments()).await;
    let id = &watcher["watcher_id"];
    for limit in [("timeout_ms", json!(0)), ("timeout_secs", json!("0.01"))] {
        let early = mcp.ok("wait", json!({ "id": id, limit.0: limit.1 })).await;
        assert_eq!(early["state"], "watching");
        assert_eq!(early["next_step"], watcher["wake_instructions"]);
        assert!(early.get("ignored_arguments").or(early.get("delivered")).is_none(), "{early}");
    }
    let call = begin_wait(&mut mcp, &watcher).await;
    fire(&service);
    let record = mcp.finish(call).await.unwrap();
    assert!(record["value"] == "engine says" && record["delivered"] == true, "{record}");
    let mut expected = state_file(&watcher);
    assert!(expected["source"].is_object(), "{expected}");
    for left_out in "source matcher owner started_at poll_count matched_at fired_at".split(' ') {
        expected.as_object_mut().unwrap().remove(left_out);
    }
    assert_eq!(record, expected);
    let summary = json!({ "watcher_id": id, "state": "fired", "label": "a label", "world": "wld_snow", "delivered": true });
    assert_eq!(mcp.ok("wait", json!({ "id": "" })).await, json!({ "watchers": [summary] }));
}

#[tokio::test]
async fn wait_takes_a_task_under_every_spelling_and_gives_it_one_watcher() {
    let service = Scripted::start().await;
    promote_calls(&service, "ses_1");
    let mut mcp = service.attached().await;
    for id in [json!({ "id": "7" }), json!({ "id": 7 }), json!({ "taskId": 7, "id": null })] {
        assert_eq!(mcp.ok("wait", id).await["result"], "ses_1");
    }
    service.on_call(|call| {
        Answer::Result(json!({ "status": "finished", "result": call["params"]["kickoffId"] }))
    });
    assert_eq!(mcp.ok("wait", json!({ "kickoffId": "k1" })).await["result"], "k1");
    let listed = mcp.ok("wait", json!({})).await["watchers"].take();
    let tasks: Value = listed.as_array().unwrap().iter().map(|it| it["taskId"].clone()).collect();
    assert_eq!(tasks, json!(["k1", 7]));
}

#[tokio::test]
async fn a_task_id_is_not_answered_from_another_world() {
    let service = Scripted::start().await;
    promote_calls(&service, "ses_1");
    let mut mcp = service.attached().await;
    assert_eq!(mcp.ok("wait", json!({ "id": 7 })).await["state"], "fired");
    service.scene().open_tab("ses_2", "wld_kart");
    mcp.ok("world_connect", json!({ "name": "kart" })).await;
    let other = mcp.ok("wait", json!({ "id": 7, "timeout_ms": 0 })).await;
    assert_eq!([&other["state"], &other["world"]], ["watching", "wld_kart"]);
    assert_eq!(state_file(&other["_meta"])["watcher_id"], other["_meta"]["watcher_id"]);
}

#[tokio::test]
async fn a_failed_task_is_an_error_that_keeps_its_record() {
    let service = Scripted::start().await;
    fail_tasks(&service);
    let mut mcp = service.attached().await;
    let watcher = mcp.ok("execute", json!({ "code": "a()" })).await["_meta"].take();
    let failure = mcp.fails("wait", json!({ "id": 7 }), "task_failed", &[]).await;
    assert!(failure["watcher_id"] == watcher["watcher_id"] && failure["value"] == "failed");
    assert!(text(&failure["task_error"]).contains("it broke"), "{failure}");
    assert_ended(shell_wait(&service, &watcher).await, "fired", "it broke");
}

#[tokio::test]
async fn wait_refuses_what_is_not_an_id() {
    let service = Scripted::start().await;
    let mut mcp = service.window().await;
    for (arguments, code) in [
        (json!({ "id": "wat_0" }), "unknown_watcher"),
        (json!({ "id": "wat_/../../../config/install" }), "invalid_argument"),
        (json!({ "id": [7] }), "invalid_argument"),
        (json!({ "id": 7, "timeout_secs": -1 }), "invalid_argument"),
        (json!({ "id": 7 }), "not_connected"),
    ] {
        mcp.fails("wait", arguments, code, &[]).await;
    }
    for (id, said) in [("wat_0", "no watcher wat_0"), ("../../config/install", "watcher_id")] {
        let output = shell_wait(&service, &json!({ "watcher_id": id })).await;
        assert!(output.status.code() == Some(1) && output.stdout.is_empty());
        assert!(output.stderr.contains(said), "{output:?}");
    }
}

#[tokio::test]
async fn another_window_follows_a_watcher_to_every_kind_of_end() {
    let service = Scripted::start().await;
    let (mut owner, mut other) = (service.attached().await, service.window().await);

    let watcher = owner.ok("watch", watch_arguments()).await;
    let call = begin_wait(&mut other, &watcher).await;
    let own_call = begin_wait(&mut owner, &watcher).await;
    owner.ok("unwatch", json!({ "id": watcher["watcher_id"] })).await;
    for record in [other.finish(call).await.unwrap(), owner.finish(own_call).await.unwrap()] {
        assert!(record["state"] == "cancelled" && text(&record["reason"]).contains("unwatch"));
    }
    assert!(!std::path::Path::new(&text(&watcher["fire_path"])).exists());

    let watcher = owner.ok("watch", watch_arguments()).await;
    let call = begin_wait(&mut other, &watcher).await;
    fire(&service);
    assert_eq!(other.finish(call).await.unwrap()["value"], "engine says");
    assert!(state_file(&watcher).get("delivered").is_none());

    let watcher = owner.ok("watch", json!({ "expr": "return x", "matcher": { "gte": 1 } })).await;
    let call = begin_wait(&mut other, &watcher).await;
    owner.wire.process.kill().await.unwrap();
    assert_eq!(other.finish(call).await.unwrap()["state"], "lost");
    assert_ended(shell_wait(&service, &watcher).await, "lost", "was killed");
}

async fn shell_wait(service: &Scripted, watcher: &Value) -> Ran {
    service.command(&["wait", &text(&watcher["watcher_id"])]).run_beside().await
}

#[track_caller]
fn assert_ended(output: Ran, state: &str, reason: &str) {
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert_eq!(output.json()["state"], state);
    assert!(output.stderr.contains(reason), "{output:?}");
}

#[tokio::test]
async fn the_command_fails_for_a_watcher_that_timed_out_or_stopped_with_its_server() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let hasty = json!({ "expr": "return x", "matcher": { "gte": 1 }, "timeout_ms": 0 });
    let watcher = mcp.ok("watch", hasty).await;
    assert_ended(shell_wait(&service, &watcher).await, "timeout", "time ran out");
    let watcher = mcp.ok("watch", watch_arguments()).await;
    let (output, _) = tokio::join!(shell_wait(&service, &watcher), mcp.close_input());
    assert_ended(output, "cancelled", "server stopped");
}

#[cfg(unix)]
#[tokio::test]
async fn the_command_in_the_wake_instructions_runs_as_written() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let watcher = mcp.ok("watch", watch_arguments()).await;
    let instructions = text(&watcher["wake_instructions"]);
    let mut shell = service.home.command("/bin/sh");
    shell.args(["-c", instructions.split('`').nth(1).unwrap()]);
    let shell = shell.run_beside();
    fire(&service);
    let output = shell.await;
    assert!(output.status.success());
    assert_eq!(output.json(), state_file(&watcher));
}
