//! Which route is taken, and how the endpoint is spoken to.

use axum::{
    http::StatusCode,
    response::{Html, IntoResponse},
};

use super::*;
use crate::support::{
    hosted::Hosted,
    mcp::assert_failure,
    network::{Network, Weather},
    scripted::{Answer, reply, returns},
};

const DIAL: &str = "GET /v1/bridge";

fn listings(service: &Scripted) -> usize {
    let scene = service.scene();
    let bodies = scene.requests.iter().map(|it| &it.body);
    bodies.filter(|it| it["method"] == "tools/list" && it["params"]["cursor"].is_null()).count()
}

#[tokio::test]
async fn the_endpoint_comes_first_whatever_the_bridge_would_do() {
    for (dialect, bridge) in DIALECTS
        .into_iter()
        .flat_map(|it| ["refuses", "is silent", "is a page"].map(|bridge| (it, bridge)))
    {
        let service = service_in(dialect).await;
        match bridge {
            "refuses" => service.scene().upgrade_refusal = Some(403),
            "is silent" => {
                (service.scene().upgrade_refusal, service.scene().replays_tabs) = (None, false)
            }
            _ => {
                service.on_request(|it| (it.line == DIAL).then(|| Html("<p>Hello").into_response()))
            }
        }
        let mut mcp = service.attached_with(&[("ZEROMIND_IDE_NAME", "rig")]).await;
        assert_eq!(mcp.execute("a()").await, json!(["ses_1", { "code": "a()" }]));
        assert_eq!(mcp.ok("auth_status", json!({})).await["engine"]["route"], "hosted");
        assert_eq!(service.count(DIAL), 0);
        for request in service.scene().requests.iter().filter(|it| it.line == POST) {
            assert_eq!(
                [&request.headers["authorization"], &request.headers["x-zm-harness"]],
                ["Bearer sec_1", "rig"]
            );
        }
    }
}

#[tokio::test]
async fn the_client_names_itself_where_several_agents_share_the_entry() {
    let service = service_in(DIALECTS[0]).await;
    let mut mcp = service.attached_with(&[("ZEROMIND_IDE_NAME", "claude,copilot")]).await;
    mcp.execute("a()").await;
    let scene = service.scene();
    let posts = scene.requests.iter().filter(|it| it.line == POST);
    let names: Vec<_> = posts.map(|it| it.headers["x-zm-harness"].to_str().unwrap()).collect();
    assert_eq!(names.last(), Some(&"tests"));
}

#[tokio::test]
async fn an_endpoint_that_is_absent_or_is_not_mcp_leaves_the_bridge() {
    for (status, body) in [(404, ""), (405, ""), (200, "<html>"), (200, r#"{"ok":true}"#)] {
        let service = Scripted::start().await;
        service.scene().hosted = Hosted::new(Some(PLAIN));
        let status = StatusCode::from_u16(status).unwrap();
        service.on_request(move |it| (it.line == POST).then(|| (status, body).into_response()));
        let mut first = service.window().await;
        first.ok("world_list", json!({})).await;
        // The route is on disk by the time that a call has answered.
        first.wire.process.kill().await.unwrap();
        let asked = service.count(POST);
        let mut later = service.attached().await;
        assert_eq!(later.execute("a()").await[0], "ses_1");
        assert_eq!(later.ok("auth_status", json!({})).await["engine"]["route"], "bridge");
        assert_eq!(service.count(POST), asked, "the answer is remembered");
    }
}

#[tokio::test]
async fn an_outage_or_a_missing_link_is_not_absence() {
    for (status, code) in [(401, "not_linked"), (500, "http_500"), (503, "http_503")] {
        let service = service().await;
        service.scene().has_library_routes = true;
        let body = if status == 401 { json!({ "error": "invalid_token" }) } else { Value::Null };
        service.on_request(move |it| reply(status, body.clone()).filter(|_| it.line == POST));
        let mut mcp = service.window().await;
        mcp.fails("world_list", json!({}), code, &[]).await;
        service.on_request(|_| None);
        assert_eq!(mcp.ok("world_list", json!({})).await[0]["default_branch"], "main");
        assert_eq!(service.count("GET /v1/me/worlds"), 0);
    }
}

#[tokio::test]
async fn the_start_asks_nobody_and_the_answer_lasts_a_day() {
    let service = service().await;
    names(&mut service.window().await).await;
    assert!(service.scene().requests.is_empty());
    for _ in 0..2 {
        shell(&service, &["call", "world_list"]).await.exits(0);
    }
    assert_eq!(listings(&service), 1);

    let mut files =
        service.home.path("config/cache").read_dir().unwrap().map(|it| it.unwrap().path());
    let file = files.find(|it| it.extension().is_some_and(|it| it == "route")).unwrap();
    let mut finding: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    finding["asked_at"] = json!(finding["asked_at"].as_i64().unwrap() - 25 * 60 * 60);
    for content in [finding.to_string(), "{".into()] {
        let before = listings(&service);
        std::fs::write(&file, content).unwrap();
        shell(&service, &["call", "world_list"]).await.exits(0);
        assert_eq!(listings(&service), before + 1);
    }
}

#[tokio::test]
async fn a_route_that_fails_is_given_up_for_the_other_in_the_same_call() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    service.scene().hosted = Hosted::new(Some(PLAIN));
    service.scene().has_library_routes = false;
    assert_eq!(mcp.ok("zeromind_search", json!({ "q": "a" })).await["tool"], "zeromind.search");
    assert_eq!(mcp.execute("a()").await[0], "ses_1");
    assert_eq!(last_call(&service, "execute").arguments["code"], "a()");

    let service = super::service().await;
    let mut mcp = service.attached().await;
    service.scene().hosted.dialect = None;
    service.scene().upgrade_refusal = None;
    assert_eq!(mcp.execute("a()").await[0], "ses_1");
    assert_eq!(service.scene().calls.len(), 1);
    assert_eq!(service.count(DIAL), 1);
    assert!(names(&mut mcp).await.contains(&"luau_test".into()));
}

