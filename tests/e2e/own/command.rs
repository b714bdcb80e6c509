//! The `command` mode, with real programs.

use std::{fs, io::Read, os::unix::fs::PermissionsExt, process::Command};

use serde_json::json;
use tokio::{sync::oneshot, time::timeout};

use super::{home_with, said, zeromind};
use crate::support::{HANG_TIMEOUT, Home, Run, mcp::Mcp};

/// Starts a grandchild that ignores signals. The whole tree holds the pipe `alive` open.
const TREE: &str = "exec 3>alive; trap '' TERM HUP; sh -c 'sleep 300 & wait' &";

fn shell(script: &str) -> String {
    format!("command = ['sh', '-c', '''{script} ''', 'sh']")
}

fn with_system_path(home: &Home, args: &[&str]) -> Command {
    let mut command = zeromind(home, args);
    command.env("PATH", ".:/usr/bin:/bin");
    command
}

async fn server(home: &Home) -> Mcp {
    Mcp::start(with_system_path(home, &[])).await
}

/// Two signals: that `TREE` has started, and that all of it has gone.
fn watch_tree(home: &Home) -> (oneshot::Receiver<()>, oneshot::Receiver<()>) {
    let path = home.path("project/alive");
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    let ((start, started), (end, ended)) = (oneshot::channel(), oneshot::channel());
    std::thread::spawn(move || {
        let mut pipe = fs::File::open(path).unwrap();
        let _ = start.send(());
        pipe.read_to_end(&mut Vec::new()).unwrap();
        let _ = end.send(());
    });
    (started, ended)
}

#[tokio::test]
async fn the_json_arrives_untouched_as_the_last_argument_and_on_stdin() {
    let home = home_with(&[("last", &shell(r#"printf %s "$1""#)), ("input", &shell("cat"))]);
    let mut mcp = server(&home).await;
    let arguments = json!({ "text": "$(touch ran) `a` 'b' \"c\" * \n é \0" });
    assert_eq!(mcp.ok("last", arguments.clone()).await, arguments);
    assert_eq!(mcp.ok("input", arguments.clone()).await, arguments);
    assert!(!home.path("project/ran").exists());

    let more_than_a_pipe_holds = json!({ "text": "x".repeat(100_000) });
    assert_eq!(mcp.ok("last", more_than_a_pipe_holds).await["truncated"], true);
    mcp.fails("last", json!({ "text": "x".repeat(4 << 20) }), "invalid_argument", &["too long"])
        .await;

    let output = with_system_path(&home, &["call", "input", r#"{"a":1}"#]).run();
    assert_eq!(output.stdout, "{\"a\":1}\n");
}

#[tokio::test]
async fn arguments_are_held_to_the_schema() {
    let schema = "input_schema = { required = ['n'], properties = { n = { type = 'integer' } } }";
    let home = home_with(&[("count", &format!("{}\n{schema}", shell("cat")))]);
    let mut mcp = server(&home).await;
    assert_eq!(mcp.ok("count", json!({ "n": "3" })).await, json!({ "n": 3 }));
    mcp.fails("count", json!({}), "invalid_argument", &["`n` is required"]).await;
}

#[tokio::test]
async fn each_kind_of_failure_has_its_code() {
    let home = home_with(&[
        ("fails", &shell("echo no sprites >&2; exit 3")),
        ("crashes", &shell("kill -KILL $$")),
        ("floods", &shell("yes")),
        ("floods_stderr", &shell("yes >&2")),
        ("capped", &format!("{}\nmax_output_bytes = 2", shell("cat"))),
        ("loops", &format!("{}\ntimeout_ms = 100", shell("exec >&- 2>&-; while :; do :; done"))),
        ("absent", "command = ['/no/such/program']"),
        ("unknown", "command = ['no-such-program']"),
    ]);
    let mut mcp = server(&home).await;
    let failure = mcp.fails("fails", json!({}), "execution_failed", &[]).await;
    assert_eq!((&failure["exit_code"], &failure["stderr"]), (&json!(3), &json!("no sprites\n")));
    for (tool, code) in [
        ("crashes", "execution_failed"),
        ("floods", "output_too_large"),
        ("floods_stderr", "output_too_large"),
        ("capped", "output_too_large"),
        ("loops", "timeout"),
        ("absent", "not_found"),
        ("unknown", "not_found"),
    ] {
        mcp.fails(tool, json!({ "a": 1 }), code, &[]).await;
    }
    assert_eq!(said(&mut mcp, "capped", json!({})).await, "{}");
}

#[tokio::test]
async fn the_tree_ends_with_its_call() {
    for (script, limit, code) in [
        ("echo 1", "", None),
        ("yes", "", Some("output_too_large")),
        ("wait", "timeout_ms = 3000", Some("timeout")),
    ] {
        let home =
            home_with(&[("tree", &format!("{}\n{limit}", shell(&format!("{TREE} {script}"))))]);
        let ((_, ended), mut mcp) = (watch_tree(&home), server(&home).await);
        let outcome = mcp.call("tree", json!({})).await.map_err(|it| it["error"].clone());
        assert_eq!(outcome, code.map_or(Ok(json!(1)), |code| Err(json!(code))));
        timeout(HANG_TIMEOUT, ended).await.expect("the tree lives on").unwrap();
    }
}

#[tokio::test]
async fn the_tree_ends_on_cancellation_and_with_the_server() {
    for ending in ["cancel", "close", "TERM", "KILL"] {
        let fields = format!("{}\ntimeout_ms = 600000", shell(&format!("{TREE} wait")));
        let home = home_with(&[("tree", &fields)]);
        let ((started, ended), mut mcp) = (watch_tree(&home), server(&home).await);
        let id = mcp.begin("tree", json!({})).await;
        timeout(HANG_TIMEOUT, started).await.expect("the tree never started").unwrap();
        match ending {
            "cancel" => mcp.notify("notifications/cancelled", json!({ "requestId": id })).await,
            "close" => assert!(mcp.close_input().await.success()),
            signal => mcp.signal(signal),
        }
        timeout(HANG_TIMEOUT, ended).await.expect("the tree lives on").unwrap();
    }
}

#[tokio::test]
async fn a_child_sees_no_secret() {
    let home = home_with(&[
        ("environment", &shell("env")),
        ("mistaken", "uri = 'http://127.0.0.1:9'\nheaders.X-Key.env = 'STUDIO_KEY'"),
    ]);
    let mut command = with_system_path(&home, &[]);
    for name in ["ZEROMIND_INSTALL_ID", "ZEROMIND_INSTALL_SECRET", "STUDIO_KEY"] {
        command.env(name, "hush");
    }
    command.env("ATLAS_SIZE", "64");
    let seen = said(&mut Mcp::start(command).await, "environment", json!({})).await;
    assert!(seen.contains("ATLAS_SIZE=64") && !seen.contains("hush"), "{seen}");
}

#[tokio::test]
async fn a_relative_program_comes_from_the_config_folder_and_runs_in_the_project() {
    let home = home_with(&[
        ("dotted", "command = ['./pack']"),
        ("bare", "command = ['pack']"),
        ("interpreted", "command = ['sh', '-e', 'pack']"),
    ]);
    for folder in ["config", "project"] {
        let path = home.write(&format!("{folder}/pack"), format!("#!/bin/sh\necho {folder}; ls"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let mut mcp = server(&home).await;
    for tool in ["dotted", "bare", "interpreted"] {
        assert_eq!(said(&mut mcp, tool, json!({})).await, "config\npack\n", "{tool}");
    }
}
