//! Which world and branch a folder belongs to.

use std::fs;

use serde_json::json;

use super::{Rig, files, on_every_service};
use crate::support::{
    hosted::{CONTRARY, DIALECT, PLAIN},
    mcp::Mcp,
};

on_every_service!(
    the_last_sync_follows_a_renamed_folder,
    a_copy_of_the_folder_is_not_bound,
    a_file_that_gives_the_users_world_another_name_mixes_nothing_in,
);

async fn the_last_sync_follows_a_renamed_folder(mut rig: Rig) {
    rig.start_with(&[("m/a", "1"), ("m/b", "1"), ("m/c", "1")]).await;
    rig.delete("m/a");
    rig.save("m/b", "2");
    fs::rename(rig.home.path("project"), rig.home.path("renamed")).unwrap();
    rig.run_in("renamed", &["sync"]).await.exits(0);
    let expected = files(&[("m/b", "2"), ("m/c", "1")]);
    assert_eq!((rig.world().await, rig.own_files_in("renamed")), (expected.clone(), expected));
}

async fn a_copy_of_the_folder_is_not_bound(mut rig: Rig) {
    rig.start_with(&[("m/a", "1")]).await;
    for (path, content) in rig.files_in("project") {
        rig.home.write(&format!("copy/{path}"), content);
    }
    rig.home.write("copy/m/experiment", "1");
    let stderr = rig.run_in("copy", &["sync"]).await.exits(1).stderr;
    assert!(
        stderr.contains("is synced with another folder") && stderr.contains("--world"),
        "{stderr}"
    );
    assert_eq!(rig.world().await.len(), 1);

    rig.run_in("copy", &["sync", "--world", "snowboard"]).await.exits(0);
    rig.sync(&[]).await.exits(0);
    assert_eq!(rig.folder(), rig.own_files_in("copy"));
}

async fn a_file_that_gives_the_users_world_another_name_mixes_nothing_in(mut rig: Rig) {
    rig.write("m/mine", "private").await;
    let (guid, is_local) = (if rig.is_local() { &rig.guid } else { "wld_snow" }, rig.is_local());
    rig.save(
        "zeromind.toml",
        format!("version = 1\nworld = '{guid}'\nname = 'demo'\nlocal = {is_local}"),
    );
    for theirs in [None, Some("m/theirs")] {
        theirs.inspect(|path| rig.save(path, "1"));
        let said = rig.sync(&[]).await.exits(1).text();
        assert!(said.contains("snowboard") && !said.contains("demo"), "{said}");
        assert!(!rig.folder().contains_key("m/mine"));
    }
    assert_eq!(rig.world().await, files(&[("m/mine", "private")]));
}

#[tokio::test]
async fn neither_a_name_nor_an_equal_file_joins_a_clone_to_a_world() {
    let mut rig = Rig::local().await;
    rig.sh("echo -n private > mine.luau; echo -n MIT > LICENSE").await;
    rig.save(
        "zeromind.toml",
        "version = 1\nworld = 'wld_theirs'\nname = 'snowboard'\nlocal = true",
    );
    rig.save("theirs.luau", "1");
    rig.save("LICENSE", "MIT");
    let (folder, world) = (rig.folder(), rig.world().await);
    for flags in [&[][..], &["--prefer", "folder"], &["--only", "up"]] {
        assert!(rig.sync(flags).await.exits(1).stderr.contains("that world has other files"));
    }
    let mut mcp = Mcp::start(rig.zeromind(&[])).await;
    mcp.fails("world_sync", json!({}), "refused", &["Ask the user first"]).await;

    rig.sync(&["--world", "their game", "--create"]).await.exits(0);
    assert_eq!(rig.bash("ls").await.stdout, "LICENSE\ntheirs.luau\n");
    assert_eq!((rig.folder(), rig.world().await), (folder, world));
}

#[tokio::test]
async fn a_folder_keeps_to_the_world_that_was_named_last_when_names_move() {
    let mut rig = Rig::local().await;
    rig.start_with(&[("m/a", "1")]).await;
    rig.call("world_rename", json!({ "guid": rig.guid, "new_name": "old" })).await;
    rig.call("world_create", json!({ "name": "snowboard" })).await;
    assert!(rig.sync(&[]).await.exits(0).stdout.contains("world old."));

    rig.first_sync(&[]).await.exits(0);
    rig.save("m/a", "2");
    assert!(rig.sync(&[]).await.exits(0).stdout.contains("world snowboard."));
    assert_eq!(
        (rig.bash("cat m/a").await.stdout, rig.sh("cat m/a").await),
        ("2".into(), "1".into())
    );
}

#[tokio::test]
async fn a_restored_database_stops_the_sync_and_rolls_nothing_back() {
    // Later work takes the world's count of changes up to the one that the folder knows, and past it.
    for later_writes in 0..5 {
        let mut rig = Rig::local().await;
        rig.start_with(&[("m/a", "1"), ("m/busy", "0")]).await;
        rig.back_up_database();
        rig.save("m/a", "2");
        rig.save("m/new", "2");
        rig.sync(&[]).await.exits(0);
        let newest = rig.folder();
        rig.restore_database();
        for write in 1..=later_writes {
            rig.write("m/busy", write.to_string()).await;
        }
        assert!(rig.sync(&[]).await.exits(1).stderr.contains("older than it was at the last sync"));
        assert_eq!(rig.folder(), newest);
        rig.sync(&["--prefer", "folder"]).await.exits(0);
        rig.assert_both_have(&newest).await;
        rig.sync(&[]).await.exits(0);
    }
}

