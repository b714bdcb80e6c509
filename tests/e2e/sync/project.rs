//! `zeromind.toml` chooses the world, and whether it is local.

use serde_json::json;

use super::{Rig, files, on_every_service};
use crate::hooks::{context, event};
use crate::support::{Run, mcp::Mcp};

on_every_service!(
    commands_hooks_and_the_server_take_the_world_from_the_nearest_file,
    a_tool_that_tests_or_publishes_says_what_is_not_synced,
);

async fn a_tool_that_tests_or_publishes_says_what_is_not_synced(rig: Rig) {
    rig.start_with(&[
        ("m/init.luau", "return 1"),
        ("m/init.test.luau", "return { passes = function() end }"),
    ])
    .await;
    let mut mcp = Mcp::start(rig.zeromind(&[])).await;
    let calls = [
        ("bash", json!({ "command": "zm add . && zm commit -m x; zm  push" })),
        ("execute", json!({ "code": "return 'zm push'" })),
        ("execute", json!({ "code": "return require('/source/m')" })),
        ("engine_call", json!({ "method": "bash", "params": { "command": "ls\nzm add ." } })),
        ("luau_test", json!({})),
    ];
    rig.save("m/init.luau", "return 2");
    for is_stale in [true, false] {
        for (tool, arguments) in
            calls.iter().filter(|(tool, _)| *tool != "luau_test" || rig.is_local())
        {
            let id = mcp.begin(tool, arguments.clone()).await;
            let said = mcp.response(id).await.to_string();
            assert_eq!(
                said.contains("unsynced") && said.contains("m/init.luau"),
                is_stale,
                "{said}"
            );
        }
        mcp.ok("world_sync", json!({})).await;
    }
}

async fn commands_hooks_and_the_server_take_the_world_from_the_nearest_file(mut rig: Rig) {
    rig.save("src/a", "1");
    rig.first_sync(&[]).await.exits(0);
    let below = |args: &[&str]| {
        let mut command = rig.zeromind(args);
        command.current_dir(rig.home.path("project/src"));
        command
    };
    assert_eq!(below(&["bash", "-c", "cat src/a"]).run_beside().await.exits(0).stdout, "1");
    let address = below(&["open", "--dry-run"]).run_beside().await;
    assert!(
        address.text().contains(if rig.config_dir() == "data" {
            "no 3D view"
        } else {
            "/edit/wld_snow"
        }),
        "{address:?}"
    );
    let briefing = context(below(&["hook", "session-start"]), &event("SessionStart", "s"));
    assert!(briefing.contains("\"snowboard\"") && briefing.contains("world_sync"), "{briefing}");
    rig.save("src/a", "2");
    below(&["sync"]).run_beside().await.exits(0);
    below(&["call", "world_disconnect"]).run_beside().await.exits(0);

    let mut mcp = Mcp::start(below(&[])).await;
    assert_eq!(mcp.execute("return vfs.read('src/a')").await, "2");
    rig.save("src/a", "3");
    assert_eq!(mcp.ok("world_sync", json!({})).await["to_world"], json!(["src/a"]));
    mcp.ok("world_disconnect", json!({})).await;
    assert!(mcp.ok("world_connect", json!({})).await["guid"].is_string());
    rig.assert_both_have(&files(&[("src/a", "3")])).await;
}

#[tokio::test]
async fn each_game_of_a_repository_has_its_own_world() {
    let rig = Rig::local().await;
    rig.save(".git/HEAD", "");
    for game in ["kart", "maze"] {
        rig.zeromind(&["call", "--local", "world_create", &json!({ "name": game }).to_string()])
            .run()
            .exits(0);
        rig.save(&format!("{game}/name"), game);
        rig.sync(&[game, "--world", game, "--local"]).await.exits(0);
    }
    for game in ["kart", "maze"] {
        let mut command = rig.zeromind(&["bash", "-c", "cat name"]);
        assert_eq!(
            command.current_dir(rig.home.path("project").join(game)).run().exits(0).stdout,
            game
        );
    }
    let stderr = rig.sync(&["kart", "--world", "maze"]).await.exits(1).stderr;
    assert!(stderr.contains("names another world"), "{stderr}");
    assert!(rig.sync(&[]).await.exits(1).stderr.contains("not synced with a world"));
}

#[tokio::test]
async fn a_teammates_local_world_is_found_by_name_and_the_file_stays_as_it_is() {
    let mut rig = Rig::local().await;
    let committed =
        "version = 1\nworld = \"wld_of_another_machine\"\nname = \"snowboard\"\nlocal = true\n";
    rig.save("zeromind.toml", committed);
    rig.save("a", "1");
    rig.sync(&[]).await.exits(0);
    assert_eq!(
        (rig.sh("cat a").await, rig.home.read("project/zeromind.toml")),
        ("1".into(), committed.into())
    );
}

#[tokio::test]
async fn naming_another_world_changes_that_in_the_file_and_nothing_else() {
    let rig = Rig::relayed().await;
    let file = |world, local| {
        format!(
            "# Ours.\r\nversion = 1\r\n\tworld = \"{world}\" # here\r\nname = \"snowboard\"\r\nlocal = {local}\r\nignore = ['*.psd']\r\n"
        )
    };
    rig.save("zeromind.toml", format!("\u{feff}{}", file("wld_old", true)));
    rig.save("a", "1");
    rig.first_sync(&[]).await.exits(0);
    assert_eq!(rig.home.read("project/zeromind.toml"), file("wld_snow", false));
}

#[tokio::test]
async fn a_file_that_is_wrong_or_names_a_service_is_refused_by_name() {
    let rig = Rig::local().await;
    for (text, cause) in [
        ("version = 1\nworld = 'a'\nissuer = 'http://127.0.0.1:1'", "no key \"issuer\""),
        ("version = 1\nworld = 'a'\n[tools.a]\ncommand = 'sh'", "no key \"tools\""),
        ("version = 2", "Update zeromind"),
        ("world = 'a'", "version = 1"),
        ("version = 1", "needs `world`"),
        ("version = 1\nworld = 'a'\nlocal = 'yes'", "`local` takes true or false"),
        ("version = 1\n<<<<<<< HEAD", "line 2"),
        ("version = 1\nworld = 'snowboard'\nlocal = true\nignore = ['[z-a]']", "`ignore`"),
    ] {
        rig.save("zeromind.toml", text);
        let stderr = rig.sync(&[]).await.exits(1).stderr;
        assert!(stderr.contains("zeromind.toml") && stderr.contains(cause), "{stderr}");
    }
    rig.save("zeromind.toml", "<");
    let mut mcp = Mcp::start(rig.zeromind(&["serve", "--local"])).await;
    mcp.fails("execute", json!({ "code": "" }), "invalid_setting", &["zeromind.toml"]).await;
}
