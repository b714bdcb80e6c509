use super::{Rig, files, folder_of_copies, on_every_service};

on_every_service!(
    any_bytes_under_any_name_travel_both_ways,
    only_changes_travel_and_deletions_too,
    a_conflict_touches_neither_side_until_one_is_preferred,
    a_side_that_lost_everything_is_a_question,
    only_and_dry_run_hold_changes_back,
    a_file_can_take_the_place_of_a_folder,
);

async fn any_bytes_under_any_name_travel_both_ways(mut rig: Rig) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut expected = files(&[("-a b/it's $(x) é.txt", "\u{feff}a\r\n\tb"), ("]]--[[.luau", "")]);
    // Around the block sizes of SHA-256 and base64, and past the size of one read.
    for size in [1, 2, 55, 56, 63, 64, 65, 1_200_000] {
        expected.insert(format!("art/{size}.bin"), (0..size).map(|_| random.u8(..)).collect());
    }
    expected.iter().for_each(|(path, content)| rig.save(path, content));
    rig.first_sync(&[]).await.exits(0);
    rig.assert_both_have(&expected).await;

    rig.first_sync(&["../export"]).await.exits(0);
    let mut exported = rig.files_in("export");
    assert!(exported.remove("zeromind.toml").is_some() && exported == expected);
}

async fn only_changes_travel_and_deletions_too(mut rig: Rig) {
    for path in ["a/1", "a/2", "b/c/3", "d/e/4", "same"] {
        rig.save(path, path);
    }
    rig.first_sync(&[]).await.exits(0);
    rig.save("a/1", "folder");
    rig.delete("b/c/3");
    rig.sh("echo -n world > a/2; mv d/e/4 4.txt").await;
    let printed = rig.sync(&[]).await.exits(0).stdout;
    let lines =
        "up   b/c/3 (deleted)\ndown d/e/4 (deleted)\nup   a/1\ndown 4.txt\ndown a/2\nSynced ";
    assert!(printed.starts_with(lines) && printed.ends_with(" Up: 2. Down: 3.\n"), "{printed}");
    rig.assert_both_have(&files(&[
        ("4.txt", "d/e/4"),
        ("a/1", "folder"),
        ("a/2", "world"),
        ("same", "same"),
    ]))
    .await;
    assert!(!rig.home.path("project/d").exists());
    rig.sh("[ ! -e b ]").await;
    assert!(rig.sync(&[]).await.exits(0).stdout.ends_with(" Up: 0. Down: 0.\n"));
}

async fn a_conflict_touches_neither_side_until_one_is_preferred(mut rig: Rig) {
    for (side, winners, losers) in [
        (
            "folder",
            files(&[("both.txt", "mine"), ("new.txt", "mine"), ("rest.txt", "2")]),
            ["theirs"; 3].as_slice(),
        ),
        (
            "world",
            files(&[
                ("both.txt", "theirs"),
                ("gone.txt", "theirs"),
                ("new.txt", "theirs"),
                ("rest.txt", "2"),
            ]),
            &["mine"; 2],
        ),
    ] {
        rig.sh("rm -f both.txt gone.txt new.txt; echo -n 1 | tee both.txt gone.txt rest.txt").await;
        rig.first_sync(&[]).await.exits(0);
        for (path, content) in [("both.txt", "mine"), ("new.txt", "mine"), ("rest.txt", "2")] {
            rig.save(path, content);
        }
        rig.delete("gone.txt");
        rig.sh("echo -n theirs | tee both.txt gone.txt new.txt").await;
        let folder = rig.folder();
        for _ in 0..2 {
            let stderr = rig.sync(&[]).await.exits(1).stderr;
            assert!(
                stderr.contains("conflict gone.txt: ") && stderr.contains("Conflicts: 3."),
                "{stderr}"
            );
        }
        assert_eq!(rig.folder(), folder);
        assert_eq!(rig.sh("cat both.txt gone.txt new.txt rest.txt").await, "theirstheirstheirs2");

        let stderr = rig.sync(&["--prefer", side]).await.exits(0).stderr;
        rig.assert_both_have(&winners).await;
        let backups = folder_of_copies(&stderr);
        assert!(
            rig.files_in(backups).values().eq(losers.iter().map(|it| it.as_bytes())),
            "{stderr}"
        );
    }
}

async fn a_side_that_lost_everything_is_a_question(mut rig: Rig) {
    let both = files(&[("a.txt", "1"), ("b.txt", "2")]);
    both.iter().for_each(|(path, content)| rig.save(path, content));
    rig.first_sync(&[]).await.exits(0);
    rig.sh("rm a.txt b.txt; echo > template.txt").await;
    assert!(rig.sync(&[]).await.exits(1).stderr.contains("The world has lost all the files"));
    assert_eq!(rig.folder(), both);
    rig.sh("rm template.txt").await;
    rig.sync(&["--prefer", "folder"]).await.exits(0);
    rig.assert_both_have(&both).await;

    // Files that have only moved are not lost.
    rig.sh("mkdir c; mv a.txt b.txt c").await;
    rig.sync(&[]).await.exits(0);
    std::fs::remove_dir_all(rig.home.path("project/c")).unwrap();
    assert!(rig.sync(&[]).await.exits(1).stderr.contains("The folder has lost all the files"));
    rig.delete("zeromind.toml");
    rig.first_sync(&[]).await.exits(0);
    rig.assert_both_have(&files(&[("c/a.txt", "1"), ("c/b.txt", "2")])).await;

    std::fs::remove_dir_all(rig.home.path("project/c")).unwrap();
    rig.sync(&["--prefer", "folder"]).await.exits(0);
    rig.assert_both_have(&files(&[])).await;
    assert_eq!(rig.files_in(&format!("{}/sync/backups", rig.config_dir())).len(), 2);
}

