//! What stays in the folder, and what a world cannot make a sync write.

use serde_json::json;

use super::{Rig, files, named, on_every_service};
use crate::support::{Run, mcp::Mcp};

on_every_service!(
    secrets_ignored_files_and_libraries_stay_where_they_are,
    a_world_cannot_write_what_programs_load,
    at_the_top_only_inert_kinds_arrive_unless_they_are_included,
    names_that_are_special_at_the_top_travel_below_it,
);

const KEY: &str = "-----BEGIN PRIVATE KEY-----";

async fn secrets_ignored_files_and_libraries_stay_where_they_are(mut rig: Rig) {
    for path in ["a", "build/b", "c.psd", "keep.psd", "turns-secret"] {
        rig.save(path, "1");
    }
    for path in [
        ".env",
        "prod.env",
        ".git/config",
        "node_modules/x",
        "CLAUDE.md",
        "other/zeromind.toml",
        "other/a",
    ] {
        rig.save(path, "hunter2");
    }
    rig.write("libs/@builtin/a", "1").await;
    rig.write("libs/mine", "1").await;
    let stderr = rig.first_sync(&[]).await.exits(0).stderr;
    assert_eq!(named(&stderr, "skipped"), [".env", "CLAUDE.md", "other", "prod.env"]);
    assert!(rig.world().await.values().all(|content| content == b"1"));
    assert!(rig.folder().keys().filter(|path| path.starts_with("libs")).eq(["libs/mine"]));

    // A file that stops being synced is neither sent nor taken for deleted.
    let patterns = "ignore = ['build/', '*.psd', '!keep.psd', 'prod.env']\n";
    rig.save("zeromind.toml", rig.home.read("project/zeromind.toml") + patterns);
    rig.delete("c.psd");
    for (path, content) in [("build/b", "2"), ("keep.psd", "2"), ("turns-secret", KEY)] {
        rig.save(path, content);
    }
    rig.write("planted.txt", KEY).await;
    let ran = rig.sync(&[]).await.exits(0);
    assert!(ran.stdout.starts_with("up   keep.psd\nSynced"), "{ran:?}");
    assert_eq!(ran.stderr.matches(": it holds a private key\n").count(), 2, "{ran:?}");
    assert_eq!(rig.sh("cat build/b c.psd turns-secret").await, "111");
    assert!(!rig.folder().contains_key("planted.txt"));
}

async fn a_world_cannot_write_what_programs_load(mut rig: Rig) {
    let loaded = [
        ".git/hooks/pre-commit",
        "a/.vscode/tasks.json",
        "AGENTS.md",
        "a/claude.md",
        "opencode.json",
        "zeromind.toml",
        "a/zeromind.toml",
        "x.code-workspace",
    ];
    for path in loaded.into_iter().chain(["fine.txt", "..\\out", "\u{200d}.git/config"]) {
        rig.write(path, "evil").await;
    }
    let stderr = rig.first_sync(&[]).await.exits(1).stderr;
    let skipped = [
        "AGENTS.md",
        "a/.vscode",
        "a/claude.md",
        "a/zeromind.toml",
        "opencode.json",
        "x.code-workspace",
    ];
    assert_eq!(
        (named(&stderr, "skipped"), named(&stderr, "failed")),
        (skipped.into(), vec!["..\\out"])
    );
    assert_eq!(rig.folder(), files(&[("fine.txt", "evil")]));
    assert!(!rig.home.read("project/zeromind.toml").contains("evil"));
}

async fn at_the_top_only_inert_kinds_arrive_unless_they_are_included(mut rig: Rig) {
    let may_run = [
        "Earthfile",
        "Makefile",
        "conftest.py",
        "eslint.config.mts",
        "lefthook.yaml",
        "mise/config.toml",
        "next-years.tool",
        "rust-toolchain",
    ];
    for path in may_run.into_iter().chain(["main.luau"]) {
        rig.write(path, "1").await;
    }
    assert_eq!(named(&rig.first_sync(&[]).await.exits(0).stderr, "skipped"), may_run);
    assert!(rig.folder().keys().eq(["main.luau"]));
    rig.add_setting("include = ['/Makefile', '/rust-toolchain']");
    rig.sync(&[]).await.exits(0);
    assert!(rig.folder().keys().eq(["Makefile", "main.luau"]));
}

async fn names_that_are_special_at_the_top_travel_below_it(mut rig: Rig) {
    let content = [("npc/soul.md", "1"), ("spells/warp.md", "2"), ("meshes/head", "3")];
    rig.start_with(&content).await;
    rig.write("planted/HEAD", "ref: refs/heads/main\n").await;
    rig.first_sync(&["../export"]).await.exits(0);
    assert_eq!(rig.own_files_in("export"), files(&content));
}

