//! The log, and the report that quotes it.

use std::{fs, process::Stdio};

use serde_json::json;
use tokio::io::AsyncReadExt;

use crate::support::{
    Home, Run,
    mcp::Mcp,
    scripted::{Answer, Scripted, eventually, reply},
};

const LOG: &str = "config/zeromind.log";
const PRIVATE: &str = "private_words";

/// Meets an unknown frame, a failing poll and a failing request, which all quote `PRIVATE`.
async fn run_into_trouble(service: &Scripted, mcp: &mut Mcp) {
    mcp.ok("world_connect", json!({ "name": "snowboard" })).await;
    service.scene().send(json!({ "type": "weather.changed", "message": PRIVATE }));
    mcp.ok("write_file", json!({ "path": PRIVATE, "content": PRIVATE })).await;
    service.on_call(|_| Answer::Error("script_error", PRIVATE));
    mcp.ok("watch", json!({ "expr": PRIVATE, "matcher": { "non_nil": true } })).await;
    service.on_request(|_| reply(500, json!({ "error": "broken", "message": PRIVATE })));
    let inspect = json!({ "target": "asset", "guid": PRIVATE, "view": "detail" });
    mcp.fails("zeromind_inspect", inspect, "broken", &[PRIVATE]).await;
    eventually(|| service.home.read(LOG).contains("a poll failed")).await;
}

#[track_caller]
fn assert_lines(text: &str, lines: &[&[&str]]) {
    for words in lines {
        let has_all = |line: &str| words.iter().all(|word| line.contains(word));
        assert!(text.lines().any(has_all), "no line has {words:?}:\n{text}");
    }
    assert!(!text.contains(PRIVATE) && !text.contains("sec_"), "{text}");
}

#[tokio::test]
async fn a_run_without_trouble_opens_no_log() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    mcp.execute("a()").await;
    mcp.close_input().await;
    assert!(!service.home.path(LOG).exists());
}

#[tokio::test]
async fn warnings_go_to_a_private_file_without_secrets_or_arguments() {
    let service = Scripted::start().await;
    run_into_trouble(&service, &mut service.window().await).await;
    let log = service.home.read(LOG);
    let request = ["GET /v1/assets", "zeromind.inspect", "status=500"];
    assert_lines(
        &log,
        &[&["unknown frame", "weather.changed"], &["a poll failed", "script_error"], &request],
    );
    assert!(!log.contains("INFO"), "{log}");
    #[cfg(unix)]
    {
        let file = service.home.path(LOG).metadata().unwrap();
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&file) & 0o777, 0o600);
    }
}

#[tokio::test]
async fn the_flag_and_the_variable_each_put_every_request_on_stderr() {
    for (args, variable) in [(&["--verbose"][..], ""), (&["serve", "--verbose"], ""), (&[], "1")] {
        let service = Scripted::start().await;
        let mut command = service.command(args);
        command.env("ZEROMIND_LOG", variable).stderr(Stdio::piped());
        let mut mcp = Mcp::start(command).await;
        run_into_trouble(&service, &mut mcp).await;
        mcp.close_input().await;
        let mut said = String::new();
        mcp.wire.process.stderr.take().unwrap().read_to_string(&mut said).await.unwrap();
        let rest = ["route=GET /v1/me", "world.connect", "status=200", "time="];
        assert_lines(
            &said,
            &[&rest, &["the bridge is up"], &["write_file", "status=\"ok\"", "time="]],
        );
    }
}

#[test]
fn a_full_log_makes_way_for_a_new_one() {
    let home = Home::new();
    let full = "an old line\n".repeat(50_000);
    home.write("config/zeromind.log.1", "the oldest");
    home.write(LOG, &full);
    let mut command = home.zeromind(&["call", "world_list"]);
    command.env("ZEROMIND_CONFIG_DIR", home.path("config")).run().exits(1);
    assert_eq!(home.read("config/zeromind.log.1"), full);
    assert!(home.read(LOG).len() < 1000 && home.read(LOG).contains("unreachable"));
}

#[tokio::test]
async fn a_report_has_the_checks_the_version_and_the_log_and_nothing_private() {
    let service = Scripted::start().await;
    run_into_trouble(&service, &mut service.window().await).await;
    service.on_request(|_| None);
    let home = &service.home;
    home.write("config/tools.toml", format!("[tools.a]\nurl = {PRIVATE}"));
    let doctor = || service.command(&["doctor", "--report", "report.txt"]).run_beside();
    for _ in 0..2 {
        assert!(doctor().await.stdout.contains("linked to"));
    }
    let report = home.read("project/report.txt");
    assert_lines(
        &report,
        &[&[env!("CARGO_PKG_VERSION")], &["Failed tools"], &["Passed link"], &["unknown frame"]],
    );
    assert!(
        !report.contains(home.path("config").to_str().unwrap()) && !report.contains("linked to")
    );

    fs::write(home.path("project/report.txt"), "my notes").unwrap();
    assert!(doctor().await.exits(1).stderr.contains("Choose another file name"));
    assert_eq!(home.read("project/report.txt"), "my notes");
}
