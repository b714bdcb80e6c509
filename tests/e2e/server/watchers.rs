//! Watchers of a script's value or a file.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{
    local::text,
    mcp::Mcp,
    scripted::{Answer, Scripted, returns},
};

/// Starts a watcher that polls as fast as it may.
async fn watch(mcp: &mut Mcp, source: (&str, &str), matcher: Value, timeout_ms: u64) -> Value {
    mcp.ok(
        "watch",
        json!({ source.0: source.1, "matcher": matcher, "poll_ms": 0, "timeout_ms": timeout_ms }),
    )
    .await
}

const SCRIPT: (&str, &str) = ("expr", "return x");
const FILE: (&str, &str) = ("vfs_path", "/a");
const LONG: u64 = 600_000;

pub fn state_file(watcher: &Value) -> Value {
    serde_json::from_str(&std::fs::read_to_string(text(&watcher["fire_path"])).unwrap()).unwrap()
}

#[tokio::test]
async fn matchers_mean_what_they_say_for_every_shape_of_reply() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let cases = [
        (
            SCRIPT,
            json!({ "result": { "b": [1.0], "a": 2 } }),
            json!({ "equals": { "a": 2.0, "b": [1] } }),
            true,
        ),
        (SCRIPT, json!({ "result": { "a": 2, "b": 3 } }), json!({ "equals": { "a": 2 } }), false),
        (SCRIPT, json!({ "result": "1" }), json!({ "equals": 1 }), false),
        (SCRIPT, json!({ "result": null }), json!({ "equals": null }), true),
        (SCRIPT, json!({ "result": false }), json!({ "non_nil": true, "equals": null }), true),
        (SCRIPT, json!({ "result": 1 }), json!({ "non_nil": false }), false),
        (SCRIPT, json!({ "state": {}, "logs": [] }), json!({ "non_nil": true }), false),
        (SCRIPT, json!({ "state": {} }), json!({ "non_nil": false }), true),
        (SCRIPT, json!({ "status": "running", "taskId": 1 }), json!({ "non_nil": true }), false),
        (SCRIPT, json!({ "value": 5 }), json!({ "gte": 5 }), true),
        (SCRIPT, json!(4.5), json!({ "gte": 5 }), false),
        (SCRIPT, json!({ "state": "done" }), json!({ "equals": { "state": "done" } }), true),
        (FILE, json!({ "content": "10\r\n" }), json!({ "gte": 10 }), true),
        (FILE, json!({ "content_b64": "ZG9uZQ==" }), json!({ "equals": "done" }), true),
        (FILE, json!({ "content": "done\n" }), json!({ "equals": "done" }), true),
        (SCRIPT, json!({ "result": [] }), json!({ "equals": {} }), true),
        (FILE, json!({ "content": "" }), json!({ "exists": true }), true),
        (FILE, json!({ "content": "null" }), json!({ "exists": false }), false),
        (FILE, json!({ "ok": false, "error": "No such file" }), json!({ "exists": false }), true),
        (FILE, json!({ "ok": false, "error": "Busy" }), json!({ "exists": false }), false),
    ];
    for (source, reply, matcher, fires) in cases {
        let case = format!("{reply} {matcher}");
        service.on_call(move |call| match call["params"]["code"].as_str() {
            Some(r#"return vfs.exists("/a")"#) => returns(reply["error"] != "No such file"),
            _ => Answer::Result(reply.clone()),
        });
        let watcher = watch(&mut mcp, source, matcher, if fires { LONG } else { 0 }).await;
        let end = mcp.watcher_end(&watcher["watcher_id"]).await;
        assert_eq!(end["state"], if fires { "fired" } else { "timeout" }, "{case}");
        assert_eq!(state_file(&watcher), end);
    }
}

#[tokio::test]
async fn unwatch_takes_only_an_id_that_was_issued() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let watcher = watch(&mut mcp, SCRIPT, json!({ "gte": 1 }), LONG).await;
    for id in ["../../config/install", "wat_/../../../config/install"] {
        mcp.fails("unwatch", json!({ "id": id }), "invalid_argument", &["watcher_id"]).await;
    }
    assert!(service.home.path("config/install.json").exists());
    for cancelled in [true, false] {
        assert_eq!(
            mcp.ok("unwatch", json!({ "id": watcher["watcher_id"] })).await["cancelled"],
            cancelled
        );
    }
    mcp.execute("a()").await;
    let polls = service.scene().calls.len();
    tokio::time::sleep(Duration::from_millis(700)).await;
    assert_eq!(service.scene().calls.len(), polls);
    assert!(!std::path::Path::new(&text(&watcher["fire_path"])).exists());
}

