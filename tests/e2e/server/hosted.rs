//! Engine calls through `/mcp`. The tests that both routes share are marked `also_hosted!`.

use serde_json::{Value, json};

use crate::support::{
    mcp::{Mcp, assert_failure},
    network::{Network, Weather},
    scripted::{Answer, Scripted, reply, returns},
};

const DIAL: &str = "GET /v1/bridge";
const POST: &str = "POST /mcp";

async fn without_bridge() -> Scripted {
    let service = Scripted::start().await;
    service.scene().upgrade_refusal = Some(404);
    service
}

async fn engine_status(mcp: &mut Mcp) -> Value {
    mcp.ok("auth_status", json!({})).await["engine"].take()
}

#[tokio::test]
async fn a_refused_upgrade_leads_to_the_hosted_route() {
    for status in [400, 404, 410, 426] {
        let service = Scripted::start().await;
        service.scene().upgrade_refusal = Some(status);
        let mut mcp = service.attached_with(&[("ZEROMIND_IDE_NAME", "rig")]).await;
        assert_eq!(mcp.execute("a()").await, json!(["ses_1", { "code": "a()" }]));
        let hosted = json!({ "connected": true, "route": "hosted", "tabs": 1 });
        assert_eq!(engine_status(&mut mcp).await, hosted);
        for request in service.scene().requests.iter().filter(|it| it.line == POST) {
            assert_eq!(request.headers["authorization"], "Bearer sec_1");
            assert_eq!(request.headers["x-zm-harness"], "rig");
        }
    }
}

#[tokio::test]
async fn a_bridge_that_works_or_is_only_unwell_is_kept() {
    let service = Scripted::start().await;
    service.scene().upgrade_refusal = Some(503);
    let mut mcp = service.window().await;
    let connect = mcp.begin("world_connect", json!({ "name": "snowboard" })).await;
    service.until(|scene| scene.requests.iter().filter(|it| it.line == DIAL).count() > 1).await;
    service.scene().upgrade_refusal = None;
    mcp.finish(connect).await.unwrap();
    let bridge = json!({ "connected": true, "route": "bridge", "tabs": 1 });
    assert_eq!(engine_status(&mut mcp).await, bridge);
    assert_eq!(service.count(POST), 0);
}

#[tokio::test]
async fn a_route_can_be_forced() {
    let service = Scripted::start().await;
    let mut mcp = service.attached_with(&[("ZEROMIND_ENGINE_ROUTE", "hosted")]).await;
    assert_eq!(mcp.execute("a()").await[0], "ses_1");
    assert_eq!(service.count(DIAL), 0);

    let service = without_bridge().await;
    let mut mcp = service.window_with(&[("ZEROMIND_ENGINE_ROUTE", "bridge")]).await;
    let connect = json!({ "name": "snowboard", "timeout_ms": 3000 });
    mcp.fails("world_connect", connect, "http_404", &[]).await;
    assert_eq!(service.count(POST), 0);
}

#[tokio::test]
async fn worlds_are_pinned_in_turn_however_the_service_spells_and_lists_them() {
    for (argument, lists_sessions) in [("world", true), ("world", false), ("guid", false)] {
        let service = without_bridge().await;
        service.scene().hosted.connect_argument = argument;
        service.scene().hosted.lists_sessions = lists_sessions;
        service.scene().open_tab("ses_2", "wld_kart");
        let (mut snow, mut kart) = (service.attached().await, service.window().await);
        kart.ok("world_connect", json!({ "name": "kart" })).await;
        for _ in 0..2 {
            assert_eq!(snow.execute("a()").await[0], "ses_1");
            assert_eq!(kart.execute("b()").await[0], "ses_2");
        }
    }
}

#[tokio::test]
async fn without_a_list_of_sessions_a_tab_is_waited_for_and_followed_through_a_reload() {
    let service = without_bridge().await;
    service.scene().hosted.lists_sessions = false;
    let mut mcp = service.window().await;
    let connect = json!({ "name": "kart", "timeout_ms": 3000 });
    mcp.fails("world_connect", connect, "no_active_session", &["/edit/wld_kart"]).await;
    let connect = mcp.begin("world_connect", json!({ "name": "kart" })).await;
    service.scene().open_tab("ses_2", "wld_kart");
    assert_eq!(mcp.finish(connect).await.unwrap()["session_id"], "ses_2");
    service.scene().close_tab("ses_2");
    service.scene().open_tab("ses_3", "wld_kart");
    // Only the service's refusal of a call tells of the reload.
    mcp.fails("guides", json!({}), "engine_error", &["No engine"]).await;
    let answer = mcp.ok("guides", json!({})).await;
    assert!(answer["result"][0] == "ses_3" && answer["notice"].is_string(), "{answer}");
}

