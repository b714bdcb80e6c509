//! A server that an editor has started in the home folder.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{
    Home, Run,
    hosted::{DIALECT, PLAIN},
    mcp::{Mcp, outcome, stateless_meta},
    scripted::Scripted,
};

fn at_home(home: &Home) -> Command {
    home.write("model.txt", "the home's");
    home.write("kart/model.txt", "kart's");
    home.write("my golf/model.txt", "golf's");
    let mut command = home.zeromind(&["serve", "--local"]);
    command.current_dir(home.path(""));
    command
}

fn upload() -> Value {
    json!({ "local_path": "model.txt", "vfs_path": "/source/model.txt" })
}

async fn attach(mcp: &mut Mcp) {
    mcp.ok("world_create", json!({ "name": "a" })).await;
    mcp.ok("world_connect", json!({ "name": "a" })).await;
}

async fn uploaded(mcp: &mut Mcp) -> Value {
    mcp.ok("upload_file", upload()).await;
    mcp.execute("return vfs.read('model.txt')").await
}

async fn editor(command: Command) -> Mcp {
    let mut mcp = Mcp::spawn(command);
    let (capabilities, client) =
        (json!({ "roots": {} }), json!({ "name": "editor", "version": "1" }));
    let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": client });
    mcp.request("initialize", hello).await;
    mcp.notify("notifications/initialized", json!({})).await;
    mcp
}

/// Makes a call, and answers the question that comes before its result.
async fn open(mcp: &mut Mcp, home: &Home, folders: &[&str]) {
    let call = mcp.begin("world_list", json!({})).await;
    answer_question(mcp, home, folders).await;
    mcp.receive(|message| message["id"] == call && message["result"].is_object()).await;
}

async fn answer_question(mcp: &mut Mcp, home: &Home, folders: &[&str]) {
    let question = mcp.receive(|message| message["method"] == "roots/list").await;
    let root = |folder| json!({ "uri": reqwest::Url::from_file_path(home.path(folder)).unwrap().as_str() });
    let roots: Value = folders.iter().map(root).collect();
    let answer = json!({ "jsonrpc": "2.0", "id": question["id"], "result": { "roots": roots } });
    mcp.write(answer.to_string()).await;
}

#[tokio::test]
async fn an_answer_that_comes_late_still_counts() {
    let home = Home::new();
    let mut mcp = editor(at_home(&home)).await;
    let call = mcp.begin("world_list", json!({})).await;
    mcp.receive(|message| message["id"] == call && message["result"].is_object()).await;
    answer_question(&mut mcp, &home, &["kart"]).await;
    attach(&mut mcp).await;
    assert_eq!(uploaded(&mut mcp).await, "kart's");
}

#[tokio::test]
async fn among_folders_that_each_name_a_world_no_third_is_guessed() {
    let service = DIALECT.scope(PLAIN, Scripted::start()).await;
    for game in ["kart", "golf"] {
        service
            .home
            .write(&format!("{game}/zeromind.toml"), format!("version = 1\nworld = '{game}'"));
    }
    let mut mcp = editor(service.command(&["serve"])).await;
    open(&mut mcp, &service.home, &["kart", "golf"]).await;
    mcp.fails("execute", json!({ "code": "a()" }), "not_connected", &["Several"]).await;
}

#[tokio::test]
async fn relative_paths_follow_the_clients_roots() {
    let home = Home::new();
    let mut mcp = editor(at_home(&home)).await;
    open(&mut mcp, &home, &["kart"]).await;
    attach(&mut mcp).await;
    assert_eq!(uploaded(&mut mcp).await, "kart's");

    for (folders, found) in [(&["my golf"][..], Some("golf's")), (&["kart", "project"], None)] {
        mcp.notify("notifications/roots/list_changed", json!({})).await;
        mcp.request("ping", json!({})).await;
        open(&mut mcp, &home, folders).await;
        match found {
            Some(content) => assert_eq!(uploaded(&mut mcp).await, content),
            None => _ = mcp.fails("upload_file", upload(), "invalid_argument", &["relative"]).await,
        }
    }
}

#[tokio::test]
async fn a_client_with_no_handshake_is_asked_for_its_roots_in_a_result() {
    let home = Home::new();
    let mut mcp = Mcp::spawn(at_home(&home));
    mcp.meta = stateless_meta("editor", json!({ "roots": {} }));
    let mut call = json!({ "name": "world_list", "arguments": {} });
    let asked = mcp.request("tools/call", call.clone()).await["result"].take();
    assert_eq!(asked["inputRequests"]["roots"]["method"], "roots/list", "{asked}");
    let uri = reqwest::Url::from_file_path(home.path("kart")).unwrap();
    call["inputResponses"] = json!({ "roots": { "roots": [{ "uri": uri.as_str() }] } });
    call["requestState"] = asked["requestState"].clone();
    outcome(mcp.request("tools/call", call).await).unwrap();
    attach(&mut mcp).await;
    assert_eq!(uploaded(&mut mcp).await, "kart's");
}

#[tokio::test]
async fn without_roots_a_relative_path_is_refused_unless_the_entry_names_the_project() {
    for named in [None, Some("${workspaceFolder}"), Some("~/kart")] {
        let home = Home::new();
        let mut command = at_home(&home);
        command.envs(named.map(|folder| ("ZEROMIND_PROJECT", folder)));
        let mut mcp = Mcp::start(command).await;
        attach(&mut mcp).await;
        if named == Some("~/kart") {
            assert_eq!(uploaded(&mut mcp).await, "kart's");
            continue;
        }
        mcp.fails("upload_file", upload(), "invalid_argument", &["\"model.txt\"", "absolute"])
            .await;
        let absolute =
            json!({ "local_path": home.path("kart/model.txt"), "vfs_path": "/source/a" });
        mcp.ok("upload_file", absolute).await;
    }
}

#[tokio::test]
async fn zeds_folder_counts_only_where_the_project_has_the_entry() {
    for has_entry in [false, true] {
        let home = Home::new();
        home.write("project/model.txt", "here");
        has_entry.then(|| home.write("project/.zed/settings.json", "{}"));
        let mut mcp = Mcp::spawn(home.zeromind(&["serve", "--local"]));
        mcp.initialize("Zed").await;
        attach(&mut mcp).await;
        assert_eq!(mcp.call("upload_file", upload()).await.is_ok(), has_entry);
    }
}

#[tokio::test]
async fn an_editor_follows_its_projects_service() {
    let service = Scripted::start().await;
    let home = &*service.home;
    home.write("kart/zeromind.toml", "version = 1\nworld = 'garden'\nlocal = true\n");
    service.command(&["call", "--local", "world_create", r#"{"name": "garden"}"#]).run().exits(0);
    let mut command = service.command(&["serve"]);
    command.current_dir(home.path(""));
    let mut mcp = editor(command).await;

    open(&mut mcp, home, &["kart"]).await;
    mcp.receive(|message| message["method"] == "notifications/tools/list_changed").await;
    assert_eq!(mcp.execute("return 6 * 7").await, 42);
    assert!(service.scene().requests.is_empty());

    for (folder, world) in [("project", "snowboard"), ("kart", "garden")] {
        mcp.notify("notifications/roots/list_changed", json!({})).await;
        mcp.request("ping", json!({})).await;
        open(&mut mcp, home, &[folder]).await;
        let listed = mcp.ok("world_list", json!({})).await.to_string();
        assert!(listed.contains(world), "{listed}");
    }
}
