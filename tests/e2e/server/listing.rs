//! Rules that hold across all tools.

use serde_json::{Value, json};

use crate::support::{Home, mcp::Mcp, scripted::Scripted};

async fn listing(home: &Home) -> Vec<Value> {
    Mcp::start(home.zeromind(&[])).await.tools().await
}

#[tokio::test]
async fn the_listing_is_pinned() {
    let tools = listing(&Home::new()).await;
    insta::assert_snapshot!(tools.iter().map(|tool| format!("{tool}\n")).collect::<String>());
}

#[tokio::test]
async fn names_and_size_fit_every_harness() {
    let tools = listing(&Home::new()).await;
    assert!(tools.len() <= 40);
    let mut bytes = 0;
    for tool in &tools {
        let name = tool["name"].as_str().unwrap();
        assert!(
            name.len() <= 40 && name.bytes().all(|it| it.is_ascii_lowercase() || it == b'_'),
            "{name}"
        );
        assert_eq!(tools.iter().filter(|other| other["name"] == name).count(), 1);
        assert!(tool["description"].as_str().unwrap().ends_with('.'), "{name}");
        bytes += json!([name, tool["description"], tool["inputSchema"]]).to_string().len();
    }
    assert!(bytes < 16_000, "{bytes}");
}

pub fn assert_portable(schema: &Value) {
    let keywords = schema.as_object().expect("no boolean schema");
    let portable = "type description properties required items enum minimum maximum maxLength";
    assert!(keywords.keys().all(|key| portable.split(' ').any(|it| it == key)), "{schema}");
    assert!(keywords.get("type").is_none_or(Value::is_string), "{schema}");
    assert!(schema["enum"].as_array().into_iter().flatten().all(Value::is_string), "{schema}");
    assert_eq!(schema["type"] == "array", keywords.contains_key("items"), "{schema}");
    let properties = schema["properties"].as_object().into_iter().flat_map(|it| it.values());
    properties.chain(keywords.get("items")).for_each(assert_portable);
}

#[tokio::test]
async fn schemas_keep_to_the_portable_subset() {
    for tool in listing(&Home::new()).await {
        assert!(
            tool["inputSchema"]["type"] == "object"
                && tool["inputSchema"]["properties"].is_object()
        );
        assert!(tool.get("outputSchema").is_none());
        assert_portable(&tool["inputSchema"]);
    }
}

#[tokio::test]
async fn read_only_tools_send_only_reads_and_the_others_say_what_they_risk() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let arguments = json!({ "target": "world", "guid": "wld_snow", "path": "/source/a" });
    for tool in mcp.tools().await {
        if tool["annotations"]["readOnlyHint"].as_bool().unwrap() {
            mcp.ok(tool["name"].as_str().unwrap(), arguments.clone()).await;
            mcp.ok("world_connect", arguments.clone()).await;
        } else {
            assert!(tool["annotations"]["destructiveHint"].is_boolean(), "{tool}");
        }
    }
    let scene = service.scene();
    assert!(scene.requests.iter().all(|request| request.line.starts_with("GET ")));
    let methods: Vec<_> = scene.calls.iter().map(|call| &call["method"]).collect();
    assert_eq!(methods, ["guides", "search_tools", "capture", "read_file", "instance_health"]);
}

#[tokio::test]
async fn a_call_works_under_every_spelling() {
    let home = Home::new();
    let mut command = home.zeromind(&[]);
    command.env("ZEROMIND_TOOL_NAMES", "dotted");
    let mut mcp = Mcp::start(command).await;
    let names: Vec<_> = mcp.tools().await.iter().map(|tool| tool["name"].clone()).collect();
    assert!(names.contains(&json!("world.create")) && names.contains(&json!("zeromind.search")));
    let is_respelled = |name: &str| name.starts_with("zeromind_") || name == "world_create";
    assert!(!names.iter().any(|name| is_respelled(name.as_str().unwrap())), "{names:?}");
    assert_eq!(mcp.ok("zeromind.help", json!({})).await, mcp.ok("zeromind_help", json!({})).await);
    mcp.fails(
        "track",
        json!({ "expr": "return 1", "matcher": { "gte": 1 } }),
        "not_connected",
        &[],
    )
    .await;
    assert_eq!(
        mcp.ok("untrack", json!({ "id": "wat_0" })).await,
        json!({ "ok": true, "cancelled": false })
    );
    let unknown = mcp.request("tools/call", json!({ "name": "world_lst" })).await;
    assert_eq!(unknown["error"]["code"], -32602);
    assert!(unknown["error"]["message"].as_str().unwrap().contains("world_list"));
}
