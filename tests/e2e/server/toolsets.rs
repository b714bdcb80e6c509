//! `--toolsets` and `--read-only`.

use serde_json::json;

use crate::support::{Run, local::text, mcp::Mcp, scripted::Scripted};

async fn names(mcp: &mut Mcp) -> Vec<String> {
    mcp.tools().await.iter().map(|tool| text(&tool["name"])).collect()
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

crate::support::hosted::also_hosted!(a_read_only_server_reads_a_world_and_changes_nothing);
