//! `--watch`.

use std::time::Duration;

use tokio::time::sleep;

use super::{Rig, Watch, files, on_every_service};
use crate::support::{Run, hosted::also_hosted, scripted::Answer};

on_every_service!(
    changes_on_either_side_are_followed,
    emptying_the_folder_deletes_nothing,
    a_file_that_is_deleted_is_kept
);
also_hosted!(a_watch_outlives_a_reload_and_an_outage);

async fn changes_on_either_side_are_followed(mut rig: Rig) {
    let mut watch = Watch::start(&rig).await;
    rig.save("new/deep/c", "3");
    watch.says("up   new/deep/c").await;
    // As editors save: another file takes its place.
    rig.save(".a.swp", "4");
    std::fs::rename(rig.home.path("project/.a.swp"), rig.home.path("project/a.txt")).unwrap();
    watch.says("up   a.txt").await;
    rig.write("b.txt", "5").await;
    watch.says("down b.txt").await;
    std::fs::rename(rig.home.path("project/new"), rig.home.path("project/old")).unwrap();
    watch.says("up   old/deep/c").await;
    rig.sync(&[]).await.exits(0);
    rig.sh("rm b.txt").await;
    watch.says("down b.txt (deleted)").await;
    rig.assert_both_have(&files(&[("a.txt", "4"), ("old/deep/c", "3")])).await;
}

async fn emptying_the_folder_deletes_nothing(mut rig: Rig) {
    let mut watch = Watch::start(&rig).await;
    rig.save("c.txt", "3");
    watch.says("up   c.txt").await;
    for path in ["a.txt", "b.txt", "c.txt"] {
        rig.delete(path);
    }
    watch.says("waiting: The folder has lost all").await;
    assert_eq!(rig.world().await.len(), 3);
    rig.sync(&["--prefer", "world"]).await.exits(0);
    watch.says("Syncing again").await;
}

#[tokio::test]
async fn a_watch_outlives_a_reload_and_an_outage() {
    let mut rig = Rig::relayed().await;
    let mut watch = Watch::start(&rig).await;
    rig.service().scene().close_tab("ses_1");
    rig.service().scene().close_sockets(1012);
    rig.save("a.txt", "offline");
    watch.says("waiting: ").await;
    rig.service().scene().open_tab("ses_2", "wld_snow");
    watch.says("up   a.txt").await;
    assert_eq!(rig.sh("cat a.txt").await, "offline");
}