#[tokio::test]
async fn a_watcher_stays_with_its_world_through_a_switch_a_reconnect_and_a_reload() {
    let service = Scripted::start().await;
    service.on_call(|call| returns(call["target_session"].clone()));
    let mut mcp = service.attached().await;
    let watcher = watch(&mut mcp, SCRIPT, json!({ "equals": "ses_3" }), LONG).await;
    service.scene().open_tab("ses_2", "wld_kart");
    mcp.ok("world_connect", json!({ "name": "kart" })).await;
    service.scene().sockets.clear();
    let polls = service.scene().calls.len();
    service.until(|scene| scene.calls.len() > polls && scene.open_sockets() == 1).await;
    service.scene().close_tab("ses_1");
    service.scene().open_tab("ses_3", "wld_snow");
    assert_eq!(mcp.watcher_end(&watcher["watcher_id"]).await["value"], "ses_3");
    assert!(service.scene().calls.iter().all(|call| call["target_session"] != "ses_2"));
}

#[tokio::test]
async fn a_poll_that_gets_no_answer_does_not_end_the_polling() {
    let service = Scripted::start().await;
    let mut answers = vec![Answer::Silence, returns(0)];
    service.on_call(move |_| answers.pop().unwrap_or(returns(1)));
    let mut mcp = service.attached().await;
    let watcher = watch(&mut mcp, SCRIPT, json!({ "gte": 1 }), LONG).await;
    assert_eq!(mcp.watcher_end(&watcher["watcher_id"]).await["poll_count"], 3);
}

#[cfg(unix)]
#[tokio::test]
async fn the_state_file_counts_polls_and_ends_with_the_server() {
    use crate::support::scripted::eventually;
    let service = Scripted::start().await;
    let stale = service.home.write(".zeromind/watch/wat_old.json", "{}");
    std::fs::File::open(&stale).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let mut mcp = service.attached().await;
    let watcher = watch(&mut mcp, SCRIPT, json!({ "gte": 1 }), LONG).await;
    eventually(|| state_file(&watcher)["poll_count"].as_u64() > Some(1)).await;
    assert_eq!(state_file(&watcher)["state"], "watching");
    eventually(|| !stale.exists()).await;
    let kill = format!("kill -TERM {}", mcp.wire.process.id().unwrap());
    service.home.command("/bin/sh").args(["-c", &kill]).status().unwrap();
    mcp.wire.process.wait().await.unwrap();
    assert_eq!(state_file(&watcher)["state"], "cancelled");
}

#[tokio::test]
async fn many_watchers_share_polls_and_a_rate_and_one_more_is_refused() {
    let service = Scripted::start().await;
    service.on_call(|_| returns(0));
    let mut mcp = service.attached().await;
    for n in 0..1024 {
        let script = format!("return x{}", if n < 924 { 0 } else { n });
        watch(&mut mcp, ("expr", &script), json!({ "gte": 1 }), LONG).await;
    }
    let one_more = json!({ "expr": "return y", "matcher": { "gte": 1 } });
    mcp.fails("watch", one_more, "too_many_watchers", &["1024", "unwatch"]).await;
    service.scene().calls.clear();
    let started = std::time::Instant::now();
    service.until(|scene| scene.calls.len() >= 150).await;
    // A lower bound holds on any machine: a slow one only makes it longer.
    assert!(started.elapsed() > Duration::from_secs(2));
    assert!(
        service.scene().calls.iter().filter(|call| call["params"]["code"] == "return x0").count()
            < 15
    );
}

crate::support::hosted::also_hosted!(
    matchers_mean_what_they_say_for_every_shape_of_reply,
    unwatch_takes_only_an_id_that_was_issued,
    a_poll_that_gets_no_answer_does_not_end_the_polling
);
