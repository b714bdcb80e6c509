//! Engines that lack a command, damage bytes, are in play mode or go away.

use serde_json::{Value, json};

use super::{Rig, files};
use crate::support::{
    hosted::{CONTRARY, DIALECT, PLAIN, also_hosted, is_hosted},
    local::text,
    scripted::Answer,
};

also_hosted!(
    without_sha256sum_luau_does_the_hashing,
    damaged_bytes_are_reported_and_never_saved,
    a_listing_that_is_cut_or_incomplete_deletes_nothing,
    nothing_is_synced_in_play_mode,
    an_edit_made_during_the_sync_is_not_overwritten,
    a_write_whose_answer_was_lost_is_settled_by_the_next_sync,
    a_sync_with_nothing_to_do_takes_two_calls,
    a_listing_with_its_middle_cut_out_is_asked_for_in_parts,
    the_shell_hashes_an_upload_where_it_can,
);

fn rewrite(params: &mut Value, field: &str, from: &str, to: &str) -> Option<Answer> {
    if params[field].is_string() {
        params[field] = json!(text(&params[field]).replace(from, to));
    }
    None
}

#[tokio::test]
async fn a_skill_that_is_attached_to_each_reply_does_not_stop_a_sync() {
    for dialect in [PLAIN, CONTRARY] {
        let mut rig = DIALECT.scope(dialect, Rig::relayed()).await;
        rig.service().scene().hosted.open_skill = Some(r#"{"ok":false} is how a build fails."#);
        rig.save("up", "1");
        rig.write("down.txt", "2").await;
        rig.first_sync(&[]).await.exits(0);
        rig.assert_both_have(&files(&[("down.txt", "2"), ("up", "1")])).await;
    }
}

async fn synced(paths: &[&str]) -> Rig {
    let rig = Rig::relayed().await;
    paths.iter().for_each(|path| rig.save(path, "1"));
    rig.first_sync(&[]).await.exits(0);
    rig
}

#[tokio::test]
async fn without_sha256sum_luau_does_the_hashing() {
    let mut rig = synced(&["a b", "c"]).await;
    rig.tamper(|_, params| rewrite(params, "command", "sha256sum", "false"));
    rig.save("c", "2");
    rig.write("d.txt", "").await;
    assert!(rig.sync(&[]).await.exits(0).stdout.ends_with(" Up: 1. Down: 1.\n"));
    rig.assert_both_have(&files(&[("a b", "1"), ("c", "2"), ("d.txt", "")])).await;
}

#[tokio::test]
async fn damaged_bytes_are_reported_and_never_saved() {
    let mut rig = synced(&["image.png", "text.txt"]).await;
    rig.write("image.png", b"\xff").await;
    rig.write("text.txt", "2").await;
    let lossy = r#"pcall(function() return (vfs.read(path):gsub("\255", "\u{fffd}")) end)"#;
    for hasher in ["sha256sum", "false"] {
        rig.tamper(move |_, params| {
            rewrite(params, "command", "sha256sum", hasher);
            rewrite(params, "code", "pcall(vfs.read, path)", lossy)
        });
        assert!(rig.sync(&[]).await.exits(1).stderr.starts_with("failed image.png: "));
        assert_eq!(rig.folder(), files(&[("image.png", "1"), ("text.txt", "2")]));
    }
    rig.tamper(|_, params| rewrite(params, "content_b64", "M", "N"));
    rig.save("text.txt", "3");
    assert!(
        rig.sync(&[]).await.exits(1).stderr.contains("failed text.txt: the world has other bytes")
    );
    rig.sync(&[]).await.exits(1);
    assert_eq!(rig.folder()["text.txt"], b"3");
}

#[tokio::test]
async fn a_listing_that_is_cut_or_incomplete_deletes_nothing() {
    let rig = synced(&["a.txt", "b.txt"]).await;
    for (from, to) in
        [(" && echo end-of-listing", " | head -1"), ("-type f", "-type f -name a.txt")]
    {
        rig.tamper(move |_, params| rewrite(params, "command", from, to));
        rig.sync(&[]).await;
        assert_eq!(rig.folder().len(), 2);
    }
}

#[tokio::test]
async fn nothing_is_synced_in_play_mode() {
    let mut rig = synced(&["a"]).await;
    rig.save("a", "2");
    let playing = json!({ "result": "", "state": { "mode": "play" } });
    rig.tamper(move |method, _| (method == "execute").then(|| Answer::Result(playing.clone())));
    assert!(rig.sync(&[]).await.exits(1).stderr.contains("play mode"));
    assert_eq!(rig.sh("cat a").await, "1");
}

#[tokio::test]
async fn an_edit_made_during_the_sync_is_not_overwritten() {
    let mut rig = synced(&["deleted", "down.txt", "up"]).await;
    rig.save("up", "2");
    rig.delete("deleted");
    rig.write("down.txt", "2").await;
    let home = rig.home.clone();
    let edits = "vfs.write('up', 'late') vfs.write('deleted', 'late') return sync.remove(";
    rig.tamper(move |_, params| {
        if params["code"].as_str().is_some_and(|code| code.contains("return sync.read(")) {
            home.write("project/down.txt", "late");
        }
        rewrite(params, "code", "return sync.remove(", edits)
    });
    assert!(rig.sync(&[]).await.exits(1).stderr.contains("Conflicts: 3."));
    assert_eq!(rig.folder(), files(&[("down.txt", "late"), ("up", "2")]));
    assert_eq!(rig.sh("cat deleted down.txt up").await, "late2late");
}

#[tokio::test]
async fn a_write_whose_answer_was_lost_is_settled_by_the_next_sync() {
    let mut rig = synced(&["a"]).await;
    rig.save("a", "2");
    let mut has_written = false;
    rig.tamper(move |method, _| {
        has_written |= method == "write_file";
        (has_written && method == "execute").then_some(Answer::Error("engine_gone", "It crashed."))
    });
    assert!(rig.sync(&[]).await.exits(1).stderr.contains("Nothing is lost"));
    rig.tamper(|_, _| None);
    // Against the last finished sync, this would look like no edit at all.
    rig.save("a", "1");
    rig.sync(&[]).await.exits(0);
    rig.assert_both_have(&files(&[("a", "1")])).await;
}

#[tokio::test]
async fn a_sync_with_nothing_to_do_takes_two_calls() {
    let names: Vec<_> = (0..100).map(|n| n.to_string()).collect();
    let rig = synced(&names.iter().map(String::as_str).collect::<Vec<_>>()).await;
    rig.service().scene().calls.clear();
    rig.sync(&[]).await.exits(0);
    // On a busy machine a call may become a task, which is then waited for.
    let calls = rig.service().scene().calls.clone();
    let follows_task = |call: &&Value| {
        call["method"] == "wait" || call["params"].to_string().contains("return tasks.")
    };
    assert_eq!(calls.len() - calls.iter().filter(follows_task).count(), 2);
}

#[tokio::test]
async fn a_listing_with_its_middle_cut_out_is_asked_for_in_parts() {
    let mut rig = Rig::relayed().await;
    rig.sh("mkdir m; for n in $(seq 120); do echo $n > m/$n; done").await;
    rig.tamper_with_replies(|reply| {
        let Some(stdout) = reply.pointer_mut("/result/stdout") else { return };
        let printed = text(stdout);
        let lines: Vec<_> = printed.lines().collect();
        if lines.len() > 100 {
            *stdout = json!(
                [&lines[..50], &["... output truncated ..."], &lines[lines.len() - 50..]]
                    .concat()
                    .join("\n")
            );
        }
    });
    rig.first_sync(&[]).await.exits(0);
    assert_eq!((rig.folder().len(), rig.folder()), (120, rig.world().await));
}

#[tokio::test]
async fn the_shell_hashes_an_upload_where_it_can() {
    let rig = synced(&[]).await;
    rig.save("art/a.bin", [0; 1000]);
    rig.save("m/a.luau", "return 1");
    rig.sync(&[]).await.exits(0);
    let calls = rig.service().scene().calls.clone();
    let first_write = calls.iter().position(|call| call["method"] == "write_file").unwrap();
    assert!(!json!(calls[first_write..]).to_string().contains("return sync.hash("));
    if is_hosted() {
        let quiet = calls.iter().filter(|call| call["params"]["quiet"] == true);
        assert!(quiet.map(|call| &call["params"]["path"]).eq(["/zero/source/art/a.bin"]));
        let mut scripts = calls.iter().filter(|call| call["method"] == "execute");
        assert!(scripts.all(|call| call["params"]["strict"] == false));
    }
}

#[tokio::test]
async fn a_tab_that_switches_its_world_during_a_sync_deletes_nothing() {
    for dialect in [PLAIN, CONTRARY] {
        let paths = ["m/1", "m/2", "m/3", "m/4", "m/5", "m/6", "m/7", "m/8", "m/9"];
        let mut rig = DIALECT.scope(dialect, synced(&paths)).await;
        // The one engine of the rig stands for the other world, which has only some of the files.
        rig.sh("rm m/1 m/2").await;
        let service = rig.service().clone();
        rig.tamper(move |_, _| {
            service.scene().load("ses_1", "wld_other", "main");
            None
        });
        rig.sync(&[]).await.exits(1);
        assert_eq!(rig.folder().len(), 9);
    }
}
