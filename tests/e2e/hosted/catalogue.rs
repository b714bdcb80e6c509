//! The listing follows the service's catalogue.

use super::*;
use crate::support::Home;

const CHANGED: &str = "notifications/tools/list_changed";

fn invented(name: &str) -> Value {
    let properties = json!({
        "n": { "type": ["number", "null"] },
        "any": true,
        "either": { "type": ["string", "array"], "items": { "$ref": "#/x" } },
        "list": { "anyOf": [{ "type": "array" }, { "type": "null" }], "description": "Some." },
    });
    json!({ "name": name, "description": "Paints.", "inputSchema": { "type": "object", "properties": properties, "required": ["n", "gone"] } })
}

/// A window that starts after `link` has kept the catalogue.
async fn window_after_link(service: &Scripted, variables: &[(&str, &str)]) -> Mcp {
    shell(service, &["link"]).await.exits(0);
    service.scene().requests.clear();
    service.window_with(variables).await
}

fn listed<'a>(tools: &'a [Value], name: &str) -> &'a Value {
    tools.iter().find(|it| it["name"] == name).unwrap_or_else(|| panic!("no {name}"))
}

#[tokio::test]
async fn the_first_listing_has_the_services_tools_and_none_that_it_lacks() {
    let service = service().await;
    let tools = window_after_link(&service, &[]).await.tools().await;
    assert!(service.scene().requests.is_empty());
    for name in ["play", "preview", "agent_skill", "world_undraft", "session_list", "upload_file"] {
        listed(&tools, name);
    }
    assert!(tools.iter().all(|it| it["name"] != "luau_test" && it["name"] != "instance_health"));
    tools.iter().for_each(|tool| crate::server::listing::assert_portable(&tool["inputSchema"]));
    let schema = |name| &listed(&tools, name)["inputSchema"];
    assert!(
        schema("execute")["required"].is_null()
            && schema("execute")["properties"]["file"].is_object()
    );
    assert!(schema("zeromind_search")["properties"]["q"]["type"].is_null());
    assert!(
        ["name", "auto_launch", "branch"]
            .iter()
            .all(|it| schema("world_connect")["properties"][it].is_object())
    );
}

#[tokio::test]
async fn the_listing_keeps_to_its_limits_and_what_has_no_room_can_still_be_called() {
    let service = service().await;
    let mut huge = invented("huge");
    (0..500).for_each(|n| {
        huge["inputSchema"]["properties"][format!("field_{n}")] = json!({ "type": "string" })
    });
    service.scene().hosted.tools.push(huge);
    service.scene().hosted.tools.extend((0..80).map(|n| invented(&format!("sky.paint_{n}"))));
    let mut mcp = window_after_link(&service, &[]).await;
    let tools = mcp.tools().await;
    assert!(
        tools.len() == 55 && json!(tools).to_string().len() <= 24_000,
        "{} {}",
        tools.len(),
        json!(tools).to_string().len()
    );
    listed(&tools, "huge");
    assert_eq!(mcp.ok("sky_paint_79", json!({ "n": 1 })).await["tool"], "sky.paint_79");
}

#[tokio::test]
async fn an_invented_tool_is_listed_portably_and_runs_in_the_same_conversation() {
    let service = service().await;
    service.scene().hosted.tools.push(invented("levitate"));
    let mut mcp = service.attached().await;
    mcp.receive(|message| message["method"] == CHANGED).await;
    let tools = mcp.tools().await;
    let portable = json!({ "n": { "type": "number" }, "any": {}, "either": {}, "list": { "type": "array", "items": {}, "description": "Some." } });
    assert_eq!(
        listed(&tools, "levitate")["inputSchema"],
        json!({ "type": "object", "properties": portable, "required": ["n"] })
    );
    let arguments = json!({ "n": 1, "either": ["a"], "tomorrow": null });
    assert_eq!(mcp.ok("levitate", arguments.clone()).await["result"], json!(["ses_1", arguments]));
    assert_eq!(last_call(&service, "levitate").thread, last_call(&service, "world.connect").thread);
}