async fn only_and_dry_run_hold_changes_back(mut rig: Rig) {
    rig.save("mine", "1");
    rig.write("theirs.txt", "2").await;
    let printed = rig.first_sync(&["--dry-run"]).await.exits(0).stdout;
    assert!(printed.starts_with("up   mine\ndown theirs.txt\nWould sync "), "{printed}");
    assert_eq!(
        (rig.files_in("project"), rig.world().await),
        (files(&[("mine", "1")]), files(&[("theirs.txt", "2")]))
    );

    rig.first_sync(&["--only", "up"]).await.exits(0);
    assert_eq!((rig.folder().len(), rig.world().await.len()), (1, 2));
    rig.save("mine", "3");
    rig.sync(&["--only", "down"]).await.exits(0);
    assert_eq!((rig.folder().len(), rig.sh("cat mine").await), (2, "1".into()));
    rig.sync(&[]).await.exits(0);
    rig.assert_both_have(&files(&[("mine", "3"), ("theirs.txt", "2")])).await;
}

async fn a_file_can_take_the_place_of_a_folder(mut rig: Rig) {
    for path in ["m/a/x", "m/b", "m/c/y", "m/d", "same"] {
        rig.save(path, "1");
    }
    rig.first_sync(&[]).await.exits(0);
    std::fs::remove_dir_all(rig.home.path("project/m/a")).unwrap();
    rig.delete("m/b");
    rig.save("m/a", "2");
    rig.save("m/b/x", "2");
    rig.sh("cd m; rm -r c d; mkdir d; echo -n 2 | tee c d/y").await;
    rig.sync(&[]).await.exits(0);
    let expected = [("m/a", "2"), ("m/b/x", "2"), ("m/c", "2"), ("m/d/y", "2"), ("same", "1")];
    rig.assert_both_have(&files(&expected)).await;
}

#[tokio::test]
async fn a_sync_is_one_step_for_undo_and_names_luau_that_does_not_parse() {
    let rig = Rig::local().await;
    (0..600).for_each(|n| rig.save(&format!("{n}.luau"), if n == 7 { "\n)" } else { "return 1" }));
    assert!(rig.first_sync(&[]).await.exits(0).stderr.starts_with("warning 7.luau: line 2: "));
    assert_eq!(
        rig.bash("zm undo | head -1; ls").await.stdout,
        "Undid a sync (files changed: 600)\n"
    );
}

#[tokio::test]
async fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let mut rig = Rig::local().await;
    rig.save("a", "1");
    rig.first_sync(&[]).await.exits(0);
    tokio::time::sleep(std::time::Duration::from_millis(60)).await;
    rig.sync(&[]).await.exits(0);
    let file = std::fs::File::options().write(true).open(rig.home.path("project/a")).unwrap();
    let time = file.metadata().unwrap().modified().unwrap();
    rig.save("a", "2");
    if cfg!(unix) {
        file.set_modified(time).unwrap();
    }
    rig.sync(&[]).await.exits(0);
    assert_eq!(rig.sh("cat a").await, "2");
}

#[tokio::test]
async fn a_damaged_record_of_the_last_sync_overwrites_nothing_and_a_newer_one_is_left_alone() {
    let mut rig = Rig::local().await;
    rig.save("a", "1");
    rig.first_sync(&[]).await.exits(0);
    let (name, record) =
        rig.files_in("data/sync").into_iter().find(|(name, _)| name.ends_with(".jsonl")).unwrap();
    let replace = |content: &[u8]| rig.home.write(&format!("data/sync/{name}"), content);
    rig.save("a", "2");
    replace(b"{\"version\":3}\n");
    assert!(rig.sync(&[]).await.exits(1).stderr.contains("Update zeromind"));
    replace(&[&record[..], b"nonsense\n"].concat());
    assert!(rig.sync(&[]).await.exits(1).stderr.contains("conflict a"));
    replace(&[&record[..], b"[\"a\",{\"ha"].concat());
    rig.sync(&[]).await.exits(0);
    assert_eq!(rig.sh("cat a").await, "2");
}

#[tokio::test]
async fn a_new_file_where_the_other_side_has_a_new_folder_is_a_conflict() {
    for (side, winner) in [("folder", ("m/c", "file")), ("world", ("m/c/d", "inside"))] {
        let mut rig = Rig::local().await;
        rig.save("m/c", "file");
        rig.write("m/c/d", "inside").await;
        assert!(rig.first_sync(&[]).await.exits(1).stderr.contains("Conflicts: 2. Failed: 0."));
        rig.sync(&["--prefer", side]).await.exits(0);
        rig.assert_both_have(&files(&[winner])).await;
        assert_eq!(rig.files_in("data/sync/backups").len(), 1);
    }
}
