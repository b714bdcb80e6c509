//! No secret leaves the machine, by upload, by publishing or in a child's variables.

use serde_json::json;

#[cfg(unix)]
use crate::support::scripted::Scripted;
use crate::support::{Home, local::text, mcp::Mcp};

const SECRET_FILES: [&str; 14] = [
    "prod.env",
    ".mcp.json",
    ".claude/settings.local.json",
    ".codex/auth.json",
    ".pypirc",
    ".pgpass",
    "_netrc",
    ".docker/config.json",
    ".kube/config",
    ".cargo/credentials.toml",
    ".git/config",
    "infra/terraform.tfstate",
    "keys/ID_RSA.bak",
    "chain.pem",
];

fn content_of(name: &str) -> String {
    let certificates = "-----BEGIN CERTIFICATE-----\n".repeat(20_000);
    if name == "chain.pem" {
        certificates + "-----BEGIN PRIVATE KEY-----\n"
    } else {
        "--hunter2".into()
    }
}

#[tokio::test]
async fn a_folder_goes_without_its_secrets_and_hidden_files_and_none_can_be_named() {
    let home = Home::new();
    for name in SECRET_FILES.into_iter().chain([".DS_Store", ".luaurc", "init.luau"]) {
        home.write(&format!("project/{name}"), content_of(name));
    }
    let mut mcp = Mcp::in_new_world(&home).await;
    let upload = |path: &str| json!({ "local_path": path, "vfs_path": "/source/game/" });
    let summary = mcp.ok("upload_file", upload(".")).await;
    assert_eq!((&summary["uploaded"], &summary["skipped_count"]), (&json!(2), &json!(14)));
    for name in SECRET_FILES {
        mcp.fails("upload_file", upload(name), "refused", &[]).await;
    }
    mcp.ok("upload_file", upload(".DS_Store")).await;
    let found = mcp.ok("bash", json!({ "command": "find /source -type f | sort" })).await;
    assert_eq!(
        found["stdout"],
        "/source/game/.DS_Store\n/source/game/.luaurc\n/source/game/init.luau\n"
    );
}

#[tokio::test]
async fn a_push_leaves_behind_what_an_upload_would() {
    let home = Home::new();
    let mut mcp = Mcp::in_new_world(&home).await;
    for name in SECRET_FILES.into_iter().chain([".DS_Store", "init.luau"]) {
        mcp.ok(
            "write_file",
            json!({ "path": format!("game/{name}"), "content": content_of(name) }),
        )
        .await;
    }
    let pushed =
        mcp.ok("bash", json!({ "command": "zm add . && zm commit -m a && zm push" })).await;
    let pushed = text(&pushed["stdout"]);
    assert_eq!(pushed.matches("skipped ").count(), 15, "{pushed}");
    let guid = pushed.lines().find_map(|line| line.strip_prefix("published game ")).unwrap();
    let asset = mcp
        .ok("zeromind_inspect", json!({ "target": "asset", "guid": guid, "view": "detail" }))
        .await;
    assert!(
        asset["files"].as_array().unwrap().iter().map(|it| &it["path"]).eq(["init.luau"]),
        "{asset}"
    );
}

#[cfg(unix)]
#[tokio::test]
async fn every_part_of_a_path_is_judged_as_given_and_as_resolved() {
    let service = Scripted::start().await;
    let home = &service.home;
    for file in
        [".aws/credentials", ".config/gh/hosts.yml", "config/backups/1-notes.md", "vault/plain"]
    {
        home.write(file, "hunter2");
    }
    for (link, target) in
        [(".env", "vault/plain"), ("notes.txt", ".aws/credentials"), ("art", "config/backups")]
    {
        std::os::unix::fs::symlink(home.path(target), home.path("project").join(link)).unwrap();
    }
    let mut mcp = service.attached().await;
    for path in [
        "~/.aws",
        "~/.aws/credentials",
        "~/.config",
        "~/config/backups/1-notes.md",
        ".env",
        "notes.txt",
        "art",
        "../project/../.aws",
    ] {
        mcp.fails("upload_file", json!({ "local_path": path, "vfs_path": "/a" }), "refused", &[])
            .await;
    }
    assert!(service.scene().calls.is_empty());
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn two_files_never_land_on_one_path() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};
    for names in [[&b"a\xfe"[..], b"a\xff"], [b"a\\b", b"c"]] {
        let service = Scripted::start().await;
        for name in names {
            std::fs::write(service.home.path("project").join(OsStr::from_bytes(name)), "").unwrap();
        }
        let upload = json!({ "local_path": ".", "vfs_path": "/a" });
        service
            .attached()
            .await
            .fails("upload_file", upload, "refused", &["Nothing was sent"])
            .await;
        assert!(service.scene().calls.is_empty());
    }
}

#[cfg(unix)]
#[tokio::test]
async fn the_browser_gets_no_secret() {
    let service = Scripted::start().await;
    let browser = service.home.script("browser", r#"export -p > "$HOME/variables""#);
    let variables = [
        ("ZEROMIND_INSTALL_ID", "ins_1"),
        ("ZEROMIND_INSTALL_SECRET", "sec_hunter2"),
        ("ZEROMIND_HTTP_TOKEN", "hunter2"),
        ("BROWSER", browser.to_str().unwrap()),
    ];
    service.window_with(&variables).await.ok("world_launch", json!({ "guid": "wld_snow" })).await;
    let seen = service.home.read("variables");
    assert!(seen.contains("BROWSER") && !seen.contains("hunter2"), "{seen}");
}
