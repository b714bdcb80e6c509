//! A service, or a network, that misbehaves.

use axum::{http::StatusCode, response::IntoResponse};
use serde_json::{Value, json};

use crate::support::{
    network::{Network, Weather},
    scripted::{Scripted, eventually, reply},
};

fn comment() -> Value {
    json!({ "action": "comment", "guid": "ast_1", "body": "Good." })
}

fn with_header(status: u16, name: &'static str, value: &str) -> Option<axum::response::Response> {
    Some((StatusCode::from_u16(status).unwrap(), [(name, value)]).into_response())
}

#[tokio::test]
async fn a_401_says_to_link() {
    let service = Scripted::start().await;
    service.on_request(|_| reply(401, json!({ "error": "unauthorized", "message": "No." })));
    service.window().await.fails("world_list", json!({}), "not_linked", &["zm_link"]).await;
}

#[tokio::test]
async fn a_read_is_retried_and_a_write_is_not() {
    let service = Scripted::start().await;
    let mut mcp = service.window().await;
    let mut refusals = vec![with_header(429, "retry-after", "0"), reply(503, Value::Null)];
    service.on_request(move |_| refusals.pop()?);
    assert_eq!(mcp.ok("zeromind_search", json!({})).await["from"], "GET /v1/discover");
    assert_eq!(service.count("GET /v1/discover"), 3);

    service.on_request(|_| reply(503, Value::Null));
    mcp.fails("zeromind_search", json!({}), "http_503", &[&service.issuer, "Service Unavailable"])
        .await;
    assert_eq!(service.count("GET /v1/discover"), 6);
    mcp.fails("zeromind_engage", comment(), "outcome_unknown", &["503"]).await;
    service.on_request(|_| reply(504, Value::Null));
    mcp.fails("zeromind_engage", comment(), "outcome_unknown", &["504"]).await;
    assert_eq!(service.count("POST /v1/assets/ast_1/comments"), 2);
}

#[tokio::test]
async fn a_long_retry_after_is_reported_and_not_sat_out() {
    let service = Scripted::start().await;
    service.on_request(|_| with_header(429, "retry-after", "120"));
    service.window().await.fails("zeromind_search", json!({}), "http_429", &["in 120 s"]).await;
    assert_eq!(service.count("GET /v1/discover"), 1);
}

#[tokio::test]
async fn a_reset_names_the_host_and_leaves_a_write_unknown() {
    let service = Scripted::start().await;
    let network = Network::to(&service.issuer, Weather::Down).await;
    let variables = [("ZEROMIND_ISSUER", &*network.address), ("ZEROMIND_ENGINE_ROUTE", "bridge")];
    let mut mcp = service.window_with(&variables).await;
    mcp.fails("world_list", json!({}), "unreachable", &[&network.address]).await;
    assert_eq!(network.accepted(), 3);
    mcp.fails("zeromind_engage", comment(), "outcome_unknown", &["may have run"]).await;
    assert_eq!(network.accepted(), 4);
}

#[tokio::test]
async fn a_service_that_hangs_is_hung_up_on() {
    let service = Scripted::start().await;
    std::fs::remove_dir_all(service.home.path("config")).unwrap();
    let network = Network::to(&service.issuer, Weather::Silent).await;
    let variables = [("ZEROMIND_ISSUER", &*network.address), ("ZEROMIND_TOOL_TIMEOUT_MS", "3000")];
    let mut mcp = service.window_with(&variables).await;
    assert!(!mcp.tools().await.is_empty());
    assert!(mcp.ok("auth_status", json!({})).await["linked"].is_null());
    service.home.write("config/install.json", crate::support::scripted::IDENTITY);
    mcp.fails("world_list", json!({}), "timeout", &[]).await;
    eventually(|| network.accepted() == 2 && network.open() == 0).await;
}

#[tokio::test]
async fn an_error_page_is_cut_short() {
    let service = Scripted::start().await;
    service.on_request(|_| Some((StatusCode::BAD_GATEWAY, "<p>é".repeat(60_000)).into_response()));
    let failure =
        service.window().await.fails("world_list", json!({}), "http_502", &["<p>é"]).await;
    assert!(failure.to_string().len() < 1000);
}

#[tokio::test]
async fn a_200_that_is_not_the_api_is_said_to_be_so() {
    let service = Scripted::start().await;
    let mut mcp = service.window().await;
    for body in ["<html>Sign in</html>", "", "{}", r#"{"worlds":[7]}"#] {
        service.on_request(move |_| Some(body.into_response()));
        mcp.fails("world_list", json!({}), "unexpected_reply", &["a proxy or a login page"]).await;
    }
}

#[tokio::test]
async fn a_delete_that_answers_little_still_names_the_world() {
    let service = Scripted::start().await;
    let mut mcp = service.window().await;
    for (status, body) in [(204, Value::Null), (200, json!({}))] {
        service.on_request(move |request| {
            request.line.starts_with("DELETE").then(|| reply(status, body.clone()))?
        });
        assert_eq!(
            mcp.ok("world_delete", json!({ "name": "kart" })).await,
            json!({ "guid": "wld_kart", "name": "kart" })
        );
    }
}

#[tokio::test]
async fn a_redirect_never_changes_the_method_or_leaves_the_issuer() {
    let (service, elsewhere) = (Scripted::start().await, Scripted::start().await);
    let mut mcp = service.window().await;
    let redirect = |status: u16, target: String| {
        service.on_request(move |it| {
            (!it.line.ends_with("/moved")).then(|| with_header(status, "location", &target))?
        });
    };
    redirect(301, "/moved".into());
    mcp.fails("zeromind_engage", comment(), "redirected", &["/moved"]).await;
    assert_eq!(mcp.ok("zeromind_search", json!({})).await["from"], "GET /moved");
    redirect(308, "/moved".into());
    assert_eq!(mcp.ok("zeromind_engage", comment()).await["from"], "POST /moved");
    redirect(307, "/loop".into());
    mcp.fails("zeromind_search", json!({}), "redirected", &["/loop"]).await;
    assert_eq!(service.count("GET /loop"), 3);
    redirect(307, format!("{}/v1/discover", elsewhere.issuer));
    mcp.fails("zeromind_search", json!({}), "redirected", &[&elsewhere.issuer]).await;
    assert!(elsewhere.scene().requests.is_empty());
}

#[tokio::test]
async fn an_overview_keeps_the_parts_that_arrived() {
    let service = Scripted::start().await;
    service.on_request(|request| {
        request.line.ends_with("comments").then(|| reply(500, Value::Null))?
    });
    let overview = service
        .window()
        .await
        .ok("zeromind_inspect", json!({ "target": "asset", "guid": "ast_1" }))
        .await;
    assert_eq!(overview["detail"]["from"], "GET /v1/assets/ast_1");
    assert!(
        overview["comments"].is_null()
            && overview["errors"]["comments"].as_str().unwrap().contains("500")
    );
}
