//! `--toolsets`, `--read-only`, and the tools that the service itself offers.

use serde_json::{Value, json};

use crate::support::{
    Run,
    local::text,
    mcp::Mcp,
    scripted::{Answer, Scripted, reply},
};

const CHANGED: &str = "notifications/tools/list_changed";
const PLATFORM: [(&str, &str); 2] =
    [("ZEROMIND_TOOLSETS", "default,platform"), ("ZEROMIND_DISCOVERY_INTERVAL_MS", "50")];

async fn names(mcp: &mut Mcp) -> Vec<String> {
    mcp.tools().await.iter().map(|tool| text(&tool["name"])).collect()
}

async fn next_change(mcp: &mut Mcp) -> Vec<Value> {
    mcp.receive(|message| message["method"] == CHANGED).await;
    mcp.tools().await
}

async fn let_polls_pass(service: &Scripted) {
    let requests = service.scene().requests.len();
    service.until(|scene| scene.requests.len() > requests + 6).await;
}

#[tokio::test]
async fn the_five_toolsets_make_up_the_default_and_one_that_is_off_cannot_be_called() {
    let service = Scripted::start().await;
    let mut parts = Vec::new();
    for toolset in ["identity", "library", "worlds", "engine", "watch"] {
        parts
            .extend(names(&mut service.window_with(&[("ZEROMIND_TOOLSETS", toolset)]).await).await);
    }
    let mut whole = names(&mut service.window().await).await;
    parts.sort();
    whole.sort();
    assert_eq!(parts, whole);

    let mut command = service.command(&["serve", "--toolsets", "watch"]);
    command.env("ZEROMIND_TOOLSETS", "worlds");
    let mut mcp = Mcp::start(command).await;
    assert_eq!(names(&mut mcp).await, ["watch", "unwatch", "wait"]);
    mcp.fails("world_list", json!({}), "tool_disabled", &["worlds"]).await;

    let refused = service.command(&["serve", "--toolsets", "wrlds"]).run();
    assert!(refused.status.code() == Some(2) && refused.stderr.contains("worlds"));
}

#[tokio::test]
async fn a_read_only_server_reads_a_world_and_changes_nothing() {
    let service = Scripted::start().await;
    let mut mcp = Mcp::start(service.command(&["serve", "--read-only"])).await;
    assert!(mcp.tools().await.iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    mcp.ok("world_connect", json!({ "name": "snowboard" })).await;
    mcp.ok("read_file", json!({ "path": "/a" })).await;
    for tool in ["execute", "world.delete", "track", "capture"] {
        mcp.fails(
            tool,
            json!({ "code": "a()", "name": "kart", "save_path": "/a" }),
            "read_only",
            &[],
        )
        .await;
    }
    assert_eq!(service.scene().calls.len(), 1);
}

#[tokio::test]
async fn a_tool_that_the_service_adds_appears_and_can_be_called_with_no_restart() {
    let service = Scripted::start().await;
    let mut mcp = service.window_with(&PLATFORM).await;
    assert!(next_change(&mut mcp).await.iter().any(|tool| tool["name"] == "session_list"));

    let schema = json!({ "type": "object", "properties": { "n": { "type": ["number", "null"] }, "any": true } });
    let tool = |name: &str, text: &str| json!({ "name": name, "description": text, "inputSchema": schema });
    let long = "x".repeat(80);
    service.scene().hosted.extra_tools =
        vec![tool("sky.paint", "Paints."), tool("world_list", "Theirs."), tool(&long, "")];
    let tools = next_change(&mut mcp).await;
    let listed = |name: &str| tools.iter().filter(|tool| tool["name"] == name).collect::<Vec<_>>();
    assert_eq!(
        listed("sky_paint")[0]["inputSchema"]["properties"],
        json!({ "n": schema["properties"]["n"], "any": {} })
    );
    assert!(matches!(listed("world_list")[..], [ours] if ours["description"] != "Theirs."));
    assert!(listed(&long).is_empty());

    service.on_call(|call| Answer::Result(json!([call["method"], call["params"]])));
    assert_eq!(mcp.ok("sky_paint", json!({ "n": 1 })).await, json!(["sky.paint", { "n": 1 }]));
    service.on_call(|_| Answer::Error("no_sky", "It is night."));
    mcp.fails("sky.paint", json!({}), "platform_error", &["It is night."]).await;

    service.scene().hosted.extra_tools[0]["description"] = json!("Paints anew.");
    assert!(next_change(&mut mcp).await.iter().any(|tool| tool["description"] == "Paints anew."));
    let_polls_pass(&service).await;
    mcp.tools().await;
    assert!(mcp.unread.iter().all(|message| message["method"] != CHANGED));
}

#[tokio::test]
async fn a_failed_poll_keeps_the_tools_and_the_default_never_polls() {
    let service = Scripted::start().await;
    service.window().await.ok("world_list", json!({})).await;
    assert_eq!(service.count("POST /mcp"), 0);
    let mut mcp = service.window_with(&PLATFORM).await;
    let tools = next_change(&mut mcp).await;
    service.on_request(|_| reply(500, Value::Null));
    let_polls_pass(&service).await;
    assert_eq!(mcp.tools().await, tools);
    service.on_request(|_| None);
    service.scene().hosted.lists_sessions = false;
    assert_eq!(next_change(&mut mcp).await.len(), tools.len() - 1);
}

#[tokio::test]
async fn a_stateless_client_hears_of_changes_through_its_subscription() {
    let service = Scripted::start().await;
    let mut command = service.command(&[]);
    command.envs(PLATFORM);
    let mut mcp = Mcp::spawn(command);
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    mcp.send(
        "subscriptions/listen",
        json!({ "notifications": { "toolsListChanged": true }, "_meta": meta }),
    )
    .await;
    mcp.receive(|message| message["method"] == CHANGED).await;
    assert!(
        mcp.request("tools/list", json!({ "_meta": meta }))
            .await
            .to_string()
            .contains("session_list")
    );
}
