//! `link`, `unlink`, `status` and `completions`.

use std::{
    io::{self, BufRead, BufReader},
    process::{Command, Stdio},
};

use serde_json::{Value, json};

use crate::support::{Home, Run, local::Stack};

fn zeromind(home: &Home, issuer: &str, line: &str) -> Command {
    let mut command = home.zeromind(&line.split(' ').collect::<Vec<_>>());
    command.env("ZEROMIND_ISSUER", issuer).env("ZEROMIND_CONFIG_DIR", home.path("state"));
    command
}

/// Expects `status`, and gives stdout followed by stderr.
#[track_caller]
fn run(home: &Home, issuer: &str, line: &str, status: i32) -> String {
    zeromind(home, issuer, line).run().exits(status).text()
}

async fn link(home: &Home, stack: &Stack) {
    let mut command = zeromind(home, &stack.issuer, "link --username tester");
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().contains(&format!("{}/link?user_code=", stack.issuer)));
    let code = lines.next().unwrap();
    assert_eq!(stack.approve(code.rsplit(' ').next().unwrap()).await.0, 200);
    assert!(lines.next().unwrap().contains("@tester"));
    assert!(child.wait().unwrap().success());
}

#[tokio::test]
async fn status_follows_link_and_unlink() {
    let (home, stack) = (Home::new(), Stack::start());
    let run = |line| run(&home, &stack.issuer, line, 0);
    assert!(run("status").contains("not linked. Run `zeromind link`"));
    assert!(run("unlink").contains("Nothing to unlink"));
    assert!(!home.path("state").exists());

    link(&home, &stack).await;
    assert!(run("link").starts_with("✓ Linked to"));
    run("install codex");
    let status: Value = run("status --json").parse().unwrap();
    let seen = ["issuer", "linked", "username", "harnesses"].map(|field| &status[field]);
    assert_eq!(json!(seen), json!([stack.issuer, true, "tester", ["codex"]]));
    assert!(run("status").contains("Set up in  Codex"));

    assert!(run("unlink").contains("is revoked"));
    assert_eq!(run("status --json").parse::<Value>().unwrap()["linked"], false);
}

#[tokio::test]
async fn with_the_service_down_the_identity_is_kept_unless_asked() {
    let (home, stack) = (Home::new(), Stack::start());
    link(&home, &stack).await;
    let issuer = stack.issuer.clone();
    drop(stack);
    assert!(run(&home, &issuer, "status", 1).contains("Account    unknown."));
    assert!(run(&home, &issuer, "unlink", 1).contains("--local-only"));
    assert!(run(&home, &issuer, "unlink --local-only", 0).contains("has not revoked"));
    assert!(run(&home, &issuer, "status", 0).contains("not linked"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_service_cannot_command_the_terminal() {
    let reply = json!({
        "install_id": "id", "install_secret": "secret",
        "status": "approved", "username": "a\x1b]0;title\x07\u{9b}2Jb",
    });
    let service = axum::Router::new().fallback(async move || axum::Json(reply));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let issuer = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, service).await });
    let home = Home::new();
    for line in ["link", "status"] {
        let output = run(&home, &issuer, line, 0);
        assert!(output.contains("@a ]0;title  2Jb"), "{output:?}");
    }
}

#[test]
fn the_local_stack_is_always_linked() {
    let output = Home::new().zeromind(&["status", "--local", "--json"]).run();
    let status: Value = output.json();
    assert_eq!(json!([status["local"], status["linked"]]), json!([true, true]));
    assert!(status["install_id"].is_null(), "{status}");
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let output = Home::new().zeromind(&["completions", shell]).run();
        let script = output.stdout;
        assert!(script.contains("unlink") && script.contains("local-only"), "{shell}");
    }
}

#[test]
fn a_pipe_that_nobody_reads_is_no_error() {
    for line in ["completions zsh", "status", "install --list", "setup --yes --harness codex"] {
        let (home, (_, writer)) = (Home::new(), io::pipe().unwrap());
        let mut command = home.zeromind(&line.split(' ').collect::<Vec<_>>());
        let output = command.stdout(writer).run();
        assert!(output.status.success(), "{line}: {}", output.stderr);
    }
}
