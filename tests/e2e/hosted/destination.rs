//! A call goes to the world and the branch that were named, or it says where else it may be.

use std::time::Duration;

use super::*;
use crate::support::{
    mcp::assert_failure,
    scripted::{Answer, Fate, Scene, returns},
};

fn removal() -> Value {
    json!({ "command": "rm -r /source/old" })
}

#[tokio::test]
async fn after_a_connect_that_failed_no_other_world_stands_in() {
    for connect in [
        json!({ "name": "kart", "timeout_ms": 0 }),
        json!({ "name": "kartt" }),
        json!({ "name": "snowboard", "branch": "night", "timeout_ms": 0 }),
    ] {
        let service = service().await;
        let mut mcp = service.window().await;
        let (failing, behind) =
            (mcp.begin("world_connect", connect.clone()).await, mcp.begin("bash", removal()).await);
        mcp.finish(failing).await.unwrap_err();
        assert_failure(&mcp.finish(behind).await.unwrap_err(), "not_connected", &[]);
        mcp.fails("bash", removal(), "not_connected", &["world_connect"]).await;
        assert_eq!(places_reached(&service), [""; 0], "{connect}");

        let service = super::service().await;
        shell(&service, &["call", "world_connect", &connect.to_string()]).await.exits(1);
        shell(&service, &["bash", "-c", "rm -r /source/old"]).await.exits(1);
        assert_eq!(places_reached(&service), [""; 0], "{connect}");
    }
}

#[tokio::test]
async fn after_a_disconnect_no_other_world_stands_in() {
    let service = service_with_two_worlds(PLAIN).await;
    service.home.write("project/zeromind.toml", "version = 1\nworld = 'wld_kart'\n");
    let mut mcp = service.window_with(&IMPATIENT).await;
    mcp.execute("a()").await;
    mcp.ok("world_disconnect", json!({})).await;
    service.scene().close_tab("ses_2");
    mcp.fails("bash", removal(), "not_connected", &[]).await;
    assert_eq!(places_reached(&service), ["wld_kart@main"]);
}

#[tokio::test]
async fn a_result_names_a_world_that_nobody_named_and_a_side_branch() {
    let service = service().await;
    let mut mcp = service.window().await;
    let guessed = mcp.ok("execute", json!({ "code": "a()" })).await;
    assert_eq!([&guessed["attached_world"], &guessed["branch"]], ["wld_snow", "main"]);
    service.scene().load("ses_2", "wld_kart", "night");
    assert_eq!(mcp.ok("world_connect", json!({ "name": "kart" })).await["branch"], "night");
    let named = mcp.ok("execute", json!({ "code": "a()" })).await;
    assert_eq!([&named["attached_world"], &named["branch"]], ["kart", "night"]);
}

#[tokio::test]
async fn an_upload_whose_tab_reloads_says_where_its_files_may_be() {
    for dialect in DIALECTS {
        let service = service_with_two_worlds(dialect).await;
        (0..600).for_each(|n| _ = service.home.write(&format!("project/art/{n}.txt"), "a"));
        let mut mcp = service.window().await;
        mcp.ok("world_connect", json!({ "name": "kart" })).await;
        service.scene().latency = Duration::from_millis(40);
        service.on_arrival(|scene, request| {
            match scene.calls.len() {
                200 if request.tool() == Some("write_file") => scene.close_tab("ses_2"),
                210 => scene.load("ses_3", "wld_kart", "main"),
                _ => {}
            }
            Fate::Served
        });
        let upload = json!({ "local_path": "art", "vfs_path": "/source" });
        let failure = mcp.fails("upload_file", upload, "upload_incomplete", &["wld_snow"]).await;
        assert_eq!(failure["may_be_in"][0]["guid"], "wld_snow");
        let places = places_reached(&service);
        let in_kart = places.iter().filter(|place| *place == "wld_kart@main").count();
        assert!(failure["may_have_strayed"].as_array().unwrap().len() >= places.len() - in_kart);
        assert!(in_kart < places.len() && failure["uploaded"].as_u64().unwrap() <= in_kart as u64);
    }
}