#[tokio::test]
async fn a_route_can_be_forced() {
    let service = service().await;
    let mut mcp = service.window_with(&[("ZEROMIND_ENGINE_ROUTE", "bridge")]).await;
    mcp.fails("world_list", json!({}), "http_404", &[]).await;
    assert_eq!(service.count(POST), 0);

    let service = Scripted::start().await;
    let mut mcp = service.window_with(&[("ZEROMIND_ENGINE_ROUTE", "hosted")]).await;
    mcp.fails("world_list", json!({}), "unsupported", &["ZEROMIND_ENGINE_ROUTE"]).await;
}

#[tokio::test]
async fn an_expired_session_is_renewed_and_the_call_runs_once() {
    let service = service_in(CONTRARY).await;
    let mut mcp = service.attached().await;
    service.scene().hosted.sessions.clear();
    assert_eq!(mcp.execute("a()").await[0], "ses_1");
    assert_eq!(service.scene().calls.len(), 1);
}

#[tokio::test]
async fn a_write_that_is_cut_off_or_meets_a_5xx_is_not_repeated() {
    let service = service().await;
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

    service.on_request(|it| {
        reply(502, Value::Null).filter(|_| it.body["params"]["name"] == "execute")
    });
    service.scene().requests.clear();
    mcp.fails("execute", json!({ "code": "b()" }), "outcome_unknown", &["502"]).await;
    assert_eq!(
        service.scene().requests.iter().filter(|it| it.body["params"]["name"] == "execute").count(),
        1
    );
}

#[tokio::test]
async fn a_429_holds_every_call_back_and_one_that_is_cancelled_meanwhile_is_never_sent() {
    let service = service().await;
    let mut mcp = service.attached().await;
    let slow_down =
        |seconds| (StatusCode::TOO_MANY_REQUESTS, [("retry-after", seconds)]).into_response();
    let mut refusal = Some(slow_down("2"));
    service.on_request(move |_| refusal.take());
    service.scene().requests.clear();
    let first = mcp.begin("execute", json!({ "code": "a()" })).await;
    service.until(|scene| !scene.requests.is_empty()).await;
    tokio::time::sleep(std::time::Duration::from_millis(200)).await;
    let second = mcp.begin("execute", json!({ "code": "b()" })).await;
    mcp.notify("notifications/cancelled", json!({ "requestId": second })).await;
    mcp.finish(first).await.unwrap();
    mcp.execute("c()").await;
    let ran: Vec<_> = service.scene().calls.iter().map(|it| text(&it["params"]["code"])).collect();
    assert_eq!(ran, ["a()", "c()"]);

    service.on_request(move |_| Some(slow_down("300")));
    service.scene().requests.clear();
    for _ in 0..2 {
        mcp.fails("world_list", json!({}), "http_429", &["Try again in"]).await;
    }
    assert_eq!(service.count(POST), 1);
}

#[tokio::test]
async fn doctor_names_the_route_and_what_the_catalogue_lacks() {
    let service = service().await;
    let report = shell(&service, &["doctor"]).await.exits(0).text();
    assert!(report.contains("hosted") && report.contains("every tool"), "{report}");

    service.scene().hosted.tools.retain(|it| it["name"] != "world.fork");
    service.scene().hosted.tool("wait")["inputSchema"]["properties"]
        .as_object_mut()
        .unwrap()
        .remove("kickoffId");
    let report = shell(&service, &["doctor", "--json"]).await.exits(0).text();
    assert!(report.contains("wait(kickoffId), world.fork"), "{report}");
}
