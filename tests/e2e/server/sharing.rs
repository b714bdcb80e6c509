//! Several windows on one install.

use serde_json::json;

use crate::support::{
    mcp::{Mcp, assert_failure},
    scripted::{Answer, IDENTITY, Scripted, returns},
};

const TABS: [&str; 2] = ["ses_1", "ses_2"];

/// Attached to snowboard and kart in turn. The first holds the socket.
async fn windows<const N: usize>() -> (Scripted, [Mcp; N]) {
    let service = Scripted::start().await;
    service.scene().open_tab("ses_2", "wld_kart");
    let mut windows = Vec::new();
    for world in ["snowboard", "kart"].iter().cycle().take(N) {
        let mut mcp = service.window().await;
        mcp.ok("world_connect", json!({ "name": world })).await;
        windows.push(mcp);
    }
    (service, windows.try_into().ok().unwrap())
}

#[tokio::test]
async fn each_window_gets_its_own_answers_from_its_own_world() {
    let (service, mut windows) = windows::<4>().await;
    let script = |window, n| json!({ "code": format!("a({window}, {n})") });
    let mut calls = Vec::new();
    for (n, window) in (0..10).flat_map(|n| (0..4).map(move |window| (n, window))) {
        calls.push((window, n, windows[window].begin("execute", script(window, n)).await));
    }
    for (window, n, call) in calls {
        let answer = windows[window].finish(call).await.unwrap();
        assert_eq!(answer["result"], json!([TABS[window % 2], script(window, n)]));
    }
    assert_eq!(service.scene().calls.len(), 40);
    windows[0].ok("world_disconnect", json!({})).await;
    assert_eq!(windows[2].execute("b()").await[0], "ses_1");
}

#[tokio::test]
async fn a_slow_call_does_not_hold_up_another_world() {
    let (service, [mut here, mut there]) = windows().await;
    service.on_call(
        |call| if call["target_session"] == "ses_1" { Answer::Silence } else { returns(2) },
    );
    let slow = here.begin("execute", json!({ "code": "a()" })).await;
    service.until(|scene| scene.calls.len() == 1).await;
    assert_eq!(there.execute("b()").await, 2);
    let call = service.scene().calls[0].clone();
    service.scene().answer(&call, returns(1));
    assert_eq!(here.finish(slow).await.unwrap()["result"], 1);
}

#[tokio::test]
async fn windows_that_connect_together_dial_once() {
    let service = Scripted::start().await;
    let mut windows = futures_util::future::join_all((0..8).map(|_| service.attached())).await;
    for mcp in &mut windows {
        assert_eq!(mcp.execute("a()").await[0], "ses_1");
    }
    assert_eq!(service.count("GET /v1/bridge"), 1);
}

#[tokio::test]
async fn a_later_window_learns_of_tabs_that_were_announced_before_it_and_after() {
    let service = Scripted::start().await;
    let _holder = service.attached().await;
    service.scene().replays_tabs = false;
    let mut later = service.attached().await;
    service.scene().close_tab("ses_1");
    service.scene().open_tab("ses_2", "wld_snow");
    assert_eq!(later.execute("a()").await[0], "ses_2");
}

#[tokio::test]
async fn another_window_takes_over_from_one_that_exits_or_is_killed() {
    for killed in [false, true] {
        let (service, [mut holder, mut kart, mut snow]) = windows().await;
        assert_eq!(service.holder()["pid"], holder.wire.process.id().unwrap());
        service.scene().replays_tabs = false;
        service.on_call(|_| Answer::Silence);
        let write = kart.begin("execute", json!({ "code": "a()" })).await;
        let read = snow.begin("guides", json!({})).await;
        service.until(|scene| scene.calls.len() == 2).await;
        service.on_call(|call| returns(call["target_session"].clone()));
        if killed {
            holder.wire.process.kill().await.unwrap();
        } else {
            assert!(holder.close_input().await.success());
        }
        assert_failure(
            &kart.finish(write).await.unwrap_err(),
            "outcome_unknown",
            &["may have run"],
        );
        assert_eq!(snow.finish(read).await.unwrap()["result"], "ses_1");
        assert_eq!(kart.execute("b()").await, "ses_2");
        service.until(|scene| scene.open_sockets() == 1).await;
        assert_eq!((service.count("GET /v1/bridge"), service.scene().calls.len()), (2, 4));
    }
}

#[tokio::test]
async fn a_window_that_is_killed_costs_the_others_nothing() {
    let (service, [mut holder, mut doomed, mut other]) = windows().await;
    service.on_call(|_| Answer::Silence);
    doomed.begin("execute", json!({ "code": "a()" })).await;
    service.until(|scene| scene.calls.len() == 1).await;
    doomed.wire.process.kill().await.unwrap();
    let orphan = service.scene().calls[0].clone();
    service.scene().answer(&orphan, returns("orphan"));
    service.on_call(|_| returns("mine"));
    assert_eq!([holder.execute("b()").await, other.execute("c()").await], ["mine", "mine"]);
    assert_eq!(service.count("GET /v1/bridge"), 1);
}

