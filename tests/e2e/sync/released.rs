//! What earlier releases stored. The files in `released/` were written by the build of commit 4c02f86.

use std::{os::unix::fs::MetadataExt, path::Path};

use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Rig, files};
use crate::support::{Home, Run};

const GAME: &str = "wld_6544756bef6e4c19a68e";
const SHOP: &str = "wld_55c6e7827019481d8954";
const BOSS: &str = "ast_643cf695df084fe3a050";
const TOWN: &str = "ast_c39b516208764425a31b";

fn hash(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

/// Version 1 knew a folder by its time and its inode. A build for musl had no time.
fn identity(root: &Path, knows_time: bool, inode_offset: u64) -> String {
    let metadata = root.metadata().unwrap();
    let time = metadata.created().ok().filter(|_| knows_time);
    hash(&format!("{:?}", (time, Some(metadata.ino() + inode_offset))))[..16].into()
}

/// Version 1 named the record after the folder's path.
fn save_record(home: &Home, world: &str, identity: &str, lines: &str) {
    let root = home.path("project").canonicalize().unwrap();
    let name = hash(&format!("local {world} main {}", root.display()));
    let header = json!({ "version": 1, "folder": identity });
    home.write(&format!("data/sync/{}.jsonl", &name[..16]), format!("{header}\n{lines}"));
}

#[tokio::test]
async fn the_record_of_version_1_carries_over_from_either_build_and_not_to_a_new_clone() {
    for (knows_time, inode_offset) in [(true, 0), (false, 0), (true, 1)] {
        let mut rig = Rig::local().await;
        rig.sh("mkdir m; echo -n 1 | tee m/deleted m/edited m/same").await;
        rig.save(
            "zeromind.toml",
            format!("version = 1\nworld = '{}'\nname = 'snowboard'\nlocal = true", rig.guid),
        );
        rig.save("m/edited", "2");
        rig.save("m/same", "1");
        let line = |path| format!("{}\n", json!([path, { "hash": hash("1"), "stamp": 7 }]));
        let lines = ["m/deleted", "m/edited", "m/same"].map(line).concat();
        let identity = identity(&rig.home.path("project"), knows_time, inode_offset);
        save_record(&rig.home, &rig.guid, &identity, &lines);
        if inode_offset == 0 {
            rig.sync(&[]).await.exits(0);
            rig.assert_both_have(&files(&[("m/edited", "2"), ("m/same", "1")])).await;
        } else {
            rig.sync(&[]).await.exits(1);
            assert_eq!(rig.sh("cat m/*").await, "111");
        }
    }
}

/// The world `game` and its synced folder. It has the starter `easing` installed, and the world `shop`
/// mounted, whose `lamp/wick.luau` it has edited from 7 to 8. `boss` was built with a `health` of 100,
/// which has since been published as 200.
fn released_home() -> Home {
    let home = Home::new();
    home.write("data/local/zeromind.db", include_bytes!("released/zeromind.db"));
    let archive = flate2::read::GzDecoder::new(&include_bytes!("released/game.tgz")[..]);
    tar::Archive::new(archive).unpack(home.path("project")).unwrap();
    let (_, lines) = include_str!("released/record.jsonl").split_once('\n').unwrap();
    save_record(&home, GAME, &identity(&home.path("project"), true, 0), lines);
    home
}

#[track_caller]
fn output(home: &Home, args: &[&str]) -> String {
    let mut command = home.zeromind(args);
    command.env("ZEROMIND_CONFIG_DIR", home.path("data")).run().exits(0).stdout
}

#[test]
fn a_synced_folder_goes_on_from_its_last_sync_and_gets_its_library() {
    let home = released_home();
    home.write("project/a.txt", "in the folder");
    std::fs::remove_file(home.path("project/gone.txt")).unwrap();
    output(&home, &["bash", "-c", "echo -n 'in the world' > b.txt"]);
    output(&home, &["sync"]);
    let listed = output(&home, &["bash", "-c", "cat a.txt; echo; echo *"]);
    assert_eq!(listed, "in the folder\na.txt b.txt easing libs main.luau\n");
    assert_eq!(home.read("project/b.txt"), "in the world");
    assert!(home.read("project/libs/@shop/lamp/wick.luau").contains('8'));
    assert!(output(&home, &["run", "main.luau"]).starts_with(r#"{"result":8,"#));
    output(&home, &["test"]);
    let push = "zm add . && zm commit -m a && zm push 2>&1; true";
    assert!(output(&home, &["bash", "-c", push]).contains("install that library again"));
    output(&home, &["call", "zeromind_install", &json!({ "world": SHOP }).to_string()]);
    assert!(output(&home, &["bash", "-c", "cat libs/@shop/lamp/wick.luau"]).contains('8'));
}

#[test]
fn published_assets_keep_their_guids_and_kinds_and_still_install() {
    let home = released_home();
    let call =
        |tool, arguments: serde_json::Value| output(&home, &["call", tool, &arguments.to_string()]);
    for (kind, guid) in [("component", BOSS), ("scene", TOWN)] {
        assert!(call("zeromind_search", json!({ "kind": kind })).contains(guid), "{kind}");
    }
    call("zeromind_install", json!({ "guid": BOSS }));
    assert!(output(&home, &["bash", "-c", "cat health/init.luau"]).contains("100"));

    let pushed = output(&home, &["bash", "--world", "parts", "-c", "zm push"]);
    assert!(!pushed.contains("withdrew"), "{pushed}");
    assert!(call("zeromind_search", json!({ "kind": "component" })).contains(BOSS));
}