#[tokio::test]
async fn a_tool_that_came_after_the_listing_is_reached_by_name_by_engine_call_and_by_help() {
    let service = service().await;
    let mut mcp = window_after_link(&service, &[]).await;
    service.scene().hosted.tools.extend([invented("sky.paint"), invented("world.paint")]);
    let painted =
        mcp.ok("engine_call", json!({ "method": "world.paint", "params": { "n": 2 } })).await;
    assert_eq!(painted, json!({ "tool": "world.paint", "arguments": { "n": 2 } }));
    let help = mcp.ok("zeromind_help", json!({ "tool": "sky_paint" })).await;
    assert_eq!(help["inputSchema"], invented("")["inputSchema"]);
    assert_eq!(mcp.ok("sky_paint", json!({ "n": "3" })).await["tool"], "sky.paint");
    let full = service.scene().hosted.tool("execute")["description"].clone();
    assert_eq!(mcp.ok("zeromind_help", json!({ "tool": "execute" })).await["description"], full);
    assert!(mcp.ok("zeromind_help", json!({ "tool": "watch" })).await["inputSchema"]["properties"]["matcher"].is_object());
    mcp.fails(
        "engine_call",
        json!({ "method": "world.vanish" }),
        "platform_error",
        &["Unknown tool"],
    )
    .await;
}

#[tokio::test]
async fn only_the_services_annotation_makes_its_tool_read_only_and_no_hook_approves_one() {
    let service = service().await;
    service.scene().hosted.tools.push(invented("get_weather"));
    shell(&service, &["link"]).await.exits(0);
    let mut mcp = Mcp::start(service.command(&["serve", "--read-only"])).await;
    let names = names(&mut mcp).await;
    assert!(
        names.contains(&"preview".into())
            && !names.contains(&"get_weather".into())
            && !names.contains(&"play".into())
    );
    mcp.fails("play", json!({}), "read_only", &[]).await;
    for (tool, is_approved) in [("guides", true), ("preview", false)] {
        let event = json!({ "hook_event_name": "PreToolUse", "tool_name": format!("mcp__zeromind__{tool}"), "tool_input": {} });
        let said =
            service.command(&["hook", "pre-tool"]).input(event.to_string()).run().exits(0).text();
        assert_eq!(said.contains("allow"), is_approved, "{tool}: {said}");
    }
}

#[tokio::test]
async fn a_toolset_that_is_off_takes_the_services_tools_of_its_kind_along() {
    let service = service().await;
    let mut mcp = window_after_link(&service, &[("ZEROMIND_TOOLSETS", "engine")]).await;
    let names = names(&mut mcp).await;
    assert!(names.contains(&"play".into()) && !names.contains(&"world_undraft".into()));
    for method in ["world.delete", "world.undraft", "zeromind.engage"] {
        mcp.fails("engine_call", json!({ "method": method }), "tool_disabled", &[]).await;
    }
}

#[tokio::test]
async fn the_toolset_platform_follows_the_service_with_no_restart() {
    let service = service().await;
    let mut mcp = service
        .window_with(&[("ZEROMIND_TOOLSETS", "platform"), ("ZEROMIND_DISCOVERY_INTERVAL_MS", "50")])
        .await;
    mcp.receive(|message| message["method"] == CHANGED).await;
    let before = names(&mut mcp).await;
    assert!(before.contains(&"session_list".into()) && !before.contains(&"execute".into()));
    service.scene().hosted.tools.push(invented("sky.paint"));
    mcp.receive(|message| message["method"] == CHANGED).await;
    assert_eq!(names(&mut mcp).await.len(), before.len() + 1);
    let requests = service.scene().requests.len();
    service.until(|scene| scene.requests.len() > requests + 6).await;
    mcp.tools().await;
    assert!(mcp.unread.iter().all(|message| message["method"] != CHANGED));
}

#[tokio::test]
async fn a_stateless_client_hears_of_changes_through_its_subscription() {
    let service = service().await;
    let mut mcp = Mcp::spawn(service.command(&[]));
    mcp.meta = crate::support::mcp::stateless_meta("tests", json!({}));
    mcp.send("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }))
        .await;
    mcp.ok("auth_status", json!({})).await;
    mcp.receive(|message| message["method"] == CHANGED).await;
    assert!(names(&mut mcp).await.contains(&"play".into()));
}

#[tokio::test]
async fn the_instructions_name_only_what_the_agent_has() {
    let instructions =
        async |command| text(&Mcp::spawn(command).initialize("tests").await["instructions"]);
    let (service, home) = (service().await, Home::new());
    shell(&service, &["link"]).await.exits(0);
    let hosted = instructions(service.command(&[])).await;
    assert!(
        ["`play`", "`agent_skill`", "`capture`", "browser"].iter().all(|it| hosted.contains(it))
            && hosted.len() < 1500,
        "{hosted}"
    );
    let local = instructions(home.zeromind(&["serve", "--local"])).await;
    assert!(
        local.contains("`guides`")
            && !["`play`", "capture", "browser"].iter().any(|it| local.contains(it)),
        "{local}"
    );
    let library = instructions(service.command(&["serve", "--toolsets", "library"])).await;
    assert!(
        library.contains("zeromind_search")
            && !["auth_status", "world_connect", "`bash`"].iter().any(|it| library.contains(it)),
        "{library}"
    );
}