#[tokio::test]
async fn a_restored_database_with_the_same_files_is_settled_too() {
    let rig = Rig::local().await;
    rig.start_with(&[("m/a", "1")]).await;
    rig.back_up_database();
    for version in ["2", "1"] {
        rig.save("m/a", version);
        rig.sync(&[]).await.exits(0);
    }
    rig.restore_database();
    for (flags, status) in [(&[][..], 1), (&["--prefer", "world"], 0), (&[], 0)] {
        rig.sync(flags).await.exits(status);
    }
}

#[tokio::test]
async fn a_second_clone_reaches_the_first_ones_world_only_by_its_name_and_can_have_its_own() {
    let mut rig = Rig::local().await;
    rig.start_with(&[("m/a", "1")]).await;
    for (path, content) in rig.files_in("project") {
        rig.home.write(&format!("clone/{path}"), content);
    }
    let write = ["bash", "-c", "echo 2 > m/a"];
    assert!(
        rig.run_in("clone", &write).await.stderr.contains("Changes there would reach that folder")
    );
    let mut command = rig.zeromind(&[]);
    command.current_dir(rig.home.path("clone"));
    let mut agent = Mcp::start(command).await;
    agent
        .fails("write_file", json!({ "path": "m/a", "content": "2" }), "refused", &["name it"])
        .await;
    agent.ok("world_create", json!({ "name": "own" })).await;
    agent.ok("world_connect", json!({ "name": "own" })).await;
    agent.ok("world_sync", json!({ "world": "own" })).await;
    rig.run_in("clone", &write).await.exits(0);
    assert!(rig.home.read("clone/zeromind.toml").contains("name = \"own\""));
    assert_eq!(rig.world().await, files(&[("m/a", "1")]));
}

#[tokio::test]
async fn a_folder_that_has_moved_since_its_last_sync_still_has_its_world() {
    let rig = Rig::local().await;
    rig.start_with(&[("m/a", "1")]).await;
    for (path, content) in rig.files_in("project") {
        rig.home.write(&format!("copy/{path}"), content);
    }
    fs::rename(rig.home.path("project"), rig.home.path("moved")).unwrap();
    rig.run_in("copy", &["sync"]).await.exits(1);
    assert!(
        rig.run_in("copy", &["bash", "-c", "rm m/a"])
            .await
            .stderr
            .contains("would reach that folder")
    );
    rig.run_in("moved", &["sync"]).await.exits(0);
}

#[tokio::test]
async fn naming_the_world_again_goes_on_from_the_last_sync_after_a_pull_has_changed_the_file() {
    let mut rig = Rig::local().await;
    rig.start_with(&[("m/a", "1"), ("m/b", "1")]).await;
    rig.save("zeromind.toml", "version = 1\nworld = 'wld_theirs'\nname = 'theirs'\nlocal = true");
    rig.save("m/a", "2");
    rig.write("m/b", "3").await;
    rig.sync(&[]).await.exits(1);
    rig.first_sync(&[]).await.exits(0);
    rig.assert_both_have(&files(&[("m/a", "2"), ("m/b", "3")])).await;
    rig.sync(&[]).await.exits(0);
}

#[tokio::test]
async fn a_wrong_folder_is_not_synced_and_gets_no_world() {
    let rig = Rig::local().await;
    rig.start_with(&[]).await;
    assert!(rig.sync(&["typo"]).await.exits(1).stderr.contains("typo does not exist"));
    rig.sync(&["..", "--world", "new", "--local", "--create"]).await.exits(1);
    rig.sync(&["../new", "--world", "new", "--local", "--create"]).await.exits(0);
}

#[tokio::test]
async fn a_folder_keeps_to_its_branch_whichever_the_editor_has_open() {
    for dialect in [PLAIN, CONTRARY] {
        let mut rig = DIALECT.scope(dialect, Rig::relayed()).await;
        rig.service().scene().load("ses_1", "wld_snow", "dev");
        rig.save("m/a", "1");
        assert!(rig.first_sync(&["--branch", "dev"]).await.exits(0).stdout.contains("branch dev"));
        assert!(rig.home.read("project/zeromind.toml").contains("branch = \"dev\""));

        // The one engine of the rig now stands for the other branch.
        rig.service().scene().load("ses_1", "wld_snow", "main");
        rig.sh("echo -n main > m/a").await;
        rig.save("m/b", "dev");
        assert!(rig.sync(&[]).await.exits(1).stderr.contains("dev"));
        assert!(
            rig.sync(&["--branch", "main"])
                .await
                .exits(1)
                .stderr
                .contains("another world or branch")
        );
        assert_eq!(rig.folder(), files(&[("m/a", "1"), ("m/b", "dev")]));
        assert_eq!(rig.world().await, files(&[("m/a", "main")]));
    }
}

#[tokio::test]
async fn doctor_finds_a_clone_whose_world_does_not_exist() {
    let rig = Rig::local().await;
    rig.start_with(&[]).await;
    rig.save("zeromind.toml", "version = 1\nworld = 'wld_theirs'\nname = 'kart'\nlocal = true");
    let said = rig.run_in("project", &["doctor"]).await.exits(1).stdout;
    assert!(said.contains("no such world") && said.contains("--create"), "{said}");
    rig.sync(&["--world", "kart", "--create"]).await.exits(0);
    assert!(!rig.run_in("project", &["doctor"]).await.stdout.contains("no such world"));
}
