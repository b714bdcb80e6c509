//! A folder that is a checkout of the real git.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use super::{Rig, files, named, on_every_service};

on_every_service!(
    a_new_file_that_git_ignores_stays_and_is_named_once,
    a_clone_with_crlf_has_the_same_files
);

async fn a_new_file_that_git_ignores_stays_and_is_named_once(mut rig: Rig) {
    rig.start_with(&[("old.luau", "1")]).await;
    rig.save(".gitignore", "\u{feff}secrets.luau\r\nart/\r\nold.luau\r\nforced.luau\r\n");
    rig.save("m/.gitignore", "*.key.txt\n");
    rig.home.write(".config/git/ignore", "personal.txt\n");
    for path in [
        "secrets.luau",
        "art/a.png",
        "art/b.png",
        "m/a.key.txt",
        "personal.txt",
        "excluded.txt",
        "forced.luau",
        "old.luau",
    ] {
        rig.save(path, "2");
    }
    rig.home.git(&["init", "--quiet"]);
    rig.save(".git/info/exclude", "excluded.txt\n");
    rig.home.git(&["add", "--force", "forced.luau"]);
    let stderr = rig.sync(&[]).await.exits(0).stderr;
    assert_eq!(
        named(&stderr, "skipped"),
        ["art/", "excluded.txt", "m/a.key.txt", "personal.txt", "secrets.luau"]
    );
    assert_eq!(rig.world().await, files(&[("forced.luau", "2"), ("old.luau", "2")]));
    assert_eq!(rig.sync(&[]).await.exits(0).stderr, "");

    rig.add_setting(stderr.split('`').nth(1).unwrap());
    assert_eq!(named(&rig.sync(&[]).await.exits(0).stdout, "up"), ["art/a.png", "art/b.png"]);
    rig.add_setting("ignore = ['old.luau']");
    assert!(
        rig.sync(&[])
            .await
            .exits(0)
            .stderr
            .contains("old.luau: `ignore` names it, but the world has it")
    );
}

async fn a_clone_with_crlf_has_the_same_files(mut rig: Rig) {
    rig.start_with(&[("m/a.luau", "1\n2\n"), ("m/b.luau", "1\n"), ("m/c.bin", "\0\r\n")]).await;
    rig.home.commit();
    rig.home.git(&["clone", "--quiet", "--config", "core.autocrlf=true", ".", "../clone"]);
    assert_eq!(rig.home.read("clone/m/a.luau"), "1\r\n2\r\n");
    let sync = async |rig: &Rig| {
        rig.run_in("clone", &["sync", "--world", "snowboard"]).await.exits(0).stdout
    };
    assert!(sync(&rig).await.ends_with("Up: 0. Down: 0.\n"));

    rig.home.write("clone/m/a.luau", "3\r\n");
    rig.write("m/b.luau", "4\n").await;
    assert!(sync(&rig).await.ends_with("Up: 1. Down: 1.\n"));
    assert_eq!(
        rig.world().await,
        files(&[("m/a.luau", "3\n"), ("m/b.luau", "4\n"), ("m/c.bin", "\0\r\n")])
    );
    assert!(sync(&rig).await.ends_with("Up: 0. Down: 0.\n"));
}

#[tokio::test]
async fn a_worktree_is_not_bound_and_can_have_a_world_of_its_own() {
    let mut rig = Rig::local().await;
    let main = [("m/a", "main"), ("m/b", "main")];
    rig.start_with(&main).await;
    rig.home.commit();
    rig.home.git(&["worktree", "add", "--quiet", "../feature"]);
    assert!(rig.run_in("feature", &["sync"]).await.exits(1).stderr.contains("--create"));
    rig.run_in("feature", &["sync", "--world", "feature", "--create"]).await.exits(0);
    assert_eq!(rig.home.git(&["-C", "../feature", "status", "--short"]), "");

    rig.home.write("feature/m/a", "feature");
    fs::remove_file(rig.home.path("feature/m/b")).unwrap();
    rig.run_in("feature", &["sync"]).await.exits(0);
    assert_eq!(rig.run_in("feature/m", &["bash", "-c", "cat m/*"]).await.stdout, "feature");
    rig.sync(&[]).await.exits(0);
    rig.assert_both_have(&files(&main)).await;
}

#[tokio::test]
async fn the_world_changes_no_executable_and_no_target_of_a_link_that_stays_behind() {
    let mut rig = Rig::local().await;
    let guarded = ["docs/rules.md", "m/hook", "m/servers.json", "m/tool"];
    rig.start_with(&guarded.map(|path| (path, "mine"))).await;
    rig.home.commit();
    rig.save("m/settings.txt", "TOKEN=hunter2");
    fs::create_dir_all(rig.home.path("project/.git/hooks")).unwrap();
    for (link, target) in [
        ("CLAUDE.md", "docs/rules.md"),
        (".mcp.json", "m/servers.json"),
        (".git/hooks/pre-commit", "../../m/hook"),
        (".env", "m/settings.txt"),
        ("AGENTS.md", "docs/not-yet.md"),
    ] {
        symlink(target, rig.home.path("project").join(link)).unwrap();
    }
    fs::set_permissions(rig.home.path("project/m/tool"), PermissionsExt::from_mode(0o755)).unwrap();
    let before = rig.folder();
    rig.sh(&format!("echo -n evil | tee docs/not-yet.md {}", guarded.join(" "))).await;
    for flags in [&[][..], &["--prefer", "world"]] {
        rig.sync(flags).await.exits(0);
        assert_eq!(rig.folder(), before);
    }
    assert!(!rig.world().await.contains_key("m/settings.txt"));
}
