//! Windows and shell commands, and the engines that they hold.

use std::time::Duration;

use super::*;
use crate::support::scripted::{Answer, returns};

async fn until_free(service: &Scripted) {
    service.until(|scene| scene.hosted.pins.is_empty()).await;
}

#[tokio::test]
async fn no_window_waits_for_another_and_nothing_polls_while_idle() {
    let service = service().await;
    service.scene().open_tab("ses_2", "wld_kart");
    let (mut snow, mut kart) = (service.attached().await, service.window().await);
    kart.ok("world_connect", json!({ "name": "kart" })).await;
    service.on_call(
        |call| if call["target_session"] == "ses_1" { Answer::Silence } else { returns(2) },
    );
    snow.begin("execute", json!({ "code": "a()" })).await;
    service.until(|scene| scene.calls.len() == 1).await;
    assert_eq!(kart.execute("b()").await, 2);
    assert_eq!(service.scene().hosted.pins.len(), 2);
    let requests = service.count(POST);
    tokio::time::sleep(Duration::from_secs(6)).await;
    assert_eq!(service.count(POST), requests);
}

#[tokio::test]
async fn a_window_frees_its_engine_on_disconnect_and_at_exit_and_a_killed_one_locks_nobody_out() {
    for dialect in DIALECTS {
        let service = service_in(dialect).await;
        let mut mcp = service.attached().await;
        assert_eq!(
            mcp.ok("world_disconnect", json!({})).await,
            json!({ "disconnected": true, "ok": true })
        );
        assert!(service.scene().hosted.pins.is_empty());
        mcp.ok("world_connect", json!({ "name": "snowboard" })).await;
        assert!(mcp.close_input().await.success());
        assert!(service.scene().hosted.pins.is_empty());

        service.attached().await.wire.process.kill().await.unwrap();
        assert_eq!(service.scene().hosted.pins.len(), 1);
        assert_eq!(service.attached().await.execute("a()").await[0], "ses_1");
    }
}

#[tokio::test]
async fn only_the_agents_own_connect_may_take_a_live_windows_engine() {
    let service = service().await;
    let (mut first, mut second) = (service.attached().await, service.window().await);
    second
        .fails(
            "world_connect",
            json!({ "name": "snowboard" }),
            "engine_claimed",
            &["world_launch", "holds that engine"],
        )
        .await;
    service.scene().open_tab("ses_2", "wld_snow");
    second.ok("world_connect", json!({ "name": "snowboard" })).await;
    assert_eq!(
        [&first.execute("a()").await[0], &second.execute("a()").await[0]],
        ["ses_1", "ses_2"]
    );

    let service = service_in(CONTRARY).await;
    let mut first = service.attached_with(&[("ZEROMIND_TOOL_TIMEOUT_MS", "3000")]).await;
    let mut second = service.attached().await;
    first.fails("search_tools", json!({}), "engine_claimed", &[]).await;
    assert_eq!(second.execute("a()").await[0], "ses_1");
}

#[tokio::test]
async fn a_write_does_not_end_up_in_another_world_when_its_tab_has_closed() {
    let service = service().await;
    let mut mcp = service.attached_with(&[("ZEROMIND_TOOL_TIMEOUT_MS", "3000")]).await;
    service.scene().close_tab("ses_1");
    service.scene().open_tab("ses_2", "wld_kart");
    tokio::time::sleep(Duration::from_millis(50)).await;
    mcp.fails("execute", json!({ "code": "a()" }), "no_active_session", &["/edit/wld_snow"]).await;
    assert!(service.scene().calls.is_empty());
}

#[tokio::test]
async fn a_claim_that_lapsed_is_made_again() {
    let service = service().await;
    let mut mcp = service.attached().await;
    service.scene().open_tab("ses_2", "wld_kart");
    service.scene().hosted.pins.clear();
    assert_eq!(mcp.execute("a()").await[0], "ses_1");
    assert_eq!(service.scene().calls.len(), 1);
}