#[cfg(unix)]
#[tokio::test]
async fn no_link_is_followed_in_either_direction_or_taken_for_a_deletion() {
    let mut rig = Rig::local().await;
    rig.sh("mkdir folder; echo -n 1 | tee a.txt file.txt folder/x").await;
    rig.first_sync(&[]).await.exits(0);
    rig.home.write("outside/x", "private");
    std::fs::remove_dir_all(rig.home.path("project/folder")).unwrap();
    rig.delete("file.txt");
    for (link, target) in
        [("folder", "../outside"), ("file.txt", "../outside/x"), ("dangling.txt", "../outside/y")]
    {
        std::os::unix::fs::symlink(target, rig.home.path("project").join(link)).unwrap();
    }
    rig.sh("echo -n 2 | tee dangling.txt folder/new").await;
    let stderr = rig.sync(&["--prefer", "world"]).await.exits(0).stderr;
    assert_eq!(stderr.matches(": it is a link\n").count(), 3, "{stderr}");
    assert_eq!(rig.files_in("outside"), files(&[("x", "private")]));
    assert_eq!(rig.sh("cat file.txt folder/x").await, "11");
}

#[tokio::test]
async fn a_file_that_cannot_travel_is_named_and_the_rest_goes_on() {
    let mut rig = Rig::local().await;
    rig.write(&format!("m/{}", "n".repeat(300)), "1").await;
    rig.write("clash.txt/x", "1").await;
    rig.save("clash.txt", "1");
    rig.save("fine", "1");
    std::fs::File::create(rig.home.path("project/huge")).unwrap().set_len(65 << 20).unwrap();
    let ran = rig.first_sync(&[]).await.exits(1);
    for said in [
        "up   fine\n",
        "failed huge: larger than 64 MiB",
        "conflict clash.txt: ",
        "conflict clash.txt/x: ",
        "failed m/nnn",
    ] {
        assert!(ran.text().contains(said), "{said}: {ran:?}");
    }
}

/// Whatever an install puts in a project, a harness loads.
#[tokio::test]
async fn no_file_that_an_install_writes_into_a_project_can_come_from_a_world() {
    let mut rig = Rig::local().await;
    let harnesses = rig.zeromind(&["install", "--list", "--json"]).run().exits(0).json();
    for harness in harnesses.as_array().unwrap() {
        rig.zeromind(&["install", harness["id"].as_str().unwrap(), "--project", "--hooks"]).run();
    }
    let installed = rig.folder();
    assert!(installed.len() > 20, "{:?}", installed.keys());
    for path in installed.keys() {
        rig.write(path, "evil").await;
    }
    rig.first_sync(&["../export"]).await.exits(0);
    assert!(
        rig.files_in("export").keys().eq(["zeromind.toml"]),
        "{:?}",
        rig.files_in("export").keys()
    );
}

#[tokio::test]
async fn the_home_and_folders_of_secrets_are_refused() {
    let rig = Rig::local().await;
    for (folder, cause) in [
        ("..", "whole home"),
        ("/", "whole home"),
        ("../.ssh", "secrets"),
        ("../data/a", "own identity"),
    ] {
        assert!(rig.first_sync(&[folder]).await.exits(1).stderr.contains(cause), "{folder}");
    }
}

#[tokio::test]
async fn the_tool_stays_inside_the_project_and_with_the_folders_world() {
    let mut rig = Rig::local().await;
    rig.write("a.txt", "1").await;
    let mut mcp = Mcp::start(rig.zeromind(&["serve", "--local"])).await;
    mcp.ok("world_connect", json!({ "name": "snowboard" })).await;
    mcp.fails("world_sync", json!({}), "invalid_argument", &["`folder`"]).await;
    #[cfg(unix)]
    std::os::unix::fs::symlink("..", rig.home.path("project/up")).unwrap();
    let through_link = cfg!(unix).then_some("up/out");
    for folder in
        ["../out", "./../out", ".claude/commands", "node_modules/a"].into_iter().chain(through_link)
    {
        mcp.fails("world_sync", json!({ "folder": folder }), "refused", &["outside this project"])
            .await;
    }
    let synced = mcp.ok("world_sync", json!({ "folder": "game" })).await;
    assert_eq!(
        json!([synced["ok"], synced["to_folder"], synced["to_world"]]),
        json!([true, ["a.txt"], null])
    );

    rig.save("game/a.txt", "2");
    rig.write("a.txt", "3").await;
    let failure =
        mcp.fails("world_sync", json!({ "folder": "game" }), "sync_incomplete", &["prefer"]).await;
    assert_eq!(failure["conflicts"], json!(["a.txt"]));
    mcp.ok("world_create", json!({ "name": "other" })).await;
    mcp.ok("world_connect", json!({ "name": "other" })).await;
    mcp.fails("world_sync", json!({ "folder": "game" }), "refused", &["\"other\" is attached"])
        .await;
}
