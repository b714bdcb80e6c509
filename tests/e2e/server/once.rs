//! A write is never repeated, and an identity never dropped, on a guess.

use std::{fs, io::Write, process::Stdio};

use axum::{body::Body, response::IntoResponse};
use serde_json::{Value, json};

use crate::support::{
    Home,
    local::{Stack, text},
    mcp::Mcp,
    scripted::{IDENTITY, Scripted, eventually, reply},
};

const REPORT: &str = "POST /v1/issues";

#[tokio::test]
async fn a_gateways_answer_revokes_nothing() {
    for status in [401, 200] {
        let service = Scripted::start().await;
        service.on_request(move |_| reply(status, json!({ "error": "proxy session expired" })));
        let mut mcp = service.window().await;
        for tool in ["zm_unlink", "zm_link"] {
            mcp.call(tool, json!({})).await.unwrap_err();
            assert!(service.home.read("config/install.json").contains("sec_1"), "{status} {tool}");
        }
        assert_eq!(mcp.ok("auth_status", json!({})).await["linked"], Value::Null);
    }
}

#[test]
fn a_hook_changes_no_identity_file() {
    for content in [&IDENTITY[..40], IDENTITY] {
        let home = Home::new();
        home.write("config/install.json", content);
        let mut command = home.zeromind(&["hook", "session-start"]);
        command
            .env("ZEROMIND_CONFIG_DIR", home.path("config"))
            .stdin(Stdio::piped())
            .stdout(Stdio::null());
        let mut hook = command.spawn().unwrap();
        hook.stdin.take().unwrap().write_all(br#"{"hook_event_name":"SessionStart"}"#).unwrap();
        assert!(hook.wait().unwrap().success());
        assert_eq!(home.read("config/install.json"), content);
    }
}

#[tokio::test]
async fn a_hook_waits_its_turn_to_change_what_a_project_remembers() {
    let home = Home::new();
    Mcp::in_new_world(&home).await;
    let folder = home.path(if cfg!(windows) {
        "AppData/Roaming/zeromind/projects"
    } else {
        ".config/zeromind/projects"
    });
    let memory = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    let turn = fs::File::create(folder.with_extension("lock")).unwrap();
    turn.lock().unwrap();
    let mut hook =
        home.zeromind(&["hook", "session-end", "--local"]).stdin(Stdio::piped()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(br#"{"hook_event_name":"SessionEnd"}"#).unwrap();

    // Another window, which has the lock, attaches a world while the hook runs.
    tokio::time::sleep(std::time::Duration::from_millis(300)).await;
    fs::write(&memory, r#"{"version":1,"world":{"guid":"wld_other","name":null}}"#).unwrap();
    drop(turn);
    hook.wait().unwrap();
    let memory: Value = fs::read_to_string(memory).unwrap().parse().unwrap();
    assert!(memory["world"]["guid"] == "wld_other" && memory["checkpoint"].is_object(), "{memory}");
}

#[tokio::test]
async fn code_that_a_closing_tab_received_is_not_run_again() {
    let stack = Stack::start();
    let owner = stack.link("owner").await;
    let world = owner.create_world("a", false).await;
    let mut tab = owner.bridge(&format!("role=browser&world_guid={world}&session_id=tab")).await;
    let mut other = owner.bridge("role=ide").await;
    other.frame("session_id", "tab").await;
    let mut command = stack.home.zeromind(&[]);
    command.env("ZEROMIND_ISSUER", &stack.issuer).env("ZEROMIND_INSTALL_ID", &owner.id);
    command.env("ZEROMIND_INSTALL_SECRET", &owner.secret);
    let mut mcp = Mcp::start(command).await;
    // It is the newest engine once both have had time to start, so it gets the calls.
    mcp.ok("world_connect", json!({ "name": "a" })).await;
    mcp.ok("world_disconnect", json!({})).await;
    tokio::time::sleep(std::time::Duration::from_millis(500)).await;
    assert_eq!(mcp.ok("world_connect", json!({ "name": "a" })).await["session_id"], "tab");

    let code = "vfs.write('/source/ran', 'x')";
    let call = mcp.begin("execute", json!({ "code": code })).await;
    while tab.frame("type", "rpc.call").await["params"]["code"] != code {}
    drop(tab);
    assert_eq!(mcp.finish(call).await.unwrap_err()["error"], "outcome_unknown");
    assert_eq!(mcp.execute("return vfs.exists('/source/ran')").await, false);
}

/// A service with reports that wait for it, and the folder that holds them.
async fn with_waiting_reports(bodies: &[&str]) -> (Scripted, std::path::PathBuf) {
    let service = Scripted::start().await;
    service.on_request(|_| reply(503, Value::Null));
    let (mut mcp, mut path) = (service.window().await, String::new());
    for body in bodies {
        path = text(&mcp.ok("zeromind_issue", json!({ "body": body })).await["path"]);
    }
    service.scene().requests.clear();
    (service, std::path::Path::new(&path).parent().unwrap().into())
}

#[tokio::test]
async fn a_kept_report_holds_up_no_call_and_is_sent_once_however_slow_the_answer() {
    let (service, _) = with_waiting_reports(&["one"]).await;
    let endless = || Body::from_stream(futures_util::stream::pending::<std::io::Result<String>>());
    service.on_request(move |it| (it.line == REPORT).then(|| endless().into_response()));
    let mut read_only = Mcp::start(service.command(&["serve", "--read-only"])).await;
    read_only.ok("world_list", json!({})).await;
    read_only.close_input().await;
    assert_eq!(service.count(REPORT), 0);

    for _ in 0..2 {
        let mut mcp = service.window_with(&[("ZEROMIND_TOOL_TIMEOUT_MS", "5000")]).await;
        mcp.ok("world_list", json!({})).await;
        mcp.ok("world_list", json!({})).await;
        mcp.close_input().await;
    }
    assert_eq!(service.count(REPORT), 1);
}

#[tokio::test]
async fn a_report_that_is_forbidden_holds_up_no_other() {
    let (service, outbox) = with_waiting_reports(&["one", "two"]).await;
    service.on_request(|it| {
        reply(403, json!({ "error": "forbidden" })).filter(|_| it.body["body"] == "one")
    });
    let mut mcp = service.window().await;
    mcp.ok("world_list", json!({})).await;
    let extensions = || {
        fs::read_dir(&outbox).unwrap().map(|it| it.unwrap().path().extension().unwrap().to_owned())
    };
    eventually(|| extensions().eq(["refused"])).await;
    assert_eq!(service.count(REPORT), 2);
}
