//! Calls that become background tasks.

use serde_json::{Value, json};

use crate::support::{
    Home,
    mcp::Mcp,
    scripted::{Answer, Scripted, returns},
};

/// Every call becomes task 7, which has finished only in `finished_in`.
pub fn promote_calls(service: &Scripted, finished_in: &'static str) {
    service.on_call(move |call| match call["params"]["code"].as_str() {
        Some("return tasks.status(7)") => {
            returns(if call["target_session"] == finished_in { "finished" } else { "running" })
        }
        Some("return tasks.result(7)") => returns(call["target_session"].clone()),
        _ => Answer::Result(
            json!({ "status": "running", "taskId": 7, "location": "/tasks/7", "logs": ["a"] }),
        ),
    });
}

#[tokio::test]
async fn every_promotion_is_followed_to_its_result() {
    let service = Scripted::start().await;
    promote_calls(&service, "ses_1");
    let mut mcp = service.attached().await;
    let arguments = json!({ "command": "a", "code": "a", "tool": "a", "guid": "ast_1" });
    for tool in ["bash", "use_tool", "execute", "zeromind_install"] {
        let running = mcp.ok(tool, arguments.clone()).await;
        assert_eq!([&running["location"], &running["logs"][0]], ["/tasks/7", "a"]);
        assert!(running["handoff"].is_string() && running["_meta"]["state"] == "watching");
        assert_eq!(mcp.watcher_end(&running["_meta"]["watcher_id"]).await["result"], "ses_1");
    }
}

#[tokio::test]
async fn a_kickoff_is_followed_with_the_engines_wait() {
    let service = Scripted::start().await;
    let running = json!({ "status": "running", "kickoffId": "k1" });
    let mut replies = vec![json!({ "status": "finished", "result": 42 }), running.clone(), running];
    service.on_call(move |_| Answer::Result(replies.pop().unwrap()));
    let mut mcp = service.attached().await;
    let running = mcp.ok("execute", json!({ "code": "a()" })).await;
    assert_eq!(mcp.watcher_end(&running["_meta"]["watcher_id"]).await["result"], 42);
    let wait = service.scene().calls[2].clone();
    assert_eq!([&wait["method"], &wait["params"]["kickoffId"]], ["wait", "k1"]);
}

#[tokio::test]
async fn a_task_belongs_to_its_tab_and_is_lost_with_it() {
    let service = Scripted::start().await;
    promote_calls(&service, "ses_2");
    let mut mcp = service.attached().await;
    let mut watchers: Vec<Value> = Vec::new();
    service.scene().open_tab("ses_2", "wld_kart");
    for world in ["snowboard", "kart"] {
        mcp.ok("world_connect", json!({ "name": world })).await;
        watchers.push(mcp.ok("execute", json!({ "code": "a()" })).await["_meta"].take());
    }
    assert_eq!(mcp.watcher_end(&watchers[1]["watcher_id"]).await["result"], "ses_2");
    assert_eq!(super::watchers::state_file(&watchers[0])["state"], "watching");
    service.scene().close_tab("ses_1");
    service.scene().open_tab("ses_2", "wld_snow");
    assert_eq!(mcp.watcher_end(&watchers[0]["watcher_id"]).await["state"], "lost");
}

crate::support::hosted::also_hosted!(
    every_promotion_is_followed_to_its_result,
    a_kickoff_is_followed_with_the_engines_wait,
    a_task_belongs_to_its_tab_and_is_lost_with_it
);

#[tokio::test]
async fn a_task_that_the_engine_does_not_know_is_lost() {
    let home = Home::new();
    let mut local = Mcp::start(home.zeromind(&["serve", "--local"])).await;
    local.ok("world_create", json!({ "name": "a" })).await;
    local.ok("world_connect", json!({ "name": "a" })).await;
    for id in [json!(99), json!("no-number"), json!(-1)] {
        assert_eq!(
            local.fails("wait", json!({ "id": id }), "outcome_unknown", &[]).await["state"],
            "lost",
            "{id}"
        );
    }
    let service = Scripted::start().await;
    service.on_call(|_| returns(Value::Null));
    let mut mcp = service.attached().await;
    assert_eq!(
        mcp.fails("wait", json!({ "id": 99 }), "outcome_unknown", &[]).await["state"],
        "lost"
    );
}