#[tokio::test]
async fn a_watch_goes_on_when_its_world_is_back_from_the_trash() {
    let rig = Rig::local().await;
    let mut watch = Watch::start(&rig).await;
    let call = |tool| rig.zeromind(&["call", tool, r#"{"name":"snowboard"}"#]).run().exits(0);
    call("world_delete");
    rig.save("c", "3");
    watch.says("waiting: You have no world").await;
    call("world_restore");
    watch.says("up   c").await;
}

async fn a_file_that_is_deleted_is_kept(mut rig: Rig) {
    let mut watch = Watch::start(&rig).await;
    rig.write("m/new", "the agent's").await;
    watch.says("down m/new").await;
    rig.delete("m/new");
    watch.says("up   m/new (deleted)").await;
    assert_eq!(rig.copies(), [("m/new".into(), "the agent's".into())]);
}

/// The pauses here are shorter than the watch's. On a busy machine they may stretch, and a round is then void.
#[tokio::test]
async fn a_file_is_not_sent_while_it_is_being_written() {
    let mut rig = Rig::local().await;
    let mut watch = Watch::start(&rig).await;
    for (path, parts, allowed_gap) in
        [("a.txt", [0, 5].as_slice(), 250), ("art.bin", &[2 << 20, 3 << 20, 4 << 20], 900)]
    {
        for round in 1.. {
            let started = std::time::Instant::now();
            for size in parts {
                rig.save(path, vec![round; *size]);
                sleep(Duration::from_millis(60)).await;
            }
            let is_valid = started.elapsed() < Duration::from_millis(allowed_gap);
            watch.says(&format!("up   {path}")).await;
            rig.sync(&[]).await.exits(0);
            rig.write("b.txt", format!("{path} {round}")).await;
            let later = watch.says("down b.txt").await;
            if is_valid {
                assert!(!later.contains(&format!("up   {path}")), "{later:?}");
                assert_eq!(
                    rig.sh(&format!("wc -c < {path}")).await.trim().parse().ok().as_ref(),
                    parts.last()
                );
                break;
            }
        }
    }
}

#[tokio::test]
async fn a_world_that_is_emptied_file_by_file_stops_the_watch_early() {
    let mut rig = Rig::local().await;
    (0..600).for_each(|n| rig.save(&format!("m{}/{n}", n % 20), n.to_string()));
    let mut watch = Watch::start(&rig).await;
    for folder in 0..20 {
        rig.sh(&format!("rm -r m{folder}")).await;
        sleep(Duration::from_millis(60)).await;
    }
    watch.says("waiting: The world has lost").await;
    let (left, kept) = (rig.folder().len(), rig.copies().len());
    assert!(left > 400 && left + kept == 602, "{left} are left, and {kept} kept");
}

/// Windows does not delete a program's working folder.
#[cfg(unix)]
#[tokio::test]
async fn a_watch_goes_on_in_a_folder_that_is_made_anew() {
    let rig = Rig::local().await;
    let mut watch = Watch::start(&rig).await;
    let checkout = rig.files_in("project");
    std::fs::remove_dir_all(rig.home.path("project")).unwrap();
    watch.says("waiting: ").await;
    checkout.iter().for_each(|(path, content)| rig.save(path, content));
    watch.says("Syncing again").await;
    rig.save("m/c", "3");
    watch.says("up   m/c").await;
}

#[tokio::test]
async fn a_file_that_failed_once_is_tried_again() {
    let rig = Rig::relayed().await;
    let (mut watch, mut has_failed) = (Watch::start(&rig).await, false);
    rig.tamper(move |method, _| {
        let fails = method == "write_file" && !std::mem::replace(&mut has_failed, true);
        fails.then_some(Answer::Error("script_error", "The file is locked."))
    });
    rig.save("a.txt", "2");
    watch.says("up   a.txt").await;
}

#[tokio::test]
async fn a_busy_file_starves_nothing() {
    let mut rig = Rig::local().await;
    let mut watch = Watch::start(&rig).await;
    let home = rig.home.clone();
    let logging = tokio::spawn(async move {
        for line in 0.. {
            home.write("project/game.log", line.to_string());
            sleep(Duration::from_millis(2)).await;
        }
    });
    rig.delete("a.txt");
    watch.says("up   a.txt (deleted)").await;
    rig.write("b.txt", "3").await;
    watch.says("down b.txt").await;
    rig.save("c.txt", "4");
    watch.says("up   c.txt").await;
    logging.abort();
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn only_synced_folders_are_watched_and_a_change_with_no_event_is_found() {
    let rig = Rig::local().await;
    rig.save(".gitignore", "build/\n");
    (0..50).for_each(|n| {
        ["node_modules", "build"].iter().for_each(|top| rig.save(&format!("{top}/{n}/a"), ""))
    });
    let mut watch = Watch::start(&rig).await;
    rig.save("m/c", "3");
    watch.says("up   m/c").await;
    std::fs::hard_link(rig.home.path("project/a.txt"), rig.home.path("elsewhere")).unwrap();
    sleep(Duration::from_millis(300)).await;
    rig.home.write("elsewhere", "no event tells of this");
    watch.says("up   a.txt").await;
    let descriptors =
        std::fs::read_dir(format!("/proc/{}/fdinfo", watch.process.id().unwrap())).unwrap();
    let listing: String =
        descriptors.filter_map(|entry| std::fs::read_to_string(entry.ok()?.path()).ok()).collect();
    assert_eq!(listing.matches("inotify wd:").count(), 2);
}