#[tokio::test]
async fn a_relink_moves_every_window_to_the_new_identity() {
    let (service, [mut holder, mut other]) = windows().await;
    service.home.write("config/install.json", IDENTITY.replace("_1", "_new"));
    service.scene().requests.clear();
    assert_eq!(other.execute("a()").await[0], "ses_2");
    assert_eq!(holder.execute("b()").await[0], "ses_1");
    service.until(|scene| scene.open_sockets() == 1).await;
    let dials = service.scene().requests.clone();
    assert!(!dials.is_empty());
    assert!(dials.iter().all(|dial| dial.headers["authorization"] == "Bearer sec_new"));
}

#[cfg(unix)]
mod unix {
    use std::{os::unix::fs::PermissionsExt, path::PathBuf};

    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt},
        net::UnixStream,
    };

    use super::*;
    use crate::support::{HANG_TIMEOUT, local::text};

    fn socket_file(service: &Scripted) -> PathBuf {
        text(&service.holder()["address"]).into()
    }

    #[tokio::test]
    async fn a_frozen_holder_is_replaced_and_falls_in_line_when_it_thaws() {
        let (service, [mut frozen, mut other]) = windows().await;
        frozen.signal("STOP");
        let write = other.begin("execute", json!({ "code": "a()" })).await;
        assert_eq!(other.ok("guides", json!({})).await["result"][0], "ses_2");
        assert_eq!(service.holder()["pid"], other.wire.process.id().unwrap());
        assert_failure(&other.finish(write).await.unwrap_err(), "outcome_unknown", &[]);

        frozen.signal("CONT");
        assert_eq!(frozen.execute("b()").await[0], "ses_1");
        assert_eq!(other.execute("c()").await[0], "ses_2");
        service.until(|scene| scene.open_sockets() == 1).await;
        // The agent has been told to check, so the old write must not turn up after its check.
        assert!(service.scene().calls.iter().all(|call| call["params"]["code"] != "a()"));
    }

    #[tokio::test]
    async fn a_frozen_window_does_not_stall_the_holder() {
        let (service, [mut holder, mut frozen]) = windows().await;
        service.on_call(|_| Answer::Silence);
        frozen.begin("execute", json!({ "code": "a()" })).await;
        service.until(|scene| scene.calls.len() == 1).await;
        frozen.signal("STOP");
        let call = service.scene().calls[0].clone();
        service.scene().answer(&call, returns("a".repeat(2 << 20)));
        service.on_call(|_| returns(1));
        assert_eq!(holder.execute("b()").await, 1);
    }

    #[tokio::test]
    async fn nothing_outlives_the_last_window() {
        let (service, [mut first, mut second, mut last]) = windows().await;
        let mut files = vec![socket_file(&service)];
        first.wire.process.kill().await.unwrap();
        second.ok("guides", json!({})).await;
        files.push(socket_file(&service));
        assert!(second.close_input().await.success());
        last.ok("guides", json!({})).await;
        files.push(socket_file(&service));
        assert!(files[2].exists());
        assert_eq!(service.holder()["pid"], last.wire.process.id().unwrap());
        last.signal("TERM");
        last.wire.process.wait().await.unwrap();
        service.until(|scene| scene.open_sockets() == 0).await;
        assert!(files.iter().all(|file| !file.exists()), "{files:?}");
    }

    #[tokio::test]
    async fn the_channel_is_private_and_tells_a_stranger_nothing() {
        let (service, [mut holder]) = windows().await;
        let socket = socket_file(&service);
        let is_private =
            |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o077 == 0;
        assert!(is_private(&service.holder_file()));
        assert!(is_private(&socket) || is_private(socket.parent().unwrap()));
        assert!(!service.holder().to_string().contains("sec_1"));

        let mut stranger = UnixStream::connect(socket).await.unwrap();
        stranger.write_all("not the token\n".repeat(20).as_bytes()).await.unwrap();
        let mut heard = Vec::new();
        let reading = tokio::time::timeout(HANG_TIMEOUT, stranger.read_to_end(&mut heard));
        reading.await.expect("the holder hangs up").ok();
        assert_eq!(String::from_utf8_lossy(&heard), "");
        assert_eq!(holder.execute("a()").await[0], "ses_1");
    }

    #[tokio::test]
    async fn a_config_folder_too_deep_for_a_socket_still_shares() {
        let service = Scripted::start().await;
        let identity = service.home.write(&format!("{}/install.json", "deep".repeat(40)), IDENTITY);
        let variables = [("ZEROMIND_CONFIG_DIR", identity.parent().unwrap().to_str().unwrap())];
        let mut first = service.attached_with(&variables).await;
        let mut second = service.attached_with(&variables).await;
        assert_eq!(first.execute("a()").await, second.execute("a()").await);
        assert_eq!(service.count("GET /v1/bridge"), 1);
        // The first is the holder, and has a socket outside the home to remove.
        second.close_input().await;
        first.close_input().await;
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_window_follows_only_a_leader_whose_messages_it_understands() {
    let (service, [leader]) = windows().await;
    let connect = json!({ "name": "kart", "timeout_ms": 1000 });
    let mut note = service.holder();
    assert_eq!(note["version"], 1);
    // The leader gives way within two seconds of a change to its note, unless it is suspended.
    leader.signal("STOP");
    note["version"] = json!(2);
    std::fs::write(service.holder_file(), note.to_string()).unwrap();
    let mut newer = service.window().await;
    newer.fails("world_connect", connect, "connection_lost", &["another version"]).await;
}
