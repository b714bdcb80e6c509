//! `upload_file`.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::support::{
    hosted::also_hosted,
    local::text,
    scripted::{Answer, Scripted},
};

async fn with_files(count: usize, bytes: usize) -> Scripted {
    let service = Scripted::start().await;
    for n in 0..count {
        service.home.write(&format!("pack/{n:04}"), vec![n as u8; bytes]);
    }
    service
}

fn pack() -> Value {
    json!({ "local_path": "~/pack", "vfs_path": "/source/pack" })
}

fn paths(service: &Scripted) -> Vec<String> {
    service.scene().calls.iter().map(|call| text(&call["params"]["path"])).collect()
}

#[tokio::test]
async fn many_files_give_progress_and_a_short_summary() {
    let service = with_files(2000, 10).await;
    let mut mcp = service.attached().await;
    let mut arguments = pack();
    arguments["quiet"] = json!("true");
    let summary = mcp.ok("upload_file", arguments).await;
    assert!(
        summary["ok"] == true && summary["uploaded"] == 2000 && summary["bytes"] == 20_000,
        "{summary}"
    );
    assert!(summary.to_string().len() < 500);
    let last = mcp.receive(|message| message["params"]["progress"] == 2000.0).await;
    assert_eq!(last["params"]["total"], 2000.0);
    let sent = json!({ "path": "/source/pack/0001", "quiet": true, "content_b64": BASE64_STANDARD.encode([1; 10]) });
    assert_eq!(service.scene().calls[1]["params"], sent);
}

#[tokio::test]
async fn the_window_is_bounded_and_a_cancellation_stops_the_rest() {
    for (count, bytes, window) in [(150, 10, 64), (4, 3 << 20, 2)] {
        let service = with_files(count, bytes).await;
        service.on_call(|call| {
            if call["method"] == "write_file" { Answer::Silence } else { Answer::Result(json!({})) }
        });
        let mut mcp = service.attached().await;
        let upload = mcp.begin("upload_file", pack()).await;
        service.until(|scene| scene.calls.len() == window).await;
        mcp.notify("notifications/cancelled", json!({ "requestId": upload })).await;
        mcp.ok("guides", json!({})).await;
        let writes = std::mem::take(&mut service.scene().calls);
        assert_eq!(writes.len(), window + 1);
        writes
            .iter()
            .for_each(|call| service.scene().answer(call, Answer::Result(json!({ "ok": true }))));
        tokio::time::sleep(Duration::from_millis(500)).await;
        assert!(service.scene().calls.is_empty());
    }
}

#[tokio::test]
async fn a_large_file_arrives_exactly_from_any_window_and_leaves_no_temporary_file() {
    let service = Scripted::start().await;
    service.on_call(|_| Answer::Result(json!({ "ok": true })));
    let temporary = service.home.path("spool");
    std::fs::create_dir(&temporary).unwrap();
    let variables = [("TMPDIR", temporary.to_str().unwrap())];
    let mut windows = Vec::new();
    // The larger is sent from a temporary file. On the bridge, a later window goes through the first.
    for length in [3_000_001, 1_000_001, 3_000_002] {
        let mut bytes = vec![0; length];
        fastrand::Rng::with_seed(1).fill(&mut bytes);
        service.home.write("project/a é.bin", &bytes);
        let mut mcp = service.attached_with(&variables).await;
        mcp.ok("upload_file", json!({ "local_path": "a é.bin", "vfs_path": "/source/" })).await;
        let sent = service.scene().calls.last().unwrap()["params"].clone();
        assert_eq!(sent["path"], "/source/a é.bin");
        assert!(BASE64_STANDARD.decode(text(&sent["content_b64"])).unwrap() == bytes);
        mcp.ok("world_disconnect", json!({})).await;
        windows.push(mcp);
    }
    let is_file = |entry: std::fs::DirEntry| entry.file_type().unwrap().is_file();
    assert!(!std::fs::read_dir(&temporary).unwrap().flatten().any(is_file));
}

#[tokio::test]
async fn limits_are_checked_before_the_first_write() {
    let service = with_files(3, 1000).await;
    service.home.write("pack/z", [0; 4000]);
    let mut mcp = service.attached_with(&[("ZEROMIND_MAX_MESSAGE_BYTES", "5000")]).await;
    for (limit, phrase) in
        [("max_files", "max_files"), ("max_bytes", "max_bytes"), ("other", "MAX_MESSAGE_BYTES")]
    {
        let mut arguments = pack();
        arguments[limit] = json!(3);
        mcp.fails("upload_file", arguments, "too_large", &[phrase]).await;
    }
    mcp.fails(
        "upload_file",
        json!({ "local_path": "gone", "vfs_path": "/a" }),
        "file_error",
        &["gone"],
    )
    .await;
    assert!(service.scene().calls.is_empty());
}

#[tokio::test]
async fn secrets_and_version_control_stay_here_and_ignored_files_go() {
    let service = Scripted::start().await;
    let key = "-----BEGIN OPENSSH PRIVATE KEY-----\n";
    let files = [
        (".git/config", ""),
        (".env.local", ""),
        ("a/node_modules/b", ""),
        ("a/deploy", key),
        (".gitignore", "*.glb"),
        ("a/b.glb", ""),
    ];
    for (path, content) in files {
        service.home.write(&format!("pack/{path}"), content);
    }
    let mut mcp = service.attached().await;
    service.home.write("pack/copy.txt", service.home.read("config/install.json"));
    #[cfg(unix)]
    std::os::unix::fs::symlink(service.home.path("config"), service.home.path("pack/link"))
        .unwrap();
    let summary = mcp.ok("upload_file", pack()).await;
    let skipped: Vec<_> =
        summary["skipped"].as_array().unwrap().iter().map(|it| text(&it["path"])).collect();
    let expected =
        [".env.local", ".git", ".gitignore", "a/deploy", "a/node_modules", "copy.txt", "link"];
    assert_eq!(skipped, expected[..if cfg!(unix) { 7 } else { 6 }]);
    for path in [
        "~/config/install.json",
        "~/config",
        "~/pack/copy.txt",
        "~/pack/.env.local",
        "~/pack/a/deploy",
    ] {
        mcp.fails("upload_file", json!({ "local_path": path, "vfs_path": "/a" }), "refused", &[])
            .await;
    }
    assert_eq!(paths(&service), ["/source/pack/a/b.glb"]);
}

#[tokio::test]
async fn each_failure_is_named_and_the_other_files_go() {
    let service = with_files(5, 1).await;
    service.on_call(|call| match call["params"]["path"].as_str().unwrap() {
        "/source/pack/0001" => Answer::Error("io", "disk full"),
        "/source/pack/0003" => Answer::Result(json!({ "ok": false, "error": "locked" })),
        _ => Answer::Result(json!({ "ok": true })),
    });
    let summary = service
        .attached()
        .await
        .fails("upload_file", pack(), "upload_incomplete", &["3 of 5"])
        .await;
    let failed = json!([{ "path": "/source/pack/0001", "reason": "disk full" }, { "path": "/source/pack/0003", "reason": "locked" }]);
    assert_eq!((&summary["uploaded"], &summary["failed"]), (&json!(3), &failed));
}

also_hosted!(
    many_files_give_progress_and_a_short_summary,
    the_window_is_bounded_and_a_cancellation_stops_the_rest,
    a_large_file_arrives_exactly_from_any_window_and_leaves_no_temporary_file,
    limits_are_checked_before_the_first_write,
    secrets_and_version_control_stay_here_and_ignored_files_go,
    each_failure_is_named_and_the_other_files_go,
);
