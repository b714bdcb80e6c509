//! Issuer, link and bridge.

use std::fs;

use serde_json::{Value, json};

use super::*;
use crate::support::scripted::{IDENTITY, Scripted, reply};

async fn service_with(install: &[&str]) -> Scripted {
    let service = Scripted::start().await;
    service.command(&["install", "claude"]).args(install).run().exits(0);
    service
}

async fn examine(service: &Scripted) -> Value {
    let mut command = service.command(&["doctor"]);
    tokio::task::spawn_blocking(move || report(&mut command)).await.unwrap()
}

#[tokio::test]
async fn a_linked_machine_passes_until_the_bridge_or_the_link_goes() {
    let service = service_with(&[]).await;
    let report = examine(&service).await;
    assert_healthy(&report);
    assert_finding(&report, "issuer", "passed", &service.issuer);
    assert_finding(&report, "bridge", "passed", "connected");
    assert!(!report.to_string().contains("sec_1"));

    service.on_request(|it| reply(503, json!({})).filter(|_| it.headers.contains_key("upgrade")));
    assert_finding(&examine(&service).await, "bridge", "failed", "");
    service.on_request(|_| reply(200, json!({"status": "pending"})));
    assert_finding(&examine(&service).await, "link", "failed", "not linked");
}

#[tokio::test]
async fn no_install_is_registered() {
    let service = service_with(&[]).await;
    fs::remove_file(service.home.path("config/install.json")).unwrap();
    assert_finding(&examine(&service).await, "link", "failed", "not linked");
    assert!(service.scene().requests.is_empty());
}

#[tokio::test]
async fn a_service_that_no_entry_uses_is_not_contacted() {
    let service = service_with(&["--local"]).await;
    assert_healthy(&examine(&service).await);
    edit(&service.home, CLAUDE, |servers| {
        servers["zeromind"]["args"] = json!(["serve"]);
        servers["zeromind"]["env"]["ZEROMIND_ISSUER"] = "http://127.0.0.1:9".into();
    });
    assert_finding(&examine(&service).await, "issuer", "failed", "Cannot reach http://127.0.0.1:9");
    assert!(service.scene().requests.is_empty());
}

#[test]
fn an_issuer_that_cannot_be_reached_fails() {
    let home = Home::new();
    let config = home.path("config");
    home.write("config/install.json", IDENTITY);
    let report = report(home.zeromind(&["doctor"]).env("ZEROMIND_CONFIG_DIR", config));
    assert_finding(&report, "issuer", "failed", "Cannot reach http://127.0.0.1:9");
}
