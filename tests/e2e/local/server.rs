use reqwest::{Method, RequestBuilder};

use super::*;
use crate::support::{Home, Run, local::send};

async fn page(request: RequestBuilder) -> (u16, String) {
    let response = request.send().await.unwrap();
    let policy = response.headers()["content-security-policy"].to_str().unwrap();
    assert!(policy.starts_with("default-src 'none'"));
    (response.status().as_u16(), response.text().await.unwrap())
}

#[test]
fn it_listens_only_on_a_free_loopback_port() {
    let stack = Stack::start();
    let taken = stack.issuer.trim_start_matches("http://");
    for (address, cause) in [("0.0.0.0:0", "not on loopback"), (taken, "choose another port")] {
        let output = Home::new().zeromind(&["local", "--listen", address]).run();
        assert_eq!(output.status.code(), Some(1));
        assert!(output.stderr.contains(cause), "{output:?}");
    }
}

#[cfg(unix)]
#[test]
fn its_folder_is_private_and_ctrl_c_stops_it() {
    use std::{os::unix::fs::PermissionsExt, process::Command};

    let mut stack = Stack::start();
    let folder = stack.home.path("data/local").metadata().unwrap();
    assert_eq!(folder.permissions().mode() & 0o777, 0o700);
    let interrupt = format!("kill -INT {}", stack.process.id());
    Command::new("sh").args(["-c", &interrupt]).status().unwrap();
    assert_eq!(stack.process.wait().unwrap().code(), Some(0));
}

#[tokio::test]
async fn other_hosts_and_origins_are_turned_away() {
    let stack = Stack::start();
    for (header, value, status) in [
        ("host", "localhost:3003", 200),
        ("host", "[::1]:3003", 200),
        ("host", "example.com", 403),
        ("host", "127.0.0.1.example.com", 403),
        ("origin", &stack.issuer, 200),
        ("origin", "http://127.0.0.1:1", 403),
        ("origin", "null", 403),
    ] {
        let request = stack.request(Method::GET, "/link").header(header, value);
        assert_eq!(page(request).await.0, status, "{header}: {value}");
    }
    let bridge = stack.request(Method::GET, "/v1/bridge?role=ide");
    assert_eq!(send(bridge.header("origin", "https://example.com")).await.0, 403);
}

#[tokio::test]
async fn unknown_routes_and_large_bodies_get_the_error_format() {
    let (_stack, owner) = owner().await;
    refused(&owner, "GET /v1/nothing", NO_BODY, 404, "no route").await;
    refused(&owner, "PUT /v1/me", NO_BODY, 404, "no route").await;
    refused(&owner, "POST /v1/issues", json!("x".repeat(1 << 20)), 400, "limit").await;
}

#[tokio::test]
async fn the_link_form_approves_a_code_and_escapes_names() {
    let stack = Stack::start();
    let install = stack.register().await;
    let code = install.link_code(json!({ "suggested_username": "<b>" })).await;
    let submit = || {
        let request = stack.request(Method::POST, "/v1/link/approve");
        let request = request.header("content-type", "application/x-www-form-urlencoded");
        page(request.body(format!("user_code={code}")))
    };
    let (status, html) = submit().await;
    assert!(status == 200 && html.contains("<strong>&lt;b&gt;</strong>"), "{html}");
    assert_eq!(install.get("/v1/me").await["username"], "<b>");
    let (status, html) = submit().await;
    assert!(
        status == 404 && html.contains("expired") && html.contains(&format!("value=\"{code}\""))
    );
}

#[tokio::test]
async fn the_edit_page_shows_a_live_world_s_files_as_text() {
    let (stack, owner) = owner().await;
    let files = [("a/<i>.txt", "</pre><script>"), ("a/empty", "")];
    let world = publish(&owner, "<h2>", false, &files).await;
    let private = json!({ "path": "/tmp/plan.txt", "content": "" });
    owner.attach(&world).await.call("write_file", private).await;
    let edit = || page(stack.request(Method::GET, &format!("/edit/{world}")));
    let (_, html) = edit().await;
    for escaped in ["<h1>&lt;h2&gt;", "/source/a/&lt;i&gt;.txt", "&lt;/pre&gt;&lt;script&gt;"] {
        assert!(html.contains(escaped), "{html}");
    }
    assert!(!html.contains("plan.txt"), "{html}");
    owner.ok(&format!("DELETE /v1/worlds/{world}"), NO_BODY).await;
    assert_eq!(edit().await.0, 404);
}

#[tokio::test]
async fn secrets_leave_a_world_by_no_push_fork_or_page() {
    let (stack, owner) = owner().await;
    let key = "-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2";
    let files = [
        ("granite/init.luau", "return 'plain'"),
        ("granite/.luaurc", "{}"),
        ("granite/.ENV.local", "A=hunter2"),
        ("granite/deploy", key),
        ("granite/.git/config", "hunter2"),
        (".drafts/note", "draft"),
    ];
    let world = publish(&owner, "quarry", true, &files).await;
    let shell = async |install: &Install, world: &str, command: &str| {
        let reply = install.attach(world).await.call("bash", json!({ "command": command })).await;
        text(&reply["stdout"])
    };
    let report = "on Zero, /source/granite is a plain folder; rename it with mv granite granite.module, which keeps its guid
skipped /source/.drafts: it is hidden
skipped /source/granite/.ENV.local: it may hold secrets
skipped /source/granite/.git: it is version control's own data
skipped /source/granite/deploy: it holds a private key
pushed ";
    let pushed = shell(&owner, &world, "zm push").await;
    assert!(pushed.starts_with(report) && pushed.ends_with("(assets: 1)\n"), "{pushed}");
    let asset = owner.get(&format!("/v1/assets/{}", guid_of(&owner, "granite").await)).await;
    assert_eq!(column(&asset["files"], "path"), [".luaurc", "init.luau"]);

    let (_, html) = page(stack.request(Method::GET, &format!("/edit/{world}"))).await;
    assert!(html.contains("plain") && !html.contains("hunter2"), "{html}");
    for (install, count) in [(&stack.link("scout").await, 2), (&owner, 6)] {
        let fork = install.post(&format!("/v1/worlds/{world}/fork"), NO_BODY).await;
        let found = shell(install, &text(&fork["world_guid"]), "find . -type f").await;
        assert_eq!(found.lines().count(), count, "{found}");
    }
}
