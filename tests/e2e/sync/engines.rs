//! Engines that lack a command, damage bytes, are in play mode or go away.

use serde_json::{Value, json};

use super::{Rig, files};
use crate::support::{
    hosted::{CONTRARY, DIALECT, PLAIN, also_hosted},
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
        rig.write("down", "2").await;
        rig.first_sync(&[]).await.exits(0);
        rig.assert_both_have(&files(&[("down", "2"), ("up", "1")])).await;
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
    rig.write("d", "").await;
    assert!(rig.sync(&[]).await.exits(0).stdout.ends_with(" Up: 1. Down: 1.\n"));
    rig.assert_both_have(&files(&[("a b", "1"), ("c", "2"), ("d", "")])).await;
}

#[tokio::test]
async fn damaged_bytes_are_reported_and_never_saved() {
    let mut rig = synced(&["image", "text"]).await;
    rig.write("image", b"\xff").await;
    rig.write("text", "2").await;
    let lossy = r#"pcall(function() return (vfs.read(path):gsub("\255", "\u{fffd}")) end)"#;
    for hasher in ["sha256sum", "false"] {
        rig.tamper(move |_, params| {
            rewrite(params, "command", "sha256sum", hasher);
            rewrite(params, "code", "pcall(vfs.read, path)", lossy)
        });
        assert!(rig.sync(&[]).await.exits(1).stderr.starts_with("failed image: "));
        assert_eq!(rig.folder(), files(&[("image", "1"), ("text", "2")]));
    }
    rig.tamper(|_, params| rewrite(params, "content_b64", "M", "N"));
    rig.save("text", "3");
    assert!(rig.sync(&[]).await.exits(1).stderr.contains("failed text: the world has other bytes"));
    rig.sync(&[]).await.exits(1);
    assert_eq!(rig.folder()["text"], b"3");
}

#[tokio::test]
async fn a_listing_that_is_cut_or_incomplete_deletes_nothing() {
    let rig = synced(&["a", "b"]).await;
    for (from, to) in [(" && echo end-of-listing", " | head -1"), ("-type f", "-type f -name a")] {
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
    let mut rig = synced(&["deleted", "down", "up"]).await;
    rig.save("up", "2");
    rig.delete("deleted");
    rig.write("down", "2").await;
    let home = rig.home.clone();
    let edits = "vfs.write('up', 'late') vfs.write('deleted', 'late') return sync.remove(";
    rig.tamper(move |_, params| {
        if params["code"].as_str().is_some_and(|code| code.contains("return sync.read(")) {
            home.write("project/down", "late");
        }
        rewrite(params, "code", "return sync.remove(", edits)
    });
    assert!(rig.sync(&[]).await.exits(1).stderr.contains("Conflicts: 3."));
    assert_eq!(rig.folder(), files(&[("down", "late"), ("up", "2")]));
    assert_eq!(rig.sh("cat deleted down up").await, "late2late");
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
    assert_eq!(rig.service().scene().calls.len(), 2);
}
