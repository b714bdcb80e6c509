//! Worlds by name, branches, and the tools that move the pin.

use super::*;

#[tokio::test]
async fn a_new_world_is_private_unless_it_is_asked_otherwise() {
    let service = service().await;
    let mut mcp = service.window().await;
    let private = json!({ "name": "a", "visibility": "private", "draft": false });
    assert_eq!(
        mcp.ok("world_create", json!({ "name": "a", "template": "empty", "visibility": "" })).await
            ["arguments"],
        private
    );
    assert_eq!(
        mcp.ok("engine_call", json!({ "method": "world.create", "params": { "name": "a" } })).await
            ["arguments"],
        private
    );
    for asked in [
        json!({ "name": "a", "public": true }),
        json!({ "name": "a", "draft": true }),
        json!({ "name": "a", "visibility": "unlisted" }),
    ] {
        assert_eq!(mcp.ok("world_create", asked.clone()).await["arguments"], asked);
    }
    mcp.fails(
        "world_create",
        json!({ "name": "a", "template": "city" }),
        "invalid_argument",
        &["`template`"],
    )
    .await;
}

#[tokio::test]
async fn a_name_becomes_a_guid() {
    let service = service().await;
    let mut mcp = service.attached().await;
    assert_eq!(last_call(&service, "world.connect").arguments, json!({ "world": "wld_snow" }));
    for (tool, given, sent) in [
        (
            "world_fork",
            json!({ "source": "kart", "name": "b" }),
            json!({ "source": "wld_kart", "name": "b" }),
        ),
        ("world_undraft", json!({ "world": "kart" }), json!({ "world": "wld_kart" })),
        ("world_undraft", json!({}), json!({ "world": "wld_snow" })),
        ("world_delete", json!({ "name": "kart" }), json!({ "guid": "wld_kart" })),
    ] {
        assert_eq!(mcp.ok(tool, given).await["arguments"], sent);
    }
    assert_eq!(mcp.ok("world_trash", json!({})).await["worlds"], json!([]));
    mcp.fails("world_connect", json!({ "name": "kartt" }), "world_not_found", &["kart"]).await;
}

#[tokio::test]
async fn a_branch_is_asked_for_and_kept_through_a_reload_and_a_player_is_passed_over() {
    for dialect in DIALECTS {
        let service = service_in(dialect).await;
        let open = |tab: &str, fields| {
            service.scene().open_tab(tab, "wld_snow");
            service.scene().hosted.tab_fields.insert(tab.into(), fields);
        };
        open("ses_2", json!({ "branch": "night" }));
        open("ses_3", json!({ "branch": "night", "drivable": false }));
        let mut mcp = service.window().await;
        mcp.fails(
            "world_connect",
            json!({ "name": "snowboard" }),
            "ambiguous_branch",
            &["Name one"],
        )
        .await;
        let connected =
            mcp.ok("world_connect", json!({ "world": "wld_snow", "branch": "night" })).await;
        assert_eq!([&connected["session_id"], &connected["branch"]], ["ses_2", "night"]);
        service.scene().close_tab("ses_2");
        open("ses_4", json!({ "branch": "night" }));
        assert_eq!(mcp.ok("search_tools", json!({})).await["result"][0], "ses_4");
    }
}

#[tokio::test]
async fn an_engine_call_needs_no_connect_where_the_choice_is_plain() {
    let service = service().await;
    let mut mcp = service.window().await;
    assert_eq!(
        mcp.ok("execute", json!({ "file": "/source/a.luau" })).await["result"],
        json!(["ses_1", { "file": "/source/a.luau" }])
    );
    service.scene().close_tab("ses_1");
    let mut other = service.window().await;
    other
        .fails(
            "execute",
            json!({ "code": "a()" }),
            "no_active_session",
            &["No engine", "world_connect"],
        )
        .await;
    assert_eq!(other.ok("guides", json!({})).await["guide"], "index");
}

#[tokio::test]
async fn calls_follow_the_pin_when_a_tool_of_the_services_moves_it() {
    let service = service().await;
    let mut mcp = service.attached().await;
    assert_eq!(mcp.ok("world_open", json!({ "world": "kart" })).await["switched"], true);
    let written =
        mcp.ok("write_file", json!({ "path": "/a", "content": "", "content_b64": "" })).await;
    assert_eq!(written["attached_world"], "wld_kart");
    assert_eq!(written["result"], json!(["ses_1", { "path": "/a", "content": "" }]));
    service.scene().open_tab("ses_2", "wld_snow");
    mcp.ok("session_connect", json!({ "session": "ses_2" })).await;
    assert_eq!(mcp.execute("a()").await[0], "ses_2");
    mcp.fails("session_connect", json!({ "session": "ses_9" }), "no_active_session", &[]).await;
    assert_eq!(mcp.execute("b()").await[0], "ses_2");
}

#[cfg(unix)]
#[tokio::test]
async fn launching_opens_the_browser_here_and_only_on_the_issuers_pages() {
    let service = service().await;
    let browser = service.home.script("browser", r#"echo "$1" >> "$HOME/opened""#);
    let mut mcp = service.window_with(&[("BROWSER", browser.to_str().unwrap())]).await;
    let connect = mcp.begin("world_connect", json!({ "name": "kart", "auto_launch": true })).await;
    service.until(|_| service.home.path("opened").exists()).await;
    service.scene().open_tab("ses_2", "wld_kart");
    assert_eq!(mcp.finish(connect).await.unwrap()["session_id"], "ses_2");
    mcp.ok("world_launch", json!({ "name": "kart" })).await;
    service.on_tool(|_| {
        Some(json!({ "structuredContent": { "open": { "browser": "file:///etc" } } }))
    });
    mcp.ok("world_launch", json!({ "guid": "wld_kart" })).await;
    let page = format!("{}/edit/wld_kart", service.issuer);
    assert_eq!(service.home.read("opened"), format!("{page}\n{page}?handoff=1\n{page}\n"));
}

#[tokio::test]
async fn a_native_engine_is_not_told_to_read_a_secret() {
    let service = service().await;
    let secret = service.home.write(".config/zero/session.json", "{}");
    let mut mcp = service.attached().await;
    mcp.fails("write_file", json!({ "path": "/a", "local_path": secret }), "refused", &[]).await;
    mcp.ok("write_file", json!({ "path": "/a", "local_path": "/elsewhere/tree.glb" })).await;
}

#[tokio::test]
async fn a_service_without_the_session_tools_is_still_worked_with() {
    for lacking in ["session.list", "session.connect"] {
        let service = service().await;
        service.scene().hosted.tools.retain(|tool| tool["name"] != lacking);
        let mut mcp = service.attached().await;
        service.scene().close_tab("ses_1");
        service.scene().open_tab("ses_2", "wld_snow");
        service.scene().open_tab("ses_3", "wld_kart");
        // With no list, only the service's refusal of a call tells of the reload.
        mcp.call("search_tools", json!({})).await.ok();
        assert_eq!(mcp.execute("a()").await[0], "ses_2", "{lacking}");
    }
}
