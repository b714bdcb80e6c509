//! A connection that goes down and comes back.

use std::time::Duration;

use serde_json::json;

use crate::support::{
    mcp::assert_failure,
    network::{Network, Weather},
    scripted::{Answer, Scripted, eventually, returns},
};

const DIAL: &str = "GET /v1/bridge";

#[tokio::test]
async fn a_bridge_that_was_down_at_first_is_blamed_and_dialled_again() {
    let service = Scripted::start().await;
    let network = Network::to(&service.issuer, Weather::Down).await;
    let mut mcp = service
        .window_with(&[("ZEROMIND_BRIDGE_URL", &network.address.replace("http", "ws"))])
        .await;
    let connect = json!({ "name": "snowboard", "timeout_ms": 2000 });
    mcp.fails("world_connect", connect, "unreachable", &[&network.address]).await;
    network.turn(Weather::Clear);
    service.until(|scene| scene.open_sockets() == 1).await;
    mcp.ok("world_connect", json!({ "name": "snowboard" })).await;
}

#[tokio::test]
async fn a_call_waits_out_a_short_outage_and_an_error_does_not_outlive_a_long_one() {
    let service = Scripted::start().await;
    let network = Network::to(&service.issuer, Weather::Clear).await;
    let mut mcp = service.attached_with(&[("ZEROMIND_BRIDGE_URL", &network.address)]).await;
    network.turn(Weather::Down);
    eventually(|| network.accepted() > 1).await;
    mcp.fails("execute", json!({ "code": "a()" }), "unreachable", &["Nothing was sent"]).await;
    let (dials, call) = (network.accepted(), mcp.begin("execute", json!({ "code": "b()" })).await);
    eventually(|| network.accepted() > dials).await;
    network.turn(Weather::Clear);
    assert_eq!(mcp.finish(call).await.unwrap()["result"], json!(["ses_1", { "code": "b()" }]));
    assert_eq!(service.scene().calls.len(), 1);
    assert_eq!(service.count(DIAL), 2);
}

#[tokio::test]
async fn a_drop_in_the_middle_of_a_call_repeats_a_read_but_never_a_write() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    service.on_call(|_| Answer::Silence);
    let (write, read) = (
        mcp.begin("execute", json!({ "code": "a()" })).await,
        mcp.begin("guides", json!({})).await,
    );
    service.until(|scene| scene.calls.len() == 2).await;
    service.on_call(|_| returns("again"));
    service.scene().sockets.clear();
    assert_failure(&mcp.finish(write).await.unwrap_err(), "outcome_unknown", &["may have run"]);
    assert_eq!(mcp.finish(read).await.unwrap()["result"], "again");
    assert_eq!(mcp.execute("b()").await, "again");
    assert_eq!(
        service.scene().calls.iter().filter(|call| call["params"]["code"] == "a()").count(),
        1
    );
    assert_eq!((service.count(DIAL), service.scene().open_sockets()), (2, 1));
}

#[tokio::test]
async fn a_connection_that_falls_silent_is_replaced() {
    let service = Scripted::start().await;
    let network = Network::to(&service.issuer, Weather::Clear).await;
    let mut mcp = service.attached_with(&[("ZEROMIND_BRIDGE_URL", &network.address)]).await;
    network.turn(Weather::Silent);
    mcp.ok("world_list", json!({})).await;
    network.turn(Weather::Clear);
    assert_eq!(mcp.ok("guides", json!({})).await["result"][0], "ses_1");
    assert_eq!(service.count(DIAL), 2);
}

#[tokio::test]
async fn pings_keep_an_idle_connection_past_the_limit_of_silence() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    tokio::time::sleep(Duration::from_secs(17)).await;
    mcp.execute("a()").await;
    assert_eq!(service.count(DIAL), 1);
}

#[tokio::test]
async fn a_handshake_that_hangs_is_given_up_and_holds_up_nothing() {
    let service = Scripted::start().await;
    let network = Network::to(&service.issuer, Weather::Silent).await;
    let mut mcp = service.window_with(&[("ZEROMIND_BRIDGE_URL", &network.address)]).await;
    mcp.ok("world_list", json!({})).await;
    let connect = mcp.begin("world_connect", json!({ "name": "snowboard" })).await;
    eventually(|| network.accepted() == 1).await;
    mcp.ok("world_list", json!({})).await;
    network.turn(Weather::Clear);
    mcp.finish(connect).await.unwrap();
}

#[tokio::test]
async fn an_unlinked_install_is_told_to_link_and_stops_dialling() {
    let service = Scripted::start().await;
    service.scene().refusal = Some(4401);
    let mut mcp = service.window().await;
    mcp.fails("world_connect", json!({ "name": "snowboard" }), "not_linked", &["zm_link"]).await;
    let dials = service.count(DIAL);
    tokio::time::sleep(Duration::from_secs(2)).await;
    assert!(dials <= 2 && service.count(DIAL) == dials);
    service.scene().refusal = None;
    mcp.ok("world_connect", json!({ "name": "snowboard" })).await;
}

#[tokio::test]
async fn frames_that_make_no_sense_are_ignored() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let deep = "[".repeat(100_000);
    for frame in [
        "null",
        "7",
        "[]",
        "{",
        &deep,
        r#"{"type":"new"}"#,
        r#"{"type":"rpc.response"}"#,
        r#"{"type":"session.closed"}"#,
    ] {
        service.scene().send(frame);
    }
    assert_eq!(mcp.execute("a()").await[0], "ses_1");
    assert_eq!(service.count(DIAL), 1);
}

#[tokio::test]
async fn a_message_that_is_too_large_is_explained() {
    let service = Scripted::start().await;
    let mut mcp = service.attached_with(&[("ZEROMIND_MAX_MESSAGE_BYTES", "5000")]).await;
    mcp.fails("execute", json!({ "code": "a".repeat(5000) }), "too_large", &["5000"]).await;
    assert!(service.scene().calls.is_empty());
    service.on_call(|_| returns("a".repeat(6000)));
    mcp.fails("guides", json!({}), "too_large", &["ZEROMIND_MAX_MESSAGE_BYTES"]).await;
    service.on_call(|_| Answer::Silence);
    let call = mcp.begin("execute", json!({ "code": "a()" })).await;
    service.until(|scene| scene.calls.len() == 2).await;
    service.scene().close_sockets(1009);
    assert_failure(&mcp.finish(call).await.unwrap_err(), "outcome_unknown", &["1009", "smaller"]);
}

#[tokio::test]
async fn a_reply_without_a_result_is_null() {
    let service = Scripted::start().await;
    service.on_call(|_| Answer::Silence);
    let mut mcp = service.attached().await;
    let call = mcp.begin("guides", json!({})).await;
    service.until(|scene| scene.calls.len() == 1).await;
    let id = service.scene().calls[0]["id"].take();
    service.scene().send(json!({ "type": "rpc.response", "id": id }));
    assert_eq!(mcp.finish(call).await, Ok(json!(null)));
}