#[tokio::test]
async fn an_expired_session_is_renewed_and_pinned_again() {
    let service = without_bridge().await;
    let mut mcp = service.attached().await;
    service.scene().hosted.sessions = Default::default();
    assert_eq!(mcp.execute("a()").await[0], "ses_1");
    assert_eq!(service.scene().calls.len(), 1);
}

#[tokio::test]
async fn a_task_outlives_an_expired_session() {
    let service = without_bridge().await;
    super::tasks::promote_calls(&service, "no tab");
    let mut mcp = service.attached().await;
    let running = mcp.ok("execute", json!({ "code": "a()" })).await;
    service.scene().hosted.sessions = Default::default();
    super::tasks::promote_calls(&service, "ses_1");
    assert_eq!(mcp.watcher_end(&running["_meta"]["watcher_id"]).await["result"], "ses_1");
}

#[tokio::test]
async fn a_watcher_stays_with_its_world_through_a_switch_and_a_reload() {
    let service = without_bridge().await;
    service.on_call(|call| returns(call["target_session"].clone()));
    service.scene().open_tab("ses_2", "wld_kart");
    let mut mcp = service.attached().await;
    let watch = json!({ "expr": "return x", "matcher": { "equals": "ses_3" }, "poll_ms": 0 });
    let watcher = mcp.ok("watch", watch).await;
    mcp.ok("world_connect", json!({ "name": "kart" })).await;
    service.scene().close_tab("ses_1");
    service.scene().open_tab("ses_3", "wld_snow");
    assert_eq!(mcp.watcher_end(&watcher["watcher_id"]).await["value"], "ses_3");
    assert!(service.scene().calls.iter().all(|call| call["target_session"] != "ses_2"));
    assert_eq!(mcp.execute("a()").await, "ses_2");
}

#[tokio::test]
async fn a_refused_secret_says_to_link() {
    let service = without_bridge().await;
    let refuse = || service.on_request(|it| reply(401, Value::Null).filter(|_| it.line == POST));
    refuse();
    let mut mcp = service.window().await;
    mcp.fails("world_connect", json!({ "name": "snowboard" }), "not_linked", &["zm_link"]).await;
    service.on_request(|_| None);
    mcp.ok("world_connect", json!({ "name": "snowboard" })).await;
    refuse();
    mcp.fails("execute", json!({ "code": "a()" }), "not_linked", &["zm_link"]).await;
}

#[tokio::test]
async fn a_write_that_is_cut_off_is_not_repeated() {
    let service = without_bridge().await;
    let network = Network::to(&service.issuer, Weather::Clear).await;
    let mut mcp = service.attached_with(&[("ZEROMIND_ISSUER", &network.address)]).await;
    service.on_call(|_| Answer::Silence);
    let write = mcp.begin("execute", json!({ "code": "a()" })).await;
    service.until(|scene| scene.calls.len() == 1).await;
    network.turn(Weather::Down);
    assert_failure(&mcp.finish(write).await.unwrap_err(), "outcome_unknown", &["may have run"]);
    network.turn(Weather::Clear);
    service.on_call(|_| returns(1));
    assert_eq!(mcp.ok("guides", json!({})).await["result"], 1);
    assert_eq!(service.scene().calls.len(), 2);
}

#[tokio::test]
async fn a_tool_of_the_service_is_an_engine_method_and_an_unknown_one_is_named() {
    let service = without_bridge().await;
    let preview = json!({ "name": "preview", "inputSchema": { "type": "object" } });
    service.scene().hosted.extra_tools.push(preview);
    let mut mcp = service.attached().await;
    let failure = mcp.call("engine_call", json!({ "method": "levitate" })).await.unwrap_err();
    assert!(failure["error"] != "outcome_unknown" && failure.to_string().contains("levitate"));
    assert_eq!(mcp.ok("engine_call", json!({ "method": "preview" })).await["result"][0], "ses_1");
}
