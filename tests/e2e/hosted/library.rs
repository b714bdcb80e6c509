//! Library calls, whose arguments the service has reshaped.

use super::*;
use crate::support::scripted::reply;

#[tokio::test]
async fn arguments_go_as_given_and_ours_get_the_services_names() {
    for dialect in DIALECTS {
        let mut mcp = service_in(dialect).await.window().await;
        let list = json!({ "q": ["a tree", "an oak"], "from": "owned", "limit": 3 });
        assert_eq!(
            mcp.ok("zeromind_search", list.clone()).await,
            json!({ "tool": "zeromind.search", "arguments": list })
        );
        let inspected = mcp.ok("zeromind_inspect", json!({ "target": "world", "guid": "wld_a", "view": "contents", "kind": "module", "limit": "5", "depth": null })).await;
        assert_eq!(
            inspected["arguments"],
            json!({ "guid": "wld_a", "view": "contents", "limit": 5, "assetType": "module", "scope": "worlds" })
        );
        let tomorrow = mcp.ok("zeromind_search", json!({ "q": "a", "mood": "calm" })).await;
        assert_eq!(
            (&tomorrow["arguments"]["mood"], &tomorrow["unlisted_arguments"]),
            (&json!("calm"), &json!(["mood"]))
        );
    }
}

#[tokio::test]
async fn what_only_rest_takes_goes_there_or_is_refused_by_name() {
    let service = service().await;
    let mut mcp = service.window().await;
    let calls = [
        ("zeromind_search", json!({ "q": "a", "license": "MIT" }), "`license`", "GET /v1/discover"),
        ("zeromind_search", json!({ "scope": "feed" }), "feed", "GET /v1/feed"),
        (
            "zeromind_inspect",
            json!({ "guid": "ast_1", "view": "comments" }),
            "comments",
            "GET /v1/assets/ast_1/comments",
        ),
    ];
    for (tool, arguments, name, route) in calls {
        service.scene().has_library_routes = false;
        mcp.fails(tool, arguments.clone(), "unsupported", &[name]).await;
        service.scene().has_library_routes = true;
        assert_eq!(mcp.ok(tool, arguments).await["from"], route);
    }
    mcp.fails(
        "zeromind_search",
        json!({ "q": "a", "tag": "b", "from": "owned" }),
        "invalid_argument",
        &["`tag`", "`from`"],
    )
    .await;
    let worlds = mcp.ok("zeromind_search", json!({ "scope": "worlds", "license": "MIT" })).await;
    assert_eq!(worlds["unused_arguments"], json!(["license"]));
    assert!(service.scene().hosted.calls.is_empty());
}

#[tokio::test]
async fn every_recorded_call_of_the_typescript_package_is_taken() {
    let service = service().await;
    service.scene().has_library_routes = true;
    let mut mcp = service.attached().await;
    for line in include_str!("../server/calls.jsonl").lines() {
        let recorded: Value = serde_json::from_str(line).unwrap();
        let result =
            raw_result(&mut mcp, recorded["tool"].as_str().unwrap(), recorded["args"].clone())
                .await;
        let is_refused =
            ["invalid_argument", "unsupported"].iter().any(|it| result.to_string().contains(it));
        assert!(
            result["content"].is_array() && (!is_refused || recorded["error"] == true),
            "{line}: {result}"
        );
    }
}

#[tokio::test]
async fn an_install_is_the_services_tool_in_the_attached_engine() {
    let service = service().await;
    let arguments = json!({ "guid": ["ast_1", "ast_2"], "as": "trees" });
    assert_eq!(
        service.attached().await.ok("zeromind_install", arguments.clone()).await["result"],
        json!(["ses_1", arguments])
    );
}

#[tokio::test]
async fn a_report_waits_out_an_outage_and_then_goes_to_the_services_tool() {
    let service = service().await;
    service.on_request(|_| reply(503, Value::Null));
    let mut mcp = service.window().await;
    let report = json!({ "body": "It falls.", "world_guid": "wld_snow" });
    assert_eq!(mcp.ok("zeromind_issue", report.clone()).await["status"], "queued");
    service.on_request(|_| None);
    mcp.ok("world_list", json!({})).await;
    service.until(|scene| !scene.hosted.calls_of("zeromind.issue").is_empty()).await;
    assert_eq!(last_call(&service, "zeromind.issue").arguments, report);
}
