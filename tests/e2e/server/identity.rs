//! Registration, the stored identity, and linking.

use std::fs;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::{
    local::{Stack, text},
    mcp::Mcp,
    scripted::{IDENTITY, Scripted, reply},
};

const REGISTER: &str = "POST /v1/installs/register";

async fn unregistered() -> Scripted {
    let service = Scripted::start().await;
    fs::remove_dir_all(service.home.path("config")).unwrap();
    service
}

async fn window(stack: &Stack) -> Mcp {
    let mut command = stack.home.zeromind(&[]);
    command.env("ZEROMIND_ISSUER", format!("{}//", stack.issuer));
    Mcp::start(command).await
}

async fn link(mcp: &mut Mcp, stack: &Stack) {
    let code = mcp.ok("zm_link", json!({})).await;
    assert_eq!(stack.approve(&text(&code["user_code"])).await.0, 200);
}

#[tokio::test]
async fn the_first_need_registers_under_the_clients_name_into_a_private_file() {
    let service = unregistered().await;
    let mut mcp = Mcp::spawn(service.command(&[]));
    mcp.initialize("codex-mcp-client").await;
    let status = mcp.ok("auth_status", json!({})).await;
    assert_eq!(
        [&status["install_id"], &status["linked"], &status["user_id"]],
        [&json!("ins_new1"), &json!(true), &json!("usr_1")]
    );
    assert_eq!(status["update"]["current"], env!("CARGO_PKG_VERSION"));
    assert!(status["getting_started"].is_string() && !status.to_string().contains("sec_new1"));
    assert!(mcp.ok("auth_status", json!({})).await.get("getting_started").is_none());

    let registration = service.scene().requests[0].clone();
    assert_eq!(registration.body["install_name"], "codex");
    assert!(
        text(&registration.body["public_key"])
            .starts_with("-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEA")
    );
    assert!(!registration.headers.contains_key("authorization"));
    let stored: Value = serde_json::from_str(&service.home.read("config/install.json")).unwrap();
    assert!(text(&stored["private_key"]).contains("\nMC4CAQAwBQYDK2VwBCIEI"));
    assert_eq!((&stored["version"], &stored["install_secret"]), (&json!(1), &json!("sec_new1")));
    #[cfg(unix)]
    for (path, mode) in [("config", 0o700), ("config/install.json", 0o600)] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(
            fs::metadata(service.home.path(path)).unwrap().permissions().mode() & 0o777,
            mode
        );
    }
}

#[tokio::test]
async fn windows_that_start_together_register_once() {
    let service = unregistered().await;
    let start =
        async |_| service.window().await.ok("auth_status", json!({})).await["install_id"].take();
    assert_eq!(join_all((0..8).map(start)).await, ["ins_new1"; 8]);
    assert_eq!(service.count(REGISTER), 1);
}

#[tokio::test]
async fn a_refused_registration_is_explained_and_tried_again() {
    let service = unregistered().await;
    service
        .on_request(|_| reply(429, json!({ "error": "rate_limited", "message": "Ten an hour" })));
    let mut mcp = service.window().await;
    mcp.fails("world_list", json!({}), "rate_limited", &["Ten an hour"]).await;
    service.on_request(|_| None);
    mcp.ok("world_list", json!({})).await;
}