#[tokio::test]
async fn a_write_whose_tab_changes_under_it_says_where_it_may_be() {
    for (world, branch) in [("wld_kart", "main"), ("wld_snow", "night")] {
        let service = service_with_two_worlds(PLAIN).await;
        let mut mcp = service.attached().await;
        service.on_arrival(move |scene, request| {
            if request.tool() == Some("bash") {
                scene.load("ses_1", world, branch);
            }
            Fate::Served
        });
        let failure = mcp.fails("bash", removal(), "outcome_unknown", &["may have run in"]).await;
        let landed = json!({ "guid": world, "name": null, "branch": branch });
        assert!(failure["may_be_in"].as_array().unwrap().contains(&landed), "{failure}");
    }
}

#[tokio::test]
async fn a_write_that_is_sent_again_is_checked_again() {
    let service = service_with_two_worlds(PLAIN).await;
    let mut mcp = service.attached_with(&IMPATIENT).await;
    service.on_arrival(|scene, request| {
        if request.tool() != Some("bash") || scene.tabs.len() == 1 {
            return Fate::Served;
        }
        scene.close_tab("ses_1");
        Fate::Refused(crate::support::scripted::reply(429, Value::Null).unwrap())
    });
    mcp.fails("bash", removal(), "no_active_session", &[]).await;
    assert_eq!(places_reached(&service), [""; 0]);
}

#[tokio::test]
async fn a_read_goes_beside_its_check_and_another_worlds_answer_is_dropped() {
    let service = service_with_two_worlds(PLAIN).await;
    let mut mcp = service.attached().await;
    service.on_call(|call| returns(place_of(call)));
    service.scene().close_tab("ses_1");
    service.on_arrival(|scene, _| {
        if !scene.calls.is_empty() {
            scene.load("ses_3", "wld_snow", "main");
        }
        Fate::Served
    });
    assert_eq!(mcp.ok("search_tools", json!({})).await["result"], "wld_snow@main");
    assert_eq!(places_reached(&service), ["wld_kart@main", "wld_snow@main"]);
}

#[tokio::test]
async fn a_list_that_lags_behind_world_open_sends_no_write_to_the_old_branch() {
    let service = service().await;
    let mut mcp = service.attached().await;
    let old = json!({ "session_id": "ses_1", "world_guid": "wld_snow", "branch": "main" });
    let (mut lagging, stale) = (0, json!({ "sessions": [old], "pinned": "ses_1" }));
    service.on_tool(move |call| {
        lagging = if call.tool == "world.open" { 3 } else { lagging };
        let is_stale = call.tool == "session.list" && lagging > 0;
        lagging -= usize::from(is_stale);
        is_stale.then(|| json!({ "structuredContent": stale }))
    });
    mcp.ok("world_open", json!({ "world": "snowboard", "branch": "night" })).await;
    service.scene().load("ses_2", "wld_snow", "main");
    assert_eq!(mcp.ok("execute", json!({ "code": "a()" })).await["branch"], "night");
    assert_eq!(places_reached(&service), ["wld_snow@night"]);
}

#[tokio::test]
async fn session_connect_attaches_what_it_answers_while_a_watcher_polls_another_world() {
    let service = service_with_two_worlds(PLAIN).await;
    service.on_call(|call| returns(place_of(call)));
    let mut mcp = service.window().await;
    mcp.ok("world_connect", json!({ "name": "kart" })).await;
    for n in 0..8 {
        let watch =
            json!({ "expr": format!("return x{n}"), "matcher": { "equals": 0 }, "poll_ms": 0 });
        mcp.ok("watch", watch).await;
    }
    service.scene().latency = Duration::from_millis(60);
    for _ in 0..12 {
        mcp.ok("session_connect", json!({ "session": "ses_1" })).await;
        assert_eq!(mcp.execute("a()").await, "wld_snow@main");
    }
    let scene = service.scene();
    let mut polls = scene.calls.iter().filter(|call| call["params"]["code"] != "a()");
    assert!(polls.all(|poll| poll["world"] == "wld_kart"));
}

