//! Finding worlds by name, and opening them.

use serde_json::{Value, json};

use crate::support::scripted::{Scripted, reply};

#[tokio::test]
async fn a_name_is_matched_exactly_and_near_ones_are_suggested() {
    let service = Scripted::start().await;
    let worlds = [("wld_1", "Snow"), ("wld_2", "wld_test"), ("wld_3", "twin"), ("wld_4", "twin")];
    service.on_request(move |request| match &*request.line {
        "GET /v1/me/worlds" => reply(
            200,
            json!({ "worlds": worlds.map(|(guid, name)| json!({ "guid": guid, "name": name })) }),
        ),
        "DELETE /v1/worlds/wld_test" => reply(404, Value::Null),
        _ => None,
    });
    let mut mcp = service.window().await;
    mcp.fails(
        "world_delete",
        json!({ "name": "snow" }),
        "world_not_found",
        &[r#"Did you mean "Snow"?"#],
    )
    .await;
    mcp.fails("world_connect", json!({ "name": "zzz" }), "world_not_found", &["world_create"])
        .await;
    let twins = mcp.fails("world_delete", json!({ "name": "twin" }), "ambiguous_name", &[]).await;
    assert_eq!(twins["worlds"][1]["guid"], "wld_4");
    assert!(service.scene().requests.iter().all(|request| request.line.starts_with("GET")));
    for field in ["name", "guid"] {
        assert_eq!(mcp.ok("world_delete", json!({ field: "wld_test" })).await["guid"], "wld_2");
    }
}

#[tokio::test]
async fn with_no_browser_the_address_is_given_and_a_connect_keeps_waiting() {
    let service = Scripted::start().await;
    let mut mcp = service.window_with(&[("BROWSER", "no-such-browser")]).await;
    let url = format!("{}/edit/wld_kart", service.issuer);
    let failure = mcp
        .fails("world_launch", json!({ "name": "kart" }), "browser_failed", &["no-such-browser"])
        .await;
    assert_eq!(failure["url"], url);
    let connect = mcp.begin("world_connect", json!({ "name": "kart", "auto_launch": true })).await;
    mcp.receive(|message| message["method"] == "notifications/progress").await;
    service.scene().open_tab("ses_2", "wld_kart");
    assert_eq!(mcp.finish(connect).await.unwrap()["session_id"], "ses_2");
}

#[cfg(unix)]
#[tokio::test]
async fn the_chosen_browser_gets_the_address_and_its_failure_is_reported() {
    let service = Scripted::start().await;
    let script = service
        .home
        .write("browser.sh", "echo noise; printf %s \"$2\" > \"$HOME/opened\"; exit $1");
    let browser = |status: u8| format!("/bin/sh {} {status} %s", script.display());
    let mut mcp = service.window_with(&[("BROWSER", &browser(0))]).await;
    let launched = mcp.ok("world_launch", json!({ "guid": "wld_$(id);&" })).await;
    assert_eq!(launched["url"], service.home.read("opened"));
    let mut mcp = service.window_with(&[("BROWSER", &browser(3))]).await;
    mcp.fails("world_launch", json!({ "name": "kart" }), "browser_failed", &["exit status: 3"])
        .await;
}