#[tokio::test]
async fn every_stored_form_of_the_identity_keeps_its_user_linked() {
    let service = Scripted::start().await;
    let version_1 = format!(r#"{{"version":1,"issuer":"{}",{}"#, service.issuer, &IDENTITY[1..]);
    let utf_16 = format!("\u{feff}{IDENTITY}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}{}\r\n", IDENTITY.replace(',', ",\r\n\t"));
    let edited = format!("// Mine.\n{}", IDENTITY.replace('}', ",}")).into_bytes();
    for content in [IDENTITY.into(), edited, version_1.into_bytes(), windows.into_bytes(), utf_16] {
        service.home.write("config/install.json", content);
        assert_eq!(
            service.window().await.ok("auth_status", json!({})).await["install_id"],
            "ins_1"
        );
        let stored: Value =
            serde_json::from_str(&service.home.read("config/install.json")).unwrap();
        assert_eq!(
            (&stored["private_key"], &stored["issuer"]),
            (&json!("k"), &json!(service.issuer))
        );
    }
    assert_eq!(service.count(REGISTER), 0);
}

#[tokio::test]
async fn a_broken_identity_is_set_aside_only_by_linking_and_a_newer_one_left_alone() {
    for content in [
        "",
        "{}",
        &"{\"a\":".repeat(100_000),
        &IDENTITY[..40],
        r#"{"install_id":"a","install_secret":""}"#,
    ] {
        let service = Scripted::start().await;
        service.home.write("config/install.json", content);
        let mut mcp = service.window().await;
        let status = mcp.ok("auth_status", json!({})).await;
        assert!(
            status["linked"] == false && text(&status["cause"]).contains("install.json"),
            "{status}"
        );
        mcp.fails("world_list", json!({}), "not_linked", &["install.json", "zm_link"]).await;
        assert_eq!(service.home.read("config/install.json"), content);

        mcp.ok("zm_link", json!({})).await;
        let status = mcp.ok("auth_status", json!({})).await;
        assert_eq!(status["install_id"], "ins_new1");
        let notice = text(&status["notice"]);
        let kept = notice.split("moved to ").nth(1).unwrap().trim_end_matches('.');
        assert_eq!(fs::read_to_string(kept).unwrap(), content);
    }
    let service = Scripted::start().await;
    service.home.write("config/install.json", r#"{"version":2}"#);
    service.window().await.fails("world_list", json!({}), "newer_format", &["install.json"]).await;
    assert_eq!(service.home.read("config/install.json"), r#"{"version":2}"#);
}

#[tokio::test]
async fn a_secret_goes_only_to_its_issuer() {
    let (first, second) = (Scripted::start().await, Scripted::start().await);
    first.window().await.ok("world_list", json!({})).await;
    let mut moved = first.command(&[]);
    moved.env("ZEROMIND_ISSUER", &second.issuer);
    Mcp::start(moved).await.ok("world_list", json!({})).await;

    let hosted = if cfg!(windows) {
        "AppData/Roaming/zeromind/install.json"
    } else {
        ".config/zeromind/install.json"
    };
    first.home.write(hosted, IDENTITY);
    let mut default_folder = first.home.zeromind(&[]);
    default_folder.env("ZEROMIND_ISSUER", &second.issuer);
    Mcp::start(default_folder).await.ok("world_list", json!({})).await;

    assert_eq!(second.count(REGISTER), 2);
    assert!(
        second
            .scene()
            .requests
            .iter()
            .all(|it| it.headers.get("authorization").is_none_or(|it| it != "Bearer sec_1"))
    );
    assert_eq!(first.home.read(hosted), IDENTITY);
    assert_eq!(first.window().await.ok("auth_status", json!({})).await["install_id"], "ins_1");
}

#[tokio::test]
async fn an_identity_that_the_service_refuses_is_replaced_by_linking() {
    let stack = Stack::start();
    let mut command = stack.home.zeromind(&[]);
    command
        .env("ZEROMIND_ISSUER", &stack.issuer)
        .env("ZEROMIND_CONFIG_DIR", stack.home.path("config"));
    stack.home.write("config/install.json", IDENTITY);
    let mut mcp = Mcp::start(command).await;
    assert_eq!(mcp.ok("auth_status", json!({})).await["linked"], false);
    link(&mut mcp, &stack).await;
    assert_eq!(mcp.ok("auth_status", json!({})).await["linked"], true);
}

#[tokio::test]
async fn status_is_unknown_when_the_service_cannot_say() {
    let service = Scripted::start().await;
    service.on_request(|_| reply(500, json!({ "error": "internal", "message": "sec_1 broke it" })));
    let status = service.window().await.ok("auth_status", json!({})).await;
    assert_eq!(
        (&status["install_id"], status.get("linked")),
        (&json!("ins_1"), Some(&Value::Null))
    );
    assert!(text(&status["cause"]).contains("[hidden] broke it"));
    let offline = Mcp::start(service.home.zeromind(&[])).await.ok("auth_status", json!({})).await;
    assert!(offline["linked"].is_null() && text(&offline["cause"]).contains("Cannot reach"));
}

#[tokio::test]
async fn a_live_code_is_reused_and_a_poll_can_wait_for_it() {
    let stack = Stack::start();
    let mut mcp = window(&stack).await;
    assert!(text(&mcp.ok("zm_link_poll", json!({})).await["next"]).contains("zm_link"));
    let code = mcp.ok("zm_link", json!({ "username": "builder" })).await;
    assert_eq!(
        code["verification_url"],
        format!("{}/link?user_code={}", stack.issuer, text(&code["user_code"]))
    );
    assert_eq!(window(&stack).await.ok("zm_link", json!({})).await["user_code"], code["user_code"]);
    assert_eq!(mcp.ok("zm_link_poll", json!({})).await, json!({ "status": "pending" }));
    let waiting = mcp.begin("zm_link_poll", json!({ "wait_ms": 50_000 })).await;
    stack.approve(&text(&code["user_code"])).await;
    let approved = mcp.finish(waiting).await.unwrap();
    assert_eq!((&approved["status"], &approved["created"]), (&json!("approved"), &json!(true)));
}

#[tokio::test]
async fn a_code_that_has_run_out_says_so() {
    let service = Scripted::start().await;
    service.on_request(|_| {
        reply(200, json!({ "status": "pending", "user_code": "AAAA-BBBB", "expires_in": 0 }))
    });
    let mut mcp = service.window().await;
    mcp.ok("zm_link", json!({})).await;
    assert_eq!(mcp.ok("zm_link_poll", json!({})).await["status"], "expired");
}

#[tokio::test]
async fn linking_when_linked_changes_nothing() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let watcher = mcp.ok("watch", json!({ "expr": "return 1", "matcher": { "equals": 2 } })).await;
    assert_eq!(mcp.ok("zm_link", json!({})).await["status"], "approved");
    assert_eq!(mcp.execute("return 2").await[0], "ses_1");
    assert_eq!(mcp.ok("unwatch", json!({ "id": watcher["watcher_id"] })).await["cancelled"], true);
    assert_eq!(service.count("GET /v1/bridge"), 1);
}

#[tokio::test]
async fn a_relink_in_one_window_reaches_both() {
    let stack = Stack::start();
    let (mut here, mut there) = (window(&stack).await, window(&stack).await);
    link(&mut here, &stack).await;
    here.ok("world_create", json!({ "name": "a" })).await;
    here.ok("world_connect", json!({ "name": "a" })).await;
    assert_eq!(there.ok("zm_unlink", json!({})).await, json!({ "ok": true, "revoked": true }));
    there.fails("world_list", json!({}), "not_linked", &["zm_link"]).await;
    here.fails("execute", json!({ "code": "return 1" }), "not_linked", &["zm_link"]).await;
    link(&mut there, &stack).await;
    for mcp in [&mut here, &mut there] {
        assert_eq!(mcp.ok("world_list", json!({})).await[0]["name"], "a");
    }
    assert_eq!(here.execute("return 1").await, 1);
}

#[tokio::test]
async fn an_unlink_that_cannot_be_sent_offers_local_removal() {
    let service = Scripted::start().await;
    service.on_request(|_| reply(503, Value::Null));
    let mut mcp = service.window().await;
    mcp.fails("zm_unlink", json!({}), "http_503", &["was kept", "local_only"]).await;
    assert!(service.home.path("config/install.json").exists());
    assert_eq!(mcp.ok("zm_unlink", json!({ "local_only": true })).await["revoked"], false);
    assert!(!service.home.path("config/install.json").exists());
}
