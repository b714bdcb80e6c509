//! Where the identity comes from, and working on with the service out of reach.

use std::{fs, process::Stdio};

use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use crate::support::{
    Run,
    local::text,
    mcp::Mcp,
    network::{Network, Weather},
    scripted::{IDENTITY, Scripted, reply},
};

const PAIR: [(&str, &str); 2] =
    [("ZEROMIND_INSTALL_ID", "ins_ci"), ("ZEROMIND_INSTALL_SECRET", "sec_ci")];

#[tokio::test]
async fn a_pair_in_the_environment_is_the_only_identity_and_is_never_written() {
    let service = Scripted::start().await;
    let mut mcp = service.attached_with(&PAIR).await;
    let status = mcp.ok("auth_status", json!({})).await;
    assert_eq!([&status["install_id"], &status["credentials"]], ["ins_ci", "environment"]);
    mcp.fails("zm_unlink", json!({}), "fixed_identity", &["ZEROMIND_INSTALL_SECRET"]).await;
    service.on_request(|_| reply(401, json!({ "error": "unauthorized" })));
    mcp.fails("zm_link", json!({}), "not_linked", &["ZEROMIND_INSTALL_SECRET"]).await;
    assert!(
        service
            .scene()
            .requests
            .iter()
            .all(|request| request.headers["authorization"] == "Bearer sec_ci")
    );
    assert_eq!(service.home.read("config/install.json"), IDENTITY);
}

#[tokio::test]
async fn an_id_alone_is_an_error_and_not_a_fallback() {
    let service = Scripted::start().await;
    let said = service.command(&[]).env("ZEROMIND_INSTALL_ID", "ins_ci").run().exits(1).stderr;
    assert!(said.contains("Set the secret") && !said.contains("ins_ci"), "{said}");
}

#[tokio::test]
async fn an_import_is_stored_only_if_the_service_accepts_it() {
    let service = Scripted::start().await;
    service.on_request(|it| {
        (it.headers["authorization"] == "Bearer sec_bad")
            .then(|| reply(401, json!({ "error": "no" })))?
    });
    let import = async |input: &str| {
        let mut command = service.command(&["link", "--import"]);
        command.input(input);
        let output = command.run_beside().await;
        assert!(!output.text().contains("sec_"));
        output.status.success()
    };
    let identity = |secret: &str| json!({ "install_id": "ins_2", "install_secret": secret });
    let mut foreign = identity("sec_2");
    foreign["issuer"] = json!("https://example.com");
    for refused in ["sec_2".to_owned(), identity("sec_bad").to_string(), foreign.to_string()] {
        assert!(!import(&refused).await);
        assert_eq!(service.home.read("config/install.json"), IDENTITY);
    }
    assert_eq!(service.scene().requests.len(), 1);
    assert!(import(&format!("\u{feff}{}\r\n", identity("sec_2"))).await);
    let status = service.window().await.ok("auth_status", json!({})).await;
    assert_eq!([&status["install_id"], &status["credentials"]], ["ins_2", "stored"]);
    let kept = fs::read_dir(service.home.path("config")).unwrap().flatten();
    assert!(
        kept.filter_map(|file| fs::read_to_string(file.path()).ok()).any(|it| it.contains("sec_1"))
    );
}

#[tokio::test]
async fn an_outage_is_said_once_and_reports_are_kept() {
    let service = Scripted::start().await;
    let mut command = service.home.zeromind(&[]);
    command.stderr(Stdio::piped());
    let mut mcp = Mcp::start(command).await;
    for body in ["one", "two"] {
        let queued = mcp.ok("zeromind_issue", json!({ "body": body })).await;
        let kept: Value =
            serde_json::from_slice(&fs::read(text(&queued["path"])).unwrap()).unwrap();
        assert_eq!(
            (&queued["status"], &kept["version"], &kept["report"]["body"]),
            (&json!("queued"), &json!(1), &json!(body))
        );
    }
    mcp.close_input().await;
    let mut said = String::new();
    mcp.wire.process.stderr.take().unwrap().read_to_string(&mut said).await.unwrap();
    assert!(said.lines().count() == 1 && said.contains("Cannot reach"), "{said}");
}

#[tokio::test]
async fn kept_reports_go_once_when_the_service_is_back_even_from_a_later_server() {
    let service = Scripted::start().await;
    fs::remove_file(service.home.path("config/install.json")).unwrap();
    let network = Network::to(&service.issuer, Weather::Down).await;
    let through = [("ZEROMIND_ISSUER", &*network.address)];
    let mut first = service.window_with(&through).await;
    let queued = first.ok("zeromind_issue", json!({ "body": "It fell.", "kind": "bug" })).await;
    service.window().await.ok("world_list", json!({})).await;
    assert_eq!(service.count("POST /v1/issues"), 0);

    network.turn(Weather::Clear);
    let mut later = service.window_with(&through).await;
    later.ok("world_list", json!({})).await;
    first.ok("world_list", json!({})).await;
    service.until(|scene| scene.requests.iter().any(|it| it.body["body"] == "It fell.")).await;
    first.close_input().await;
    assert_eq!(service.count("POST /v1/issues"), 1);
    assert!(!fs::exists(text(&queued["path"])).unwrap());
}
