use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::json;

use super::{Local, Stack, World, fresh};

#[tokio::test]
async fn files_read_back_as_text_bytes_images_and_listings() {
    let (_local, mut world) = fresh().await;
    world.write("/zero/source/a/t.txt", "one\ntwo\nthree").await;
    world.write("/source/a-b", "").await;
    let part = world.call("read_file", json!({"path": "a/t.txt", "offset": 2, "limit": 1})).await;
    assert_eq!(part, json!({"content": "two\n", "total_lines": 3}));
    assert_eq!(world.call("read_file", json!({"path": "a-b"})).await, json!({"content": ""}));

    for (bytes, field) in [(&b"\xff\x00"[..], "content_b64"), (b"\x89PNG\r\n\x1a\n..", "data")] {
        let encoded = BASE64.encode(bytes);
        world.call("write_file", json!({"path": "/tmp/bin", "content_b64": encoded})).await;
        assert_eq!(world.call("read_file", json!({"path": "/tmp/bin"})).await[field], encoded);
    }
    assert_eq!(
        world.call("read_file", json!({"path": "/source"})).await["entries"],
        json!([{"name": "a", "type": "folder"}, {"name": "a-b", "type": "file", "size": 0}])
    );
    world.refuses("read_file", json!({"path": "/source/no"}), "not_found: ").await;
    world.refuses("write_file", json!({"path": "a", "content": ""}), "is a folder").await;
    world.refuses("write_file", json!({"path": "a-b/c", "content": ""}), "is a file").await;
    world.refuses("write_file", json!({"path": "a/t.txt"}), "exactly one").await;
    world.raises("vfs.remove('a')", "pass { recursive = true }").await;
    assert_eq!(
        world.eval("vfs.remove('a', true) return vfs.walk('.')").await,
        json!(["/source/a-b"])
    );
}

#[tokio::test]
async fn processes_share_files_and_lose_no_edit() {
    let (local, mut first) = fresh().await;
    let second = Stack::start_in(local.stack.home.clone());
    let second = Local { owner: local.owner.at(&second), stack: second };
    first.write("tally", "$").await;
    let append = async |mut world: World| {
        for _ in 0..50 {
            world
                .call("edit_file", json!({"path": "tally", "old_string": "$", "new_string": "x$"}))
                .await;
        }
    };
    tokio::join!(append(local.attach(&first.guid).await), append(second.attach(&first.guid).await));
    assert_eq!(first.eval("return #vfs.read('tally')").await, 101);
}

#[tokio::test]
async fn an_edit_changes_exactly_what_it_names() {
    let (_local, mut world) = fresh().await;
    world.write("f", "\u{feff}a\r\nb\r\na\r\n").await;
    let edit = |old, new, all| json!({"path": "f", "old_string": old, "new_string": new, "replace_all": all});
    world.refuses("edit_file", edit("a", "x", false), "occurs 2 times").await;
    world.refuses("edit_file", edit("z", "x", false), "not in it").await;
    world.refuses("edit_file", edit("", "x", true), "old_string is empty").await;
    world.call("edit_file", edit("a\nb", "a\nc\nd", false)).await;
    assert_eq!(world.call("edit_file", edit("a", "é", true)).await["replacements"], 2);
    assert_eq!(world.eval("return vfs.read('f')").await, "\u{feff}é\r\nc\r\nd\r\né\r\n");
}
