//! No version goes for good: the copies, the question before a large deletion, and saves during a sync.

use std::{
    fs,
    sync::Arc,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use super::{Rig, files, folder_of_copies, named, on_every_service};

on_every_service!(
    what_is_deleted_on_either_side_or_replaced_in_the_folder_is_kept_under_its_path,
    with_no_room_for_a_copy_nothing_is_deleted,
    a_large_share_is_not_deleted_unasked,
    a_stand_in_is_never_the_file,
);

async fn what_is_deleted_on_either_side_or_replaced_in_the_folder_is_kept_under_its_path(
    mut rig: Rig,
) {
    let taken = [("a/x", "deleted here"), ("b/x", "deleted there"), ("c/d/x", "replaced")];
    rig.start_with(&taken).await;
    rig.delete("a/x");
    rig.sh("rm b/x; echo new > c/d/x").await;
    let stderr = rig.sync(&[]).await.exits(0).stderr;
    assert_eq!(rig.files_in(folder_of_copies(&stderr)), files(&taken));
}

async fn with_no_room_for_a_copy_nothing_is_deleted(mut rig: Rig) {
    rig.start_with(&[("m/a", "1"), ("m/b", "1"), ("m/c", "1"), ("m/d", "1")]).await;
    rig.home.write(&format!("{}/sync/replaced", rig.config_dir()), "a file is in the folder's way");
    let all = rig.folder();
    rig.sh("rm m/a; echo 2 > m/b").await;
    assert!(rig.sync(&[]).await.exits(1).stderr.contains("cannot keep a copy of m/a"));
    assert_eq!(rig.folder(), all);
    rig.delete("m/c");
    assert!(
        rig.sync(&["--only", "up"]).await.exits(1).stderr.contains("cannot keep a copy of m/c")
    );
    assert_eq!(rig.sh("cat m/c").await, "1");
}

async fn a_large_share_is_not_deleted_unasked(mut rig: Rig) {
    (0..30).for_each(|n| rig.save(&format!("m/{n}"), n.to_string()));
    rig.start_with(&[("m/empty", "")]).await;
    let all = rig.folder();
    for (loss, said) in [
        ("rm m/*; touch m/new", "all the files"),
        ("rm m/?? m/[1-9] m/empty", "30 of the 31 files"),
    ] {
        rig.sh(loss).await;
        assert!(
            rig.sync(&[]).await.exits(1).stderr.contains(&format!("The world has lost {said}"))
        );
        assert_eq!(rig.folder(), all);
        rig.sh("rm -f m/new").await;
        rig.sync(&["--prefer", "folder"]).await.exits(0);
        rig.assert_both_have(&all).await;
    }
}

async fn a_stand_in_is_never_the_file(mut rig: Rig) {
    let real = [("art/a.png", "real"), ("art/b.png", "real"), ("art/c.png", "real")];
    rig.start_with(&real).await;
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 4\n";
    rig.save("art/a.png", pointer);
    rig.delete("art/b.png");
    rig.save("art/.b.png.icloud", "bplist00");
    rig.write("art/c.png", pointer).await;
    let stderr = rig.sync(&[]).await.exits(0).stderr;
    assert_eq!(named(&stderr, "skipped"), ["art/a.png", "art/b.png", "art/c.png"]);
    assert_eq!(rig.sh("cat art/a.png art/b.png").await, "realreal");
    assert_eq!(rig.folder()["art/c.png"], b"real");
}

#[tokio::test]
async fn copies_last_for_30_days_whatever_their_size_and_then_go() {
    let mut rig = Rig::local().await;
    rig.start_with(&[("m/a", "0")]).await;
    let mut folders = Vec::new();
    for version in 1..4 {
        rig.write("m/a", version.to_string()).await;
        folders
            .push(std::path::PathBuf::from(folder_of_copies(&rig.sync(&[]).await.exits(0).stderr)));
        fs::File::create(folders[version - 1].join("art")).unwrap().set_len(400 << 20).unwrap();
        #[cfg(unix)]
        if let [old, recent] = &folders[..] {
            for (folder, days) in [(old, 32), (recent, 30)] {
                let time = std::time::SystemTime::now() - Duration::from_hours(24 * days);
                fs::File::open(folder).unwrap().set_modified(time).unwrap();
            }
        }
    }
    let kept: Vec<_> = folders.iter().map(|folder| folder.join("m/a").exists()).collect();
    assert_eq!(kept, [!cfg!(unix), true, true]);
}

#[tokio::test]
async fn a_large_file_travels_both_ways_and_is_kept_when_deleted() {
    let mut rig = Rig::local().await;
    let content: Vec<u8> = (0..11u32 << 20).map(|n| (n % 251) as u8).collect();
    rig.save("art/big.bin", &content);
    rig.start_with(&[("m/a", "1"), ("m/b", "1")]).await;
    rig.sh("mv art/big.bin art/moved.bin").await;
    rig.sync(&[]).await.exits(0);
    assert!(rig.folder()["art/moved.bin"] == content);
    rig.delete("art/moved.bin");
    assert!(
        rig.sync(&[]).await.exits(1).stderr.contains("has lost 1 of the 3 files (11 of 11 MiB)")
    );
    let stderr = rig.sync(&["--prefer", "folder"]).await.exits(0).stderr;
    assert!(rig.files_in(folder_of_copies(&stderr))["art/moved.bin"] == content);
}

/// The save comes a little later each round, from the moment that the download shows beside its file.
#[tokio::test]
async fn a_save_during_a_download_survives() {
    let mut rig = Rig::local().await;
    rig.start_with(&[("m/a", "0")]).await;
    for round in 0..24 {
        rig.write("m/a", vec![round; 300_000]).await;
        let (folder, has_ended) = (rig.home.path("project/m"), Arc::new(AtomicBool::new(false)));
        let (save, saver_may_end) = (format!("save {round}"), has_ended.clone());
        let content = save.clone();
        let saver = thread::spawn(move || {
            while fs::read_dir(&folder).unwrap().count() == 1
                && !saver_may_end.load(Ordering::Relaxed)
            {}
            thread::sleep(Duration::from_micros(20 * u64::from(round).pow(2)));
            let target = if round % 2 == 0 { "a" } else { "a~" };
            fs::write(folder.join(target), content).unwrap();
            fs::rename(folder.join(target), folder.join("a")).ok();
        });
        rig.sync(&[]).await;
        has_ended.store(true, Ordering::Relaxed);
        saver.join().unwrap();
        assert!(rig.folder() == files(&[("m/a", &save)]), "round {round}");
        rig.sync(&["--prefer", "folder"]).await.exits(0);
    }
}
