//! Entries that were there before us.

use serde_json::{Value, json};

use super::{CLAUDE, CODEX, claude_entry, run};
use crate::support::Home;

fn old() -> Value {
    json!({"command": "npx", "args": ["-y", "@origozero/zeromind"], "env": {"TOK": "SECRET"}})
}

fn config(home: &Home) -> Value {
    home.read(CLAUDE).parse().unwrap()
}

/// Changes something else in the config, uninstalls, and expects `before` with that change.
fn assert_comes_back(home: &Home, mut before: Value) {
    let mut edited = config(home);
    (edited["starts"], before["starts"]) = (2.into(), 2.into());
    home.write(CLAUDE, edited.to_string());
    assert!(!run(home, "uninstall claude --dry-run", 0).contains("SECRET"));
    run(home, "uninstall claude", 0);
    assert_eq!(config(home), before);
}

#[test]
fn a_command_of_the_users_needs_force_and_comes_back() {
    for (command, args) in [("/my/wrapper.sh", json!([])), ("npx", json!(["a-fork"]))] {
        let home = Home::new();
        let entry = json!({"command": command, "args": args, "env": {"TOK": "SECRET"}});
        let before = json!({"mcpServers": {"zeromind": entry}});
        home.write(CLAUDE, before.to_string());
        assert!(run(&home, "install claude", 1).contains("--force"));
        assert_eq!(config(&home), before);
        assert!(!run(&home, "install claude --force --dry-run", 0).contains("SECRET"));
        run(&home, "install claude --force", 0);
        run(&home, "install claude --local", 0);
        assert_eq!(claude_entry(&home, CLAUDE)["args"], json!(["serve", "--local"]));
        assert_comes_back(&home, before);
    }
}

#[test]
fn an_entry_comes_back_in_toml_and_yaml() {
    for (harness, file, text) in [
        ("codex", CODEX, "[mcp_servers.zeromind]\ncommand = \"wrap\"\nenv = { TOK = \"s3\" }\n"),
        (
            "continue",
            ".continue/config.yaml",
            "name: a\nversion: b\nmcpServers:\n  - name: zeromind\n    command: wrap\n    env: {TOK: s3}\n",
        ),
    ] {
        let home = Home::new();
        home.write(file, text);
        run(&home, &format!("install {harness} --force"), 0);
        assert!(!home.read(file).contains("TOK"));
        home.write(file, format!("# note\n{}", home.read(file)));
        run(&home, &format!("uninstall {harness}"), 0);
        let text = home.read(file);
        assert!(["# note", "wrap", "TOK"].iter().all(|it| text.contains(it)), "{text}");
        assert!(!text.contains("ZEROMIND_IDE_NAME"), "{text}");
    }
}

#[test]
fn an_entry_that_the_user_has_wrapped_since_outlives_uninstall() {
    let home = Home::new();
    run(&home, "install claude", 0);
    let wrapped = json!({"mcpServers": {"zeromind": {"command": "/my/wrapper.sh"}}});
    home.write(CLAUDE, wrapped.to_string());
    assert!(run(&home, "uninstall claude", 0).contains("you have edited it"));
    assert_eq!(config(&home), wrapped);
}

#[test]
fn our_package_under_another_name_is_updated_in_place() {
    let home = Home::new();
    let mut staging = old();
    staging["env"]["ZEROMIND_ISSUER"] = "http://127.0.0.1:1".into();
    let before = json!({"mcpServers": {"staging": staging, "zero": old()}});
    home.write(CLAUDE, before.to_string());
    run(&home, "install claude", 0);
    run(&home, "install claude --local", 0);
    let servers = config(&home)["mcpServers"].take();
    assert_eq!(servers.as_object().unwrap().len(), 2);
    assert_eq!(servers["staging"], staging);
    assert_eq!(servers["zero"]["args"], json!(["serve", "--local"]));
    assert!(run(&home, "doctor", 0).contains("listed once"));
    assert_comes_back(&home, before);
}

#[test]
fn an_item_of_a_list_keeps_its_other_name() {
    let (home, file) = (Home::new(), ".continue/config.yaml");
    home.write(file, "name: a\nversion: b\nmcpServers:\n  - name: zero\n    command: npx\n    args: ['@origozero/zeromind']\n");
    run(&home, "install continue --local", 0);
    let text = home.read(file);
    assert!(text.contains("- name: zero\n") && text.matches("command").count() == 1, "{text}");
    assert!(run(&home, "doctor", 0).contains("listed once"));
}

#[cfg(unix)]
#[test]
fn claude_codes_entry_for_this_project_is_examined_and_updated() {
    let home = Home::new();
    let project = home.path("project").canonicalize().unwrap().display().to_string();
    let own = json!({"mcpServers": {"zeromind": old()}});
    let before = json!({"projects": {&project: own, "/another": own}});
    home.write(CLAUDE, before.to_string());
    assert!(run(&home, "doctor", 1).contains("npx is not on PATH"));
    run(&home, "install claude --local", 0);
    let projects = config(&home)["projects"].take();
    assert_eq!(projects[&project]["mcpServers"]["zeromind"]["args"], json!(["serve", "--local"]));
    assert_eq!(projects["/another"], own);
    run(&home, "doctor", 0);
    assert_comes_back(&home, before);
}
