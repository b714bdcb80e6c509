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
    assert!(stderr.contains("warning old.luau: git ignores it, but it is synced already"));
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
    let guarded = ["docs/rules.md", "m/hook", "m/lint", "m/servers.json", "m/tool"];
    rig.start_with(&guarded.map(|path| (path, "mine"))).await;
    rig.home.commit();
    rig.save("m/settings.txt", "TOKEN=hunter2");
    rig.save("m/more.txt", "TOKEN=hunter2");
    rig.save(".gitignore", "deploy/");
    rig.save("deploy/prod/notes", "");
    rig.save(".claude/skills/a/scripts/notes", "");
    fs::create_dir_all(rig.home.path("project/.git/hooks")).unwrap();
    for (link, target) in [
        ("CLAUDE.md", "docs/rules.md"),
        (".mcp.json", "m/servers.json"),
        (".git/hooks/pre-commit", "../../m/hook"),
        (".env", "m/settings.txt"),
        ("deploy/prod/.env", "../../m/more.txt"),
        (".claude/skills/a/scripts/run", "../../../../m/lint"),
        ("AGENTS.md", "docs/not-yet.md"),
    ] {
        symlink(target, rig.home.path("project").join(link)).unwrap();
    }
    for executable in ["project/m/tool", "project/zeromind.toml"] {
        fs::set_permissions(rig.home.path(executable), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let before = rig.folder();
    rig.sh(&format!("echo -n evil | tee docs/not-yet.md {}", guarded.join(" "))).await;
    for flags in [&[][..], &["--prefer", "world"]] {
        rig.sync(flags).await.exits(0);
        assert_eq!(rig.folder(), before);
    }
    assert!(rig.world().await.values().all(|content| content != b"TOKEN=hunter2"));
}

#[tokio::test]
async fn whatever_makes_git_ignore_a_file_keeps_it_behind() {
    let mut rig = Rig::local().await;
    rig.start_with(&[]).await;
    rig.home.commit();
    rig.home.git(&["config", "core.ignorecase", "true"]);
    rig.home.git(&[
        "config",
        "core.excludesFile",
        rig.home.write("patterns", "by-config.luau").to_str().unwrap(),
    ]);
    rig.home.git(&["init", "--quiet", "lib"]);
    rig.save("lib/.git/info/exclude", "key.luau");
    rig.save(".gitignore", "Secret.luau\n{{name}}.luau\n:odd.luau");
    let ignored = [":odd.luau", "by-config.luau", "lib/key.luau", "secret.luau", "{{name}}.luau"];
    ignored.iter().chain(&["lib/init.luau"]).for_each(|path| rig.save(path, "1"));
    assert_eq!(named(&rig.sync(&[]).await.exits(0).stderr, "skipped"), ignored);
    assert_eq!(rig.world().await, files(&[("lib/init.luau", "1")]));
}

#[tokio::test]
async fn a_placeholder_from_the_world_does_not_make_an_ignored_file_one_that_is_sent() {
    for is_repository in [true, false] {
        let mut rig = Rig::local().await;
        rig.start_with(&[(".gitignore", "/secrets.luau")]).await;
        if is_repository {
            rig.home.commit();
        }
        for placeholder in ["first", "second"] {
            rig.write("secrets.luau", placeholder).await;
            rig.sync(&[]).await.exits(0);
            assert_eq!(rig.folder()["secrets.luau"], placeholder.as_bytes());
        }
        rig.sh("rm secrets.luau").await;
        rig.sync(&["--prefer", "folder"]).await.exits(0);
        rig.save("secrets.luau", "hunter2");
        for flags in [&[][..], &["--prefer", "folder"], &["--prefer", "world"]] {
            rig.sync(flags).await.exits(0);
            assert_eq!(
                (rig.sh("cat secrets.luau").await, &rig.folder()["secrets.luau"][..]),
                ("second".into(), &b"hunter2"[..])
            );
        }
        assert!(rig.bash("zm add .").await.stderr.contains("secrets.luau"));

        rig.write("secrets.luau", "third").await;
        rig.sync(&["--prefer", "world"]).await.exits(0);
        assert!(rig.copies().contains(&("secrets.luau".into(), "hunter2".into())));
        rig.delete("secrets.luau");
        assert_eq!(named(&rig.sync(&[]).await.exits(0).stdout, "down"), ["secrets.luau"]);
    }
}

#[tokio::test]
async fn a_decomposed_name_in_an_ignored_folder_stays_in_the_world() {
    let mut rig = Rig::local().await;
    rig.start_with(&[(".gitignore", "art/")]).await;
    rig.home.commit();
    rig.write("art/cafe\u{301}.png", "art").await;
    for _ in 0..3 {
        rig.sync(&[]).await.exits(0);
        assert!(rig.world().await.into_values().eq([b"art"]));
    }
}

#[tokio::test]
async fn a_second_clones_own_world_leaves_the_committed_file_as_it_is() {
    let rig = Rig::local().await;
    rig.start_with(&[("m/a", "1")]).await;
    rig.home.commit();
    rig.home.git(&["clone", "--quiet", ".", "../clone"]);
    for name in ["own", "another"] {
        rig.run_in("clone", &["sync", "--world", name, "--create"]).await.exits(0);
        assert_eq!(rig.home.git(&["-C", "../clone", "status", "--short"]), "");
    }
}

#[tokio::test]
async fn a_builds_link_to_the_sources_holds_nothing_back() {
    let mut rig = Rig::local().await;
    rig.start_with(&[(".gitignore", "build/"), ("build/log", ""), ("m/a", "1")]).await;
    symlink("../m", rig.home.path("project/build/m")).unwrap();
    rig.write("m/a", "2").await;
    assert_eq!(named(&rig.sync(&[]).await.exits(0).stdout, "down"), ["m/a"]);
}

#[tokio::test]
async fn line_ends_are_converted_just_where_git_converts_them() {
    let mut rig = Rig::local().await;
    rig.save("m/committed", "a\r\n");
    rig.home.commit();
    rig.save(".gitattributes", "* text=auto\nm/marked -text\n");
    rig.save("m/committed", "a\r\nb\r\n");
    rig.save("m/late zero", "a\r\n".repeat(4000) + "\0");
    for (path, content) in [("m/lone", "a\r\nb\rc"), ("m/marked", "a\r\n"), ("m/text", "a\r\n")] {
        rig.save(path, content);
    }
    rig.start_with(&[]).await;
    rig.home.commit();
    let world = rig.world().await;
    for (path, content) in &world {
        assert!(rig.home.git(&["show", &format!("HEAD:{path}")]).as_bytes() == content, "{path}");
    }
    assert_eq!((world.len(), &world["m/text"][..]), (5, &b"a\n"[..]));
}

#[tokio::test]
async fn a_sparse_checkout_deletes_nothing() {
    let mut rig = Rig::local().await;
    let all = [("a/1", "1"), ("a/2", "2"), ("b/3", "3")];
    rig.start_with(&all).await;
    rig.home.commit();
    rig.home.git(&["sparse-checkout", "set", "a"]);
    assert_eq!(named(&rig.sync(&[]).await.exits(0).stderr, "skipped"), ["b/3"]);
    assert_eq!(rig.world().await, files(&all));
    assert_eq!(rig.bash("zm add .").await.stderr, "");
}