#[tokio::test]
async fn a_watcher_stays_with_its_world_and_the_engine_is_freed_when_it_ends() {
    let service = service().await;
    service.on_call(|call| returns(call["target_session"].clone()));
    service.scene().open_tab("ses_2", "wld_kart");
    let mut mcp = service.attached().await;
    let watch = json!({ "expr": "return x", "matcher": { "equals": "ses_3" }, "poll_ms": 0 });
    let watcher = mcp.ok("watch", watch).await;
    mcp.ok("world_connect", json!({ "name": "kart" })).await;
    for _ in 0..8 {
        assert_eq!(mcp.execute("a()").await, "ses_2");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    mcp.ok("world_disconnect", json!({})).await;
    service.scene().close_tab("ses_1");
    service.scene().open_tab("ses_3", "wld_snow");
    assert_eq!(mcp.watcher_end(&watcher["watcher_id"]).await["value"], "ses_3");
    let is_misrouted =
        |call: &Value| call["params"]["code"] == "return x" && call["target_session"] == "ses_2";
    assert!(!service.scene().calls.iter().any(is_misrouted));
    until_free(&service).await;
}

#[tokio::test]
async fn shell_commands_keep_one_conversation_and_give_way_to_a_window() {
    let service = service().await;
    service.on_call(|_| returns(json!({ "exitCode": 0 })));
    let thread = async |args: &[&str]| {
        shell(&service, args).await.exits(0);
        last_call(&service, "execute").thread
    };
    let first = thread(&["bash", "-c", "cd a", "--world", "snowboard"]).await;
    assert_eq!(thread(&["bash", "-c", "pwd"]).await, first);
    assert!(service.scene().hosted.calls_of("world.disconnect").is_empty());
    let other = thread(&["--context", "b", "bash", "-c", "pwd"]).await;
    assert!(other != first && other == thread(&["bash", "--context", "b", "-c", "pwd"]).await);
    service.attached().await.execute("a()").await;
}

#[tokio::test]
async fn a_shell_command_joins_the_window_that_holds_its_world_under_a_name_of_its_own() {
    for dialect in DIALECTS {
        let service = service_in(dialect).await;
        service.scene().open_tab("ses_2", "wld_kart");
        let mut mcp = service.attached().await;
        let window = last_call(&service, "world.connect").thread;
        shell(&service, &["run", "return 1"]).await.exits(0);
        let joined = last_call(&service, "execute");
        assert!(joined.thread == window && text(&joined.arguments["as"]).len() <= 32, "{joined:?}");
        shell(&service, &["call", "zeromind_install", r#"{"world":"wld_a"}"#]).await.exits(0);
        assert_eq!(last_call(&service, "zeromind.install").arguments, json!({ "world": "wld_a" }));
        assert_eq!(
            shell(&service, &["run", "return 1", "--world", "kart"]).await.exits(0).json()["result"]
                [0],
            "ses_2"
        );
        assert_ne!(last_call(&service, "execute").thread, window);
        shell(&service, &["call", "world_disconnect"]).await.exits(0);
        assert_eq!(service.scene().hosted.pins[&window], "ses_1");
        assert_eq!(mcp.execute("a()").await[0], "ses_1");
    }
}

#[tokio::test]
async fn commands_that_run_together_in_different_worlds_each_reach_their_own() {
    let service = service().await;
    service.scene().open_tab("ses_2", "wld_kart");
    let run = async |n: usize| {
        let (world, tab) = [("wld_snow", "ses_1"), ("wld_kart", "ses_2")][n % 2];
        assert_eq!(
            shell(&service, &["run", "return 1", "--world", world]).await.exits(0).json()["result"]
                [0],
            tab
        );
    };
    futures_util::future::join_all((0..8).map(run)).await;
    assert_eq!(service.scene().calls.len(), 8);
}

#[tokio::test]
async fn shell_commands_stay_on_the_branch_that_was_connected() {
    let service = service().await;
    service.scene().open_tab("ses_2", "wld_snow");
    service.scene().hosted.tab_fields.insert("ses_2".into(), json!({ "branch": "night" }));
    let mut window = service.window().await;
    window.ok("world_connect", json!({ "name": "snowboard", "branch": "main" })).await;
    shell(&service, &["call", "world_connect", r#"{"name":"snowboard","branch":"night"}"#])
        .await
        .exits(0);
    assert_eq!(shell(&service, &["run", "return 1"]).await.exits(0).json()["result"][0], "ses_2");
    service.scene().close_tab("ses_2");
    assert_eq!(
        shell(&service, &["run", "return 2"]).await.exits(1).json()["error"],
        "no_active_session"
    );
}

#[tokio::test]
async fn world_open_moves_the_projects_engine_and_not_that_of_a_single_command() {
    let service = service().await;
    service.scene().open_tab("ses_2", "wld_kart");
    let open = ["call", "world_open", r#"{"world":"wld_sea"}"#];
    shell(&service, &["call", "world_connect", r#"{"name":"snowboard"}"#]).await.exits(0);
    shell(&service, &["run", "return 1", "--world", "kart"]).await.exits(0);
    assert_eq!(shell(&service, &open).await.exits(0).json()["session_id"], "ses_1");
    service.scene().close_tab("ses_1");
    assert_eq!(shell(&service, &open).await.exits(1).json()["error"], "ambiguous_world");
    assert_eq!(service.scene().tabs[0].1, "wld_kart");
}
