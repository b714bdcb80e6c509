//! `zeromind serve --local`.

use serde_json::json;

use crate::support::{
    Home, Run,
    local::{Stack, text},
    mcp::Mcp,
    scripted::{IDENTITY, Scripted},
};

async fn window(home: &Home) -> Mcp {
    Mcp::start(home.zeromind(&["serve", "--local"])).await
}

async fn enter_new_world(mcp: &mut Mcp, name: &str) {
    let world = mcp.ok("world_create", json!({ "name": name })).await;
    mcp.ok("world_connect", json!({ "guid": world["guid"] })).await;
}

#[tokio::test]
async fn it_is_linked_from_the_start_and_leaves_the_hosted_identity_alone() {
    let hosted = Scripted::start().await;
    let mut mcp = Mcp::start(hosted.command(&["serve", "--local"])).await;
    assert_eq!(mcp.ok("auth_status", json!({})).await["linked"], true);
    assert_eq!(mcp.ok("zm_link", json!({})).await["status"], "approved");
    mcp.fails("zm_unlink", json!({}), "fixed_identity", &[]).await;
    assert!(hosted.scene().requests.is_empty());
    assert_eq!(hosted.home.read("config/install.json"), IDENTITY);
}

#[tokio::test]
async fn a_module_published_in_one_window_is_installed_in_another() {
    let home = Home::new();
    let (mut author, mut user) = (window(&home).await, window(&home).await);
    enter_new_world(&mut user, "game").await;
    enter_new_world(&mut author, "workshop").await;
    let source = "-- Doubles a marmalade count.\nreturn function(n) return n * 2 end";
    author
        .ok("write_file", json!({ "path": "/source/doubler/init.luau", "content": source }))
        .await;
    let pushed =
        author.ok("bash", json!({ "command": "zm add . && zm commit -m first && zm push" })).await;
    assert_eq!(pushed["exit_code"], 0, "{pushed}");

    let found = user.ok("zeromind_search", json!({ "q": "marmalade" })).await;
    user.ok("zeromind_install", json!({ "guid": found["hits"][0]["asset_guid"] })).await;
    assert_eq!(user.execute("return require('/source/doubler')(21)").await, 42);
    user.ok("world_connect", json!({ "name": "workshop" })).await;
    assert_eq!(
        user.ok("read_file", json!({ "path": "/source/doubler/init.luau" })).await["content"],
        source
    );
}

#[tokio::test]
async fn a_long_call_gets_a_watcher_that_delivers_its_result() {
    let home = Home::new();
    let mut mcp = window(&home).await;
    enter_new_world(&mut mcp, "a").await;
    let code = "while not Go do task.wait(0.05) end return { answer = 7 }";
    let running = mcp.ok("execute", json!({ "code": code })).await;
    assert_eq!(
        (&running["status"], &running["taskId"]),
        (&json!("running"), &running["_meta"]["taskId"])
    );
    let watcher = mcp
        .ok("watch", json!({ "status_field": "Go", "matcher": { "equals": true }, "poll_ms": 1 }))
        .await;
    mcp.execute("Go = true").await;

    assert_eq!(mcp.watcher_end(&watcher["watcher_id"]).await["value"], true);
    let end = mcp.watcher_end(&running["_meta"]["watcher_id"]).await;
    assert_eq!(
        [&end["state"], &end["value"], &end["result"]],
        [&json!("fired"), &json!("finished"), &json!({ "answer": 7 })]
    );
    assert_eq!(
        std::fs::read_to_string(text(&running["_meta"]["fire_path"])).unwrap(),
        end.to_string()
    );
}

#[tokio::test]
async fn a_watch_that_cannot_compile_is_refused_and_one_that_may_yet_work_is_kept() {
    let home = Home::new();
    let mut mcp = window(&home).await;
    enter_new_world(&mut mcp, "a").await;
    mcp.call("watch", json!({ "expr": "return (", "matcher": { "non_nil": true } }))
        .await
        .unwrap_err();
    let watch =
        json!({ "expr": "return Build.done", "matcher": { "non_nil": true }, "timeout_ms": 300 });
    let watcher = mcp.ok("watch", watch).await;
    assert!(text(&watcher["first_poll_error"]).contains("nil"));
    let end = mcp.watcher_end(&watcher["watcher_id"]).await;
    assert!(
        end["state"] == "timeout" && end["timeout_ms"] == 300 && end["last_error"].is_string(),
        "{end}"
    );
}

#[tokio::test]
async fn a_folder_is_uploaded_whole() {
    let home = Home::new();
    let bytes: Vec<u8> = (0..700_000_u32).map(|n| (n % 251) as u8).collect();
    home.write("pack/models/big.bin", &bytes);
    home.write("pack/a.txt", "a");
    let mut mcp = window(&home).await;
    enter_new_world(&mut mcp, "a").await;
    let sent =
        mcp.ok("upload_file", json!({ "local_path": "~/pack", "vfs_path": "/source/pack/" })).await;
    assert_eq!((&sent["uploaded"], &sent["bytes"]), (&json!(2), &json!(700_001)));
    let listed = mcp
        .ok(
            "bash",
            json!({ "command": "cat /source/pack/a.txt; stat -c %s /source/pack/models/big.bin" }),
        )
        .await;
    assert_eq!(listed["stdout"], "a700000\n");
}

#[tokio::test]
async fn a_deleted_world_is_not_waited_for() {
    let home = Home::new();
    let mut mcp = window(&home).await;
    enter_new_world(&mut mcp, "a").await;
    let world = mcp.ok("world_delete", json!({ "name": "a" })).await;
    mcp.fails("execute", json!({ "code": "return 1" }), "not_connected", &[]).await;
    mcp.fails(
        "world_connect",
        json!({ "guid": world["guid"] }),
        "world_not_found",
        &["world_trash"],
    )
    .await;
}

#[tokio::test]
async fn a_world_that_another_process_trashes_and_restores_is_reached_again() {
    let home = Home::new();
    let mut mcp = Mcp::in_new_world(&home).await;
    let elsewhere =
        |tool| home.zeromind(&["call", "--local", tool, r#"{"name":"a"}"#]).run().exits(0);
    for _ in 0..2 {
        elsewhere("world_delete");
        let meanwhile = mcp.begin("execute", json!({ "code": "return 1" })).await;
        tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        elsewhere("world_restore");
        mcp.finish(meanwhile).await.ok();
        assert_eq!(mcp.execute("return 2").await, 2);
    }
}

#[tokio::test]
async fn anothers_public_world_is_said_to_be_theirs_and_can_be_forked() {
    let stack = Stack::start();
    let world = stack.link("maker").await.create_world("garden", true).await;
    let mut command = stack.home.zeromind(&["serve"]);
    command.env("ZEROMIND_ISSUER", &stack.issuer);
    command.env("ZEROMIND_INSTALL_SECRET", stack.link("visitor").await.secret);
    let mut mcp = Mcp::start(command).await;
    let connect = json!({ "guid": world, "timeout_ms": 2000 });
    mcp.fails("world_connect", connect, "forbidden", &["\"maker\"", "world_fork"]).await;
}
