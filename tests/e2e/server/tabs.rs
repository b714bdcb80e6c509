//! Tabs that open, reload and close.

use serde_json::json;

use crate::support::{
    hosted::also_hosted,
    mcp::assert_failure,
    scripted::{Answer, Scripted, returns},
};

#[tokio::test]
async fn a_reload_fails_the_call_in_flight_and_the_next_goes_to_the_new_tab() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    service.on_call(|call| {
        if call["target_session"] == "ses_1" { Answer::Silence } else { returns("new") }
    });
    let call = mcp.begin("execute", json!({ "code": "a()" })).await;
    service.until(|scene| scene.calls.len() == 1).await;
    service.scene().close_tab("ses_1");
    assert_failure(&mcp.finish(call).await.unwrap_err(), "outcome_unknown", &["reloaded"]);
    let call = mcp.begin("execute", json!({ "code": "b()" })).await;
    service.scene().open_tab("ses_2", "wld_snow");
    let result = mcp.finish(call).await.unwrap();
    assert!(
        result["result"] == "new" && result["notice"].as_str().unwrap().contains("state was reset")
    );
    assert!(mcp.ok("execute", json!({ "code": "c()" })).await.get("notice").is_none());
}

#[tokio::test]
async fn a_tab_that_an_earlier_server_saw_is_found_without_a_replay() {
    let service = Scripted::start().await;
    service.scene().replays_tabs = false;
    let mut first = service.window().await;
    let connect = json!({ "name": "snowboard", "timeout_ms": 2000 });
    let failure = first.fails("world_connect", connect, "no_active_session", &["reload"]).await;
    assert_eq!(
        (&failure["ok"], &failure["url"]),
        (&json!(false), &json!(format!("{}/edit/wld_snow", service.issuer)))
    );
    service.until(|scene| scene.open_sockets() == 1).await;
    service.scene().open_tab("ses_2", "wld_snow");
    service.scene().open_tab("ses_3", "wld_snow");
    first.ok("world_connect", json!({ "name": "snowboard" })).await;
    first.close_input().await;
    service.scene().close_tab("ses_3");
    assert_eq!(service.attached().await.execute("a()").await[0], "ses_2");
}

#[tokio::test]
async fn a_tab_that_went_unannounced_is_not_trusted() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    service.scene().tabs.clear();
    service.scene().sockets.clear();
    service.until(|scene| scene.open_sockets() == 1).await;
    mcp.fails(
        "world_connect",
        json!({ "name": "snowboard", "timeout_ms": 1000 }),
        "no_active_session",
        &[],
    )
    .await;

    service.scene().open_tab("ses_2", "wld_snow");
    assert_eq!(mcp.execute("a()").await[0], "ses_2");
    service.scene().tabs.clear();
    service.scene().open_tab("ses_3", "wld_snow");
    assert_eq!(mcp.execute("b()").await[0], "ses_3");
}

#[tokio::test]
async fn the_engines_own_refusal_does_not_cost_the_tab() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    service.on_call(|_| Answer::Error("forbidden", "read-only file"));
    mcp.fails("write_file", json!({ "path": "/a", "content": "" }), "forbidden", &["read-only"])
        .await;
    assert_eq!(service.scene().calls.len(), 1);
    service.on_call(|_| returns(1));
    assert_eq!(mcp.execute("a()").await, 1);
}

#[tokio::test]
async fn a_second_tab_neither_takes_over_nor_takes_the_world_with_it() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    service.scene().open_tab("ses_2", "wld_snow");
    assert_eq!(mcp.execute("a()").await[0], "ses_1");
    service.scene().close_tab("ses_2");
    mcp.ok("world_disconnect", json!({})).await;
    assert_eq!(
        mcp.ok("world_connect", json!({ "name": "snowboard" })).await["session_id"],
        "ses_1"
    );
}

#[tokio::test]
async fn a_failed_connect_and_every_write_name_the_attached_world() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let connect = json!({ "name": "kart", "timeout_ms": 0 });
    mcp.fails("world_connect", connect, "no_active_session", &[r#"still go to "snowboard""#]).await;
    assert_eq!(
        mcp.ok("write_file", json!({ "path": "/a", "content": "" })).await["attached_world"],
        "snowboard"
    );
}

#[tokio::test]
async fn a_cancelled_connect_does_not_switch_worlds() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let connect = mcp.begin("world_connect", json!({ "name": "kart" })).await;
    mcp.receive(|message| message["method"] == "notifications/progress").await;
    mcp.notify("notifications/cancelled", json!({ "requestId": connect })).await;
    mcp.execute("a()").await;
    service.scene().open_tab("ses_2", "wld_kart");
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    assert_eq!(mcp.execute("b()").await[0], "ses_1");
}

also_hosted!(
    a_reload_fails_the_call_in_flight_and_the_next_goes_to_the_new_tab,
    the_engines_own_refusal_does_not_cost_the_tab,
    a_second_tab_neither_takes_over_nor_takes_the_world_with_it,
    a_failed_connect_and_every_write_name_the_attached_world,
    a_cancelled_connect_does_not_switch_worlds,
);
