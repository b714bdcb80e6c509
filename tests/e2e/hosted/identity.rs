//! A secret alone, and the identities of the TypeScript package and the desktop engine.

use super::*;
use crate::support::scripted::reply;

/// A service whose home has no identity of ours.
async fn without_our_identity() -> Scripted {
    let service = service().await;
    std::fs::remove_file(service.home.path("config/install.json")).unwrap();
    service
}

fn borrowable(service: &Scripted, name: &str) -> String {
    json!({ "install_id": format!("ins_{name}"), "install_secret": format!("sec_{name}"), "issuer": format!("{}/", service.issuer) }).to_string()
}

async fn bearer_of_a_call(service: &Scripted) -> String {
    shell(service, &["call", "world_list"]).await.exits(0);
    service.scene().requests.last().unwrap().headers["authorization"].to_str().unwrap().into()
}

#[tokio::test]
async fn a_secret_alone_is_enough() {
    let service = without_our_identity().await;
    service.on_request(|it| {
        reply(200, json!({ "user": { "id": "usr_9", "username": "nine" } }))
            .filter(|_| it.line == "GET /v1/me")
    });
    let mut mcp = service.attached_with(&[("ZEROMIND_INSTALL_SECRET", "ins_sec_alone")]).await;
    let status = mcp.ok("auth_status", json!({})).await;
    assert!(
        status["linked"] == true && status["username"] == "nine" && status["install_id"].is_null(),
        "{status}"
    );
    assert!(
        service
            .scene()
            .requests
            .iter()
            .all(|it| it.headers["authorization"] == "Bearer ins_sec_alone")
    );
}

#[tokio::test]
async fn the_packages_files_are_used_in_order_and_only_for_their_issuer() {
    let service = without_our_identity().await;
    let token = json!({ "session_token": "ins_sec_token", "issuer": service.issuer });
    service.home.write("config/session.json", format!("\u{feff}{token:#}").replace('\n', "\r\n"));
    service.home.write(
        "config/cli-agent.json",
        r#"{"install_id":"ins_a","install_secret":"sec_elsewhere"}"#,
    );
    assert_eq!(bearer_of_a_call(&service).await, "Bearer ins_sec_token");
    service.home.write("config/cli-agent.json", borrowable(&service, "agent"));
    assert_eq!(bearer_of_a_call(&service).await, "Bearer sec_agent");
    assert_eq!(
        shell(&service, &["status", "--json"]).await.exits(0).json()["credentials"],
        "borrowed"
    );
    assert_eq!(service.count("POST /v1/installs/register"), 0);
}

#[tokio::test]
async fn our_own_identity_comes_first_only_while_it_is_linked() {
    let service = service().await;
    service.home.write("config/session.json", borrowable(&service, "engine"));
    assert_eq!(bearer_of_a_call(&service).await, "Bearer sec_1");
    service.on_request(|it| match it.line.as_str() {
        "GET /v1/installs/ins_1/link-status" => reply(200, json!({ "status": "pending" })),
        _ => reply(401, json!({ "error": "invalid_token" }))
            .filter(|_| it.headers["authorization"] == "Bearer sec_1"),
    });
    assert_eq!(bearer_of_a_call(&service).await, "Bearer sec_engine");
}

#[tokio::test]
async fn unlinking_neither_revokes_nor_changes_what_is_borrowed() {
    let service = without_our_identity().await;
    let session = borrowable(&service, "engine");
    service.home.write("config/session.json", &session);
    assert_eq!(
        shell(&service, &["whoami"]).await.exits(0).json(),
        json!({ "id": "usr_1", "username": "rig", "is_agent": true, "scopes": ["read"] })
    );
    assert!(shell(&service, &["logout"]).await.exits(0).text().contains("which stays linked"));
    assert!(service.scene().requests.iter().all(|it| !it.line.ends_with("/unlink")));
    shell(&service, &["whoami"]).await.exits(1);
    shell(&service, &["login", "--no-browser"]).await.exits(0);
    assert_eq!(bearer_of_a_call(&service).await, "Bearer sec_new1");
    assert_eq!(service.home.read("config/session.json"), session);
}

#[tokio::test]
async fn the_address_carries_the_code_and_a_denied_link_ends() {
    let service = service().await;
    let mut statuses = vec!["denied", "pending", "pending"];
    service.on_request(move |it| match it.line.rsplit('/').next().unwrap() {
        "link-codes" => reply(200, json!({ "user_code": "AB C&D", "interval": 0 })),
        _ => reply(200, json!({ "status": statuses.pop().unwrap() })),
    });
    let ran = shell(&service, &["login"]).await.exits(1);
    assert!(
        ran.text().contains("/link?user_code=AB+C%26D") && ran.stderr.contains("denied"),
        "{}",
        ran.stderr
    );
}
