//! Random edits, deletions and renames on both sides, with syncs that are killed on the way.

use std::{collections::BTreeSet, process::Stdio, time::Instant};

use super::{Rig, on_every_service};
use crate::support::number_from_env;

on_every_service!(no_version_that_was_written_last_is_ever_lost);

const PATHS: [&str; 6] = ["a", "b", "c", "d/e", "d/f", "g/h/i"];

async fn no_version_that_was_written_last_is_ever_lost(mut rig: Rig) {
    let seed = number_from_env("ZEROMIND_SOAK_SEED", 1) as u64;
    let turns = number_from_env("ZEROMIND_SYNC_TURNS", 40);
    let mut random = fastrand::Rng::with_seed(seed);
    rig.save("anchor", "stays");
    let started = Instant::now();
    rig.first_sync(&[]).await.exits(0);
    let mut usual_time = started.elapsed();
    // Each path and content that a user wrote, and that no user has since replaced or deleted.
    let mut owed = BTreeSet::<(String, Vec<u8>)>::new();
    // A file that is renamed and renamed back looks unchanged, so that is no new version.
    let (mut ever_written, mut kills) = (BTreeSet::new(), 0);

    for turn in 0..turns {
        for edit in 0..random.usize(1..5) {
            let in_folder = random.bool();
            let side = if in_folder { rig.folder() } else { rig.world().await };
            let [path, other] = [(); 2].map(|()| PATHS[random.usize(..PATHS.len())]);
            let (deleted, written) = match (random.usize(..4), side.get(path)) {
                (0, Some(_)) => (Some(path), None),
                (1, Some(content)) if path != other => (Some(path), Some((other, content.clone()))),
                _ => (None, Some((path, [&[0xff, edit as u8][..], &turn.to_le_bytes()].concat()))),
            };
            for replaced in deleted.iter().chain(written.as_ref().map(|(path, _)| path)) {
                side.get(*replaced).map(|old| owed.remove(&(replaced.to_string(), old.clone())));
            }
            if let Some((path, content)) = written {
                if in_folder {
                    rig.save(path, &content)
                } else {
                    rig.write(path, &content).await
                }
                let version = (path.to_owned(), content);
                owed.extend(ever_written.insert(version.clone()).then_some(version));
            }
            match deleted {
                Some(path) if in_folder => rig.delete(path),
                Some(path) => _ = rig.sh(&format!("rm {path}")).await,
                None => {}
            }
        }

        let args: &[_] = [
            &["sync"][..],
            &["sync"],
            &["sync", "--prefer", "folder"],
            &["sync", "--prefer", "world"],
        ][random.usize(..4)];
        let mut command = tokio::process::Command::from(rig.zeromind(args));
        let (started, mut sync) =
            (Instant::now(), command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        // The transfers are in the later part of a run.
        let patience =
            usual_time.mul_f64(if turn % 4 == 0 { 1000.0 } else { 0.5 + random.f64() / 2.0 });
        if tokio::time::timeout(patience, sync.wait()).await.is_ok() {
            usual_time = started.elapsed();
        } else {
            sync.kill().await.unwrap();
            kills += 1;
            rig.quiet().await;
        }

        let (folder, world) = (rig.folder(), rig.world().await);
        let backups = rig.files_in(&format!("{}/sync/backups", rig.config_dir()));
        for (path, content) in &owed {
            let is_saved = backups.iter().any(|(name, it)| name.ends_with(path) && it == content);
            let is_there = [&folder, &world].iter().any(|side| side.get(path) == Some(content));
            assert!(is_there || is_saved, "seed {seed}, turn {turn}: {path} lost {content:?}");
        }
    }
    assert!(kills > 0, "no sync was killed");
    rig.sync(&["--prefer", "folder"]).await.exits(0);
    rig.assert_both_have(&rig.folder()).await;
}