#[tokio::test]
async fn a_world_that_is_named_in_any_way_is_the_one_acted_on() {
    let service = service_with_two_worlds(PLAIN).await;
    let mut mcp = service.window().await;
    mcp.ok("world_connect", json!({ "name": "kart" })).await;
    for naming in ["name", "world", "world_name", "guid", "world_guid"] {
        let sent = mcp.ok("world_undraft", json!({ naming: "snowboard" })).await;
        assert_eq!(sent["arguments"], json!({ "world": "wld_snow" }), "{naming}");
    }
    mcp.fails("world_undraft", json!({ "title": "snowboard" }), "invalid_argument", &["`title`"])
        .await;
    for elsewhere in [json!({ "world": "snowboard" }), json!({ "branch": "night" })] {
        mcp.fails("set_world_cover", elsewhere, "ambiguous_world", &["Nothing was sent"]).await;
    }
    assert_eq!(places_reached(&service), [""; 0]);
}

#[tokio::test]
async fn null_and_empty_arguments_mean_what_absent_ones_do() {
    let service = service().await;
    let mut mcp = service.attached().await;
    let private = json!({ "name": "a", "visibility": "private", "draft": false });
    for unmeant in [json!(null), json!(""), json!(" ")] {
        let create =
            json!({ "name": "a", "visibility": unmeant, "draft": unmeant, "public": unmeant });
        assert_eq!(mcp.ok("world_create", create).await["arguments"], private, "{unmeant}");
        let undraft = mcp.ok("world_undraft", json!({ "world": unmeant })).await;
        assert_eq!(undraft["arguments"], json!({ "world": "wld_snow" }));
        let run = mcp.ok("execute", json!({ "file": "/a.luau", "code": unmeant })).await;
        assert_eq!(run["result"][1], json!({ "file": "/a.luau" }));
    }
}

