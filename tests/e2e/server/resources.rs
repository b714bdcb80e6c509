//! The resources, and the ambient prompt.

use serde_json::{Value, json};

use crate::{
    hooks::{context, event},
    support::{mcp::Mcp, scripted::Scripted},
};

async fn read(mcp: &mut Mcp, uri: &str) -> String {
    let reply = mcp.request("resources/read", json!({ "uri": uri })).await;
    reply["result"]["contents"][0]["text"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn every_resource_can_be_read_and_none_holds_the_secret() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let listed = mcp.request("resources/list", json!({})).await["result"]["resources"].take();
    assert_eq!(listed.as_array().unwrap().len(), 7);
    for uri in listed.as_array().unwrap().iter().map(|it| it["uri"].as_str().unwrap()) {
        let text = read(&mut mcp, uri).await;
        assert!(!text.contains("sec_1"), "{text}");
        if let Some(topic) = uri.strip_prefix("zeromind://help/") {
            assert_eq!(mcp.ok("zeromind_help", json!({ "topic": topic })).await["text"], text);
        }
    }
    let state: Value = serde_json::from_str(&read(&mut mcp, "zeromind://session").await).unwrap();
    assert_eq!([&state["world"]["guid"], &state["credential_source"]], ["wld_snow", "stored"]);
    let missing = mcp.request("resources/read", json!({ "uri": "zeromind://help/none" })).await;
    assert_eq!(missing["error"]["code"], -32002);
}

#[tokio::test]
async fn the_resource_the_prompt_and_the_hook_say_the_same() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let ambient = read(&mut mcp, "zeromind://ambient").await;
    assert!(ambient.contains("wld_snow"), "{ambient}");
    let prompt = mcp.request("prompts/get", json!({ "name": "ambient" })).await;
    assert_eq!(prompt["result"]["messages"][0]["content"]["text"], ambient);
    let start = service.command(&["hook", "session-start"]);
    assert!(context(start, &event("SessionStart", "s")).starts_with(&ambient));
}
