//! `doctor` and `status` describe what the agent will really get.

use serde_json::json;

use super::*;
use crate::support::{
    proxy::Proxy,
    scripted::{IDENTITY, Scripted},
};

#[test]
fn a_damaged_database_fails_in_the_entrys_own_folder() {
    let home = Home::new();
    let with_data = |args: &[&str]| {
        home.zeromind(args).env("ZEROMIND_CONFIG_DIR", home.path("data")).run().exits(0)
    };
    with_data(&["install", "claude", "--local"]);
    assert_healthy(&doctor(&home, &[]));
    assert!(!home.path("data/local").exists());

    with_data(&["call", "--local", "world_list"]);
    let mut bytes = std::fs::read(home.path("data/local/zeromind.db")).unwrap();
    let half = bytes.len() / 2;
    bytes[half..].fill(7);
    for damaged in [bytes, vec![7; 4096]] {
        home.write("data/local/zeromind.db", damaged);
        assert_finding(&doctor(&home, &[]), "data", "failed", "zeromind.db");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_certificate_that_only_the_shell_names_fails() {
    let service = Scripted::start().await;
    let (home, proxy) = (Home::new(), Proxy::to(&service.issuer).await);
    let authority = home.write("authority.pem", &proxy.authority);
    home.write("config/install.json", IDENTITY);
    let in_shell = |args: &[&str]| {
        let mut command = home.zeromind(args);
        command.env("ZEROMIND_ISSUER", format!("https://{}", proxy.address));
        command.env("ZEROMIND_CONFIG_DIR", home.path("config")).env("SSL_CERT_FILE", &authority);
        command
    };
    in_shell(&["install", "claude", "codex"]).env_remove("SSL_CERT_FILE").run().exits(0);
    let found = report(&mut in_shell(&["doctor"]));
    assert!(
        failures(&found)[0]["remedy"].to_string().contains("this shell's SSL_CERT_FILE"),
        "{found:#}"
    );

    edit(&home, CLAUDE, |servers| servers["zeromind"]["env"]["SSL_CERT_FILE"] = json!(authority));
    assert_finding(&report(&mut in_shell(&["doctor"])), "issuer", "failed", "(Codex)");
    home.write(
        ".codex/config.toml",
        home.read(".codex/config.toml") + "env_vars = ['SSL_CERT_FILE']\n",
    );
    assert_healthy(&report(&mut in_shell(&["doctor"])));
}

#[cfg(unix)]
#[test]
fn an_entry_that_starts_an_older_copy_fails_until_it_is_fixed() {
    let home = installed(&["claude"]);
    let older = r#"while read -r line; do
        id=${line#*\"id\":}; id=${id%%[,\}]*}
        case $line in
        *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"zeromind","version":"0.6.9"}}';;
        *tools/list*) result='{"tools":[{"name":"a","inputSchema":{"type":"object"}}]}';;
        *) continue;;
        esac
        echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$result}"
    done"#;
    std::fs::rename(home.script("older", older), home.path(".local/share/zeromind/bin/zeromind"))
        .unwrap();
    assert_finding(&doctor(&home, &[]), "version", "failed", "starts ZeroMind 0.6.9");
    assert_healthy(&doctor(&home, &["--fix"]));
}

