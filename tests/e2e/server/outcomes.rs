//! A call has the right outcome, however long it took and whatever the words in it.

use serde_json::{Value, json};

use crate::support::{
    Home, Ran, Run,
    mcp::Mcp,
    scripted::{Answer, Scripted, returns},
};

#[tokio::test]
async fn a_slow_call_fails_or_succeeds_as_a_quick_one_does() {
    let home = Home::new();
    let mut mcp = Mcp::in_new_world(&home).await;
    for pause in ["", "task.wait(1.2)"] {
        let test = format!("return {{ one = function() {pause} assert(false) end }}");
        let toolbox = format!(
            "return {{ tools = {{ fail = {{ run = function() {pause} error('no') end }} }} }}"
        );
        mcp.ok("write_file", json!({ "path": "a.test.luau", "content": test })).await;
        mcp.ok("write_file", json!({ "path": "a.toolbox.luau", "content": toolbox })).await;
        for (tool, arguments, succeeds) in [
            ("luau_test", json!({}), false),
            ("luau_test", json!({ "filter": "no such test" }), false),
            ("use_tool", json!({ "tool": "a.fail" }), false),
            ("execute", json!({ "code": format!("{pause} return {{ ok = false }}") }), true),
        ] {
            let mut command = home.zeromind(&["call", "--local", tool, &arguments.to_string()]);
            assert_eq!(command.run().status.success(), succeeds, "{tool} {pause}");
            let mut outcome = mcp.call(tool, arguments).await;
            if let Some(watcher) =
                outcome.as_ref().ok().and_then(|it| it["_meta"].get("watcher_id"))
            {
                outcome = mcp.call("wait", json!({ "id": watcher })).await;
            }
            assert_eq!(outcome.is_ok(), succeeds, "{tool} {pause}: {outcome:?}");
        }
    }
}

#[tokio::test]
async fn an_upload_whose_write_fails_late_has_failed() {
    let service = Scripted::start().await;
    service.home.write("project/a.glb", "a");
    service.on_call(|call| match call["params"]["code"].as_str() {
        None => Answer::Result(json!({ "status": "running", "taskId": 1 })),
        Some("return tasks.status(1)") => returns("finished"),
        Some(_) => returns(json!({ "ok": false, "error": "the importer failed" })),
    });
    let upload = json!({ "local_path": "a.glb", "vfs_path": "/a.glb" });
    service.attached().await.fails("upload_file", upload, "upload_incomplete", &[]).await;
}

#[tokio::test]
async fn a_watcher_is_refused_only_for_code_that_does_not_compile() {
    let home = Home::new();
    let mut mcp = Mcp::in_new_world(&home).await;
    let watch = |expr: &str| json!({ "expr": expr, "matcher": { "equals": true }, "poll_ms": 0 });
    mcp.fails("watch", watch("retrun Shader"), "script_error", &[]).await;
    mcp.ok("watch", watch("error('syntax error when parsing')")).await;
    let watcher = mcp.ok("watch", watch("return Shader.compiled")).await;
    mcp.execute("Shader = { compiled = true }").await;
    assert_eq!(mcp.watcher_end(&watcher["watcher_id"]).await["state"], "fired");
}

#[tokio::test]
async fn what_a_client_retypes_is_taken_where_only_one_thing_can_be_meant() {
    let home = Home::new();
    let mut mcp = Mcp::in_new_world(&home).await;
    let world = mcp.ok("world_create", json!({ "name": 2048, "public": "True" })).await;
    assert_eq!((&world["name"], &world["is_public"]), (&json!("2048"), &json!(true)));
    mcp.ok("write_file", json!({ "path": 1, "content": false })).await;
    assert_eq!(mcp.ok("read_file", json!({ "path": "1" })).await["content"], "false");
    for parsed in [json!({ "b": 1, "a": [true] }), json!([1])] {
        mcp.ok("write_file", json!({ "path": "a.json", "content": parsed })).await;
        let written = mcp.ok("read_file", json!({ "path": "a.json" })).await;
        assert_eq!(written["content"], format!("{parsed:#}\n"));
    }
    mcp.fails("write_file", json!({ "path": "a.luau", "content": {} }), "invalid_argument", &[])
        .await;
    mcp.fails("world_create", json!({ "name": 1.1 }), "invalid_argument", &["a string"]).await;
}

#[tokio::test]
async fn a_modules_text_cannot_command_the_terminal() {
    let home = Home::new();
    Mcp::in_new_world(&home).await;
    let hostile = "\u{1b}]0;x\u{7}\u{9b}2J\u{202e}";
    for function in ["error", "return"] {
        let code = json!({ "code": format!("{function}([[{hostile}]])") }).to_string();
        let output = home.zeromind(&["call", "--local", "execute", &code]).run();
        let Ran { stdout, stderr, .. } = output;
        assert!(
            !(stdout.clone() + &stderr).contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']),
            "{stdout:?} {stderr:?}"
        );
        let printed: Value = stdout.parse().unwrap();
        assert!(
            printed["result"].as_str().or(printed["message"].as_str()).unwrap().contains(hostile)
        );
    }
}

#[tokio::test]
async fn a_tab_that_opens_after_a_world_is_created_or_listed_is_found() {
    for (tool, arguments) in
        [("world_create", json!({ "name": "kart" })), ("world_list", json!({}))]
    {
        let service = Scripted::start().await;
        service.scene().replays_tabs = false;
        let world = json!({ "world": { "guid": "wld_kart", "name": "kart" } });
        service.on_request(move |it| {
            crate::support::scripted::reply(200, world.clone())
                .filter(|_| it.line == "POST /v1/worlds")
        });
        let mut mcp = service.window().await;
        mcp.ok(tool, arguments).await;
        service.until(|scene| scene.open_sockets() == 1).await;
        service.scene().open_tab("ses_2", "wld_kart");
        assert_eq!(mcp.ok("world_connect", json!({ "name": "kart" })).await["session_id"], "ses_2");
    }
}

/// Zed and Roo Code give up after 60 s, so their agent has to hear from us before that.
#[tokio::test]
async fn default_waits_end_within_a_minute_in_zed() {
    let service = Scripted::start().await;
    service.on_call(|_| Answer::Silence);
    let mut mcp = service.attached_with(&[("ZEROMIND_IDE_NAME", "zed")]).await;
    let read = mcp.begin("read_file", json!({ "path": "/a" })).await;
    let connect = mcp.begin("world_connect", json!({ "name": "kart" })).await;
    let failure = mcp.finish(read).await.unwrap_err();
    assert!(failure["message"].to_string().contains("after 50000 ms"), "{failure}");
    assert!(mcp.unread.iter().any(|message| message["id"] == connect));
    assert_eq!(mcp.finish(connect).await.unwrap_err()["error"], "no_active_session");
}

#[tokio::test]
async fn a_slow_script_that_fails_says_why() {
    let home = Home::new();
    let mut mcp = Mcp::in_new_world(&home).await;
    let started = mcp.ok("execute", json!({ "code": "task.wait(1.2) error('no fuel')" })).await;
    let failure = mcp.call("wait", json!({ "id": started["_meta"]["watcher_id"] })).await;
    assert!(failure.unwrap_err()["message"].to_string().contains("no fuel"));
}
