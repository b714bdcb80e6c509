//! Names as other systems spell them, and what those systems leave lying about.

use super::{Rig, files, named, on_every_service};

on_every_service!(litter_stays_quietly_and_every_other_name_travels_composed);

async fn litter_stays_quietly_and_every_other_name_travels_composed(mut rig: Rig) {
    let not_on_windows = ["Icon\r", "m/x.png:Zone.Identifier"].into_iter().filter(|_| cfg!(unix));
    for litter in
        ["Thumbs.db", "m/desktop.ini", "~$a.docx", ".DS_Store"].into_iter().chain(not_on_windows)
    {
        rig.save(litter, "litter");
    }
    let (astronaut, decomposed) = ("m/👩\u{200d}🚀.png", "cafe\u{301}/e\u{301}.luau");
    rig.save(astronaut, "1");
    rig.save(decomposed, "return 1");
    assert_eq!(rig.first_sync(&[]).await.exits(0).stderr, "");
    assert_eq!(rig.world().await, files(&[("café/é.luau", "return 1"), (astronaut, "1")]));

    rig.sh("echo -n 2 | tee café/é.luau café/new").await;
    rig.sync(&[]).await.exits(0);
    let folder = rig.folder();
    assert!(folder[decomposed] == b"2" && folder["cafe\u{301}/new"] == b"2");
    assert!(rig.sync(&[]).await.exits(0).stdout.ends_with("Up: 0. Down: 0.\n"));
}

#[tokio::test]
async fn a_path_that_is_too_long_cannot_be_made_and_an_old_one_is_named() {
    let mut rig = Rig::local().await;
    rig.start_with(&[("m/a", "1")]).await;
    let deep = vec!["d".repeat(200); 5].join("/");
    rig.sh(&format!("mkdir -p short/{deep}; echo 1 > short/{deep}/f")).await;
    let longer = "l".repeat(100);
    let moved = rig.bash(&format!("mv short {longer}")).await;
    assert!(moved.stderr.contains("over 1024 characters"), "{moved:?}");

    // Earlier releases let that move pass.
    rig.database()
        .execute("UPDATE entries SET path = replace(path, '/short', '/' || ?)", [&longer])
        .unwrap();
    rig.write("m/a", "2").await;
    let stderr = rig.sync(&[]).await.exits(1).stderr;
    assert!(named(&stderr, "failed")[0].starts_with(&longer), "{stderr}");
    assert_eq!(rig.folder(), files(&[("m/a", "2")]));
}

#[cfg(unix)]
#[tokio::test]
#[ignore = "tests/exfat/run mounts the disk for it"]
async fn on_exfat_a_change_of_case_is_a_rename_and_a_twin_deletes_nothing() {
    for rig in [Rig::local().await, Rig::relayed().await] {
        let mut rig = rig.on_exfat();
        rig.start_with(&[("player.luau", "1"), ("art/a", "2"), ("m/other", "3")]).await;
        for (from, to) in [("player.luau", "Player.luau"), ("art", "Art")] {
            let [from, between, to] =
                [from, "between", to].map(|name| rig.home.path("project").join(name));
            std::fs::rename(from, &between).and_then(|()| std::fs::rename(&between, to)).unwrap();
        }
        rig.sync(&[]).await.exits(0);
        rig.assert_both_have(&files(&[("Player.luau", "1"), ("Art/a", "2"), ("m/other", "3")]))
            .await;

        rig.sh("mv Art ART; echo twin > player.luau").await;
        assert_eq!(named(&rig.sync(&[]).await.exits(1).stderr, "failed"), ["player.luau"]);
        rig.sh("rm player.luau; echo -n 4 > m/other").await;
        rig.sync(&[]).await.exits(0);
        rig.assert_both_have(&files(&[("Player.luau", "1"), ("ART/a", "2"), ("m/other", "4")]))
            .await;
    }
}