#[test]
fn a_harness_setting_that_switches_the_server_off_fails() {
    const GEMINI: &str = "project/.gemini/settings.json";
    const SETTINGS: &str = ".claude/settings.json";
    for (args, file, settings, setting) in [
        (&["gemini"][..], GEMINI, r#"{"mcp":{"excluded":["ZeroMind"]}}"#, "mcp.excluded"),
        (&["gemini"], GEMINI, r#"{"mcp":{"allowed":[]}}"#, "mcp.allowed"),
        (&["qwen"], "project/.qwen/settings.json", r#"{"mcp":{"allowed":["a"]}}"#, "mcp.allowed"),
        (
            &["gemini"],
            ".gemini/mcp-server-enablement.json",
            r#"{"zeromind":{"enabled":false}}"#,
            "enabled",
        ),
        (
            &["claude"],
            SETTINGS,
            r#"{"deniedMcpServers":[{"serverName":"zeromind"}]}"#,
            "deniedMcpServers",
        ),
        (
            &["claude", "--project"],
            SETTINGS,
            r#"{"disabledMcpjsonServers":["zeromind"]}"#,
            "disabledMcpjsonServers",
        ),
    ] {
        let home = installed(args);
        home.write(file, settings);
        assert_finding(
            &doctor(&home, &[]),
            "entry",
            "failed",
            &format!("switched off by `{setting}`"),
        );
    }
}

#[test]
fn status_names_each_agents_service() {
    let home = installed(&["claude"]);
    let status = |flags: &[&str]| home.zeromind(&["status"]).args(flags).run().stdout;
    let text = status(&[]);
    assert!(
        text.starts_with("Service    the local stack") && !text.contains("not linked"),
        "{text}"
    );

    home.zeromind(&["install", "codex"])
        .env("ZEROMIND_ISSUER", "http://127.0.0.1:10")
        .run()
        .exits(0);
    let json: Value = status(&["--json"]).parse().unwrap();
    let row = |it: &Value| json!([it["harness"], it["local"], it["issuer"], it["linked"]]);
    let rows: Value = json["agents"].as_array().unwrap().iter().map(row).collect();
    assert_eq!(
        rows,
        json!([["claude", true, null, true], ["codex", false, "http://127.0.0.1:10", false]])
    );
}

#[cfg(unix)]
#[test]
fn claudes_settings_for_a_repository_count_in_its_subfolders() {
    let home = installed(&["claude"]);
    home.write("project/.git/HEAD", "");
    home.write("project/sub/a", "");
    let mut config: Value = home.read(CLAUDE).parse().unwrap();
    let root = home.path("project").canonicalize().unwrap();
    config["projects"][root.to_str().unwrap()] = json!({ "disabledMcpServers": ["zeromind"] });
    home.write(CLAUDE, config.to_string());
    let found = report(home.zeromind(&["doctor"]).current_dir(home.path("project/sub")));
    assert_finding(&found, "entry", "failed", "disabledMcpServers");
}

#[test]
fn hooks_that_stayed_on_another_service_fail_until_they_are_fixed() {
    let home = installed(&["claude", "--hooks"]);
    home.zeromind(&["install", "claude", "--hosted"]).run().exits(0);
    edit(&home, CLAUDE, |servers| servers["zeromind"]["args"] = json!(["serve", "--local"]));
    assert_finding(&doctor(&home, &[]), "hooks", "failed", "a different service");
    assert_healthy(&doctor(&home, &["--fix"]));
    assert!(home.read(".claude/settings.json").contains("hook prompt --local"));
}

#[test]
fn a_removed_entry_comes_back_with_word_of_what_it_lacks() {
    let home = installed(&["claude"]);
    edit(&home, CLAUDE, |servers| *servers = json!({}));
    let notes = doctor(&home, &["--fix"])["repairs"][0]["notes"].to_string();
    assert!(notes.contains("lacks any flags and variables"), "{notes}");
}

#[test]
fn in_a_local_worlds_folder_an_agent_is_checked_on_the_service_that_it_will_use() {
    let home = Home::new();
    home.write("project/zeromind.toml", "version = 1\nworld = 'garden'\nlocal = true\n");
    home.zeromind(&["install", "cursor"]).run().exits(0);
    assert_finding(&doctor(&home, &[]), "issuer", "passed", "not needed");
    home.zeromind(&["install", "claude-desktop"]).run().exits(0);
    assert_finding(
        &doctor(&home, &[]),
        "world",
        "note",
        "Claude Desktop does not tell the server its folder",
    );
}