#[tokio::test]
async fn no_command_watcher_or_reload_drops_the_branch() {
    let service = service().await;
    service.scene().load("ses_2", "wld_snow", "night");
    service.on_call(|call| match call["method"].as_str() {
        Some("write_file") => Answer::Result(json!({ "bytes": 1 })),
        _ => returns(json!({ "exitCode": 0 })),
    });
    service.home.write("project/a.txt", "a");
    let on_night = ["--world", "snowboard", "--branch", "night"];
    shell(&service, &[&["run", "return 1"], &on_night[..]].concat()).await.exits(0);
    shell(&service, &["call", "world_connect", r#"{"name":"snowboard","branch":"night"}"#])
        .await
        .exits(0);
    let watch = r#"{"expr":"return 1","matcher":{"non_nil":true}}"#;
    for (round, command) in [
        &["bash", "-c", "ls"][..],
        &["run", "return 1", "--world", "snowboard"],
        &["upload", "a.txt", "--world", "wld_snow"],
        &["call", "watch", watch],
    ]
    .into_iter()
    .enumerate()
    {
        let night = service.scene().tabs[1].0.clone();
        service.scene().close_tab(&night);
        service.scene().load(&format!("reloaded_{round}"), "wld_snow", "night");
        shell(&service, command).await.exits(0);
    }
    assert_eq!(places_reached(&service), ["wld_snow@night"; 5]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_folder_that_cannot_be_checked_for_secrets_is_not_named_to_an_engine() {
    for service in [service().await, Scripted::start().await] {
        // Not even root can read a folder whose path is longer than the system allows.
        let [art, outer] = ["art", "outer"].map(|name| service.home.path("project").join(name));
        std::fs::create_dir(&art).unwrap();
        for _ in 0..20 {
            std::fs::create_dir(&outer).unwrap();
            std::fs::rename(&art, outer.join("d".repeat(250))).unwrap();
            std::fs::rename(&outer, &art).unwrap();
        }
        service.home.write("project/art/secret.env", "KEY=1");
        let write = json!({ "path": "/a", "content": "", "local_path": "art" });
        service
            .attached()
            .await
            .fails("write_file", write, "refused", &["cannot be checked"])
            .await;
        assert!(service.scene().calls.is_empty());
    }
}

#[tokio::test]
async fn a_misspelt_argument_chooses_no_world_or_branch() {
    let service = service().await;
    let mut mcp = service.window().await;
    for connect in [json!({ "nmae": "kart" }), json!({ "name": "snowboard", "brnach": "night" })] {
        mcp.fails("world_connect", connect, "invalid_argument", &["Nothing was sent"]).await;
    }
    let night = json!({ "name": "snowboard", "branch": "nihgt", "timeout_ms": 0 });
    mcp.fails("world_connect", night, "no_active_session", &["branches open: {\"main\"}"]).await;
}

#[tokio::test]
async fn of_two_worlds_that_were_only_launched_the_later_is_meant_and_named() {
    let service = service_with_two_worlds(PLAIN).await;
    let mut mcp = service.window().await;
    for name in ["kart", "snowboard"] {
        mcp.ok("world_open_in_browser", json!({ "name": name })).await;
    }
    assert!(mcp.ok("execute", json!({ "code": "a()" })).await["attached_world"].is_string());
    assert_eq!(places_reached(&service), ["wld_snow@main"]);
}

#[tokio::test]
async fn a_disconnect_through_engine_call_detaches() {
    let service = service().await;
    let mut mcp = service.attached().await;
    mcp.ok("engine_call", json!({ "method": "world_disconnect" })).await;
    mcp.fails("bash", removal(), "not_connected", &[]).await;
}

#[tokio::test]
async fn a_tab_that_did_not_load_the_branch_can_be_attached_again_as_it_is() {
    let service = service().await;
    let mut mcp = service.attached().await;
    let stayed = json!({ "switched": true, "session_id": "ses_1", "branch": "main" });
    service.on_tool(move |call| {
        (call.tool == "world.open").then(|| json!({ "structuredContent": stayed }))
    });
    mcp.fails("world_open", json!({ "world": "snowboard", "branch": "night" }), "refused", &[])
        .await;
    mcp.ok("world_connect", json!({ "name": "snowboard", "timeout_ms": 0 })).await;
}

fn swap_worlds(scene: &mut Scene) {
    scene.close_tab("ses_1");
    scene.load("ses_2", "wld_kart", "main");
}

#[tokio::test]
async fn a_read_is_checked_however_quickly_it_follows_others() {
    let service = service().await;
    let mut mcp = service.attached_with(&IMPATIENT).await;
    service.on_call(|call| returns(place_of(call)));
    for _ in 0..30 {
        mcp.ok("search_tools", json!({})).await;
    }
    swap_worlds(&mut service.scene());
    mcp.fails("search_tools", json!({}), "no_active_session", &[]).await;
}

#[tokio::test]
async fn a_write_that_strays_at_the_end_of_a_burst_is_told_of_though_no_engine_call_follows() {
    let service = service().await;
    let mut mcp = service.attached_with(&IMPATIENT).await;
    for _ in 0..12 {
        mcp.execute("a()").await;
    }
    swap_worlds(&mut service.scene());
    // On a slow machine these are no burst, and then the call is checked and not sent.
    let last = mcp.call("execute", json!({ "code": "last()" })).await;
    let released = mcp.ok("world_disconnect", json!({})).await;
    let told = last.err().unwrap_or(released);
    let has_strayed = places_reached(&service).contains(&"wld_kart@main".into());
    assert_eq!(told["may_be_in"][0]["guid"] == "wld_kart", has_strayed, "{told}");
}

#[tokio::test]
async fn a_watcher_whose_script_ran_in_another_world_says_so() {
    let service = service_with_two_worlds(PLAIN).await;
    let mut mcp = service.attached().await;
    service.on_arrival(|scene, request| {
        if request.tool() == Some("execute") {
            swap_worlds(scene);
        }
        Fate::Served
    });
    let watch = json!({ "expr": "return bump()", "matcher": { "equals": 0 }, "timeout_ms": 500 });
    let id = mcp.ok("watch", watch).await["watcher_id"].take();
    assert_eq!(mcp.watcher_end(&id).await["may_be_in"][0]["guid"], "wld_kart");
}
