//! Homes as the TypeScript package left them.

use super::{
    CODEX,
    places::{ZED, app_data},
    run, users_contents,
};
use crate::support::Home;

const PACKAGE: &str = "@origozero/zeromind";
const OLD: &str = r#"{"command": "npx", "args": ["-y", "@origozero/zeromind"]}"#;

/// Plans, installs twice and uninstalls. `check` sees the repaired home.
fn repaired(harness: &str, files: &[(&str, &str)], check: impl Fn(&Home)) {
    let home = Home::new();
    for (file, text) in files {
        home.write(file, text);
    }
    let before = users_contents(&home);
    let plan = run(&home, &format!("install {harness} --dry-run"), 0);
    assert!(plan.contains("TypeScript package"), "{plan}");
    run(&home, &format!("install {harness}"), 0);
    check(&home);
    let installed = users_contents(&home);
    run(&home, &format!("install {harness}"), 0);
    assert_eq!(users_contents(&home), installed, "{harness}");
    run(&home, &format!("uninstall {harness}"), 0);
    assert_eq!(users_contents(&home), before, "{harness}");
}

#[test]
fn entries_that_no_harness_reads_are_removed() {
    let code = app_data("Code/User/settings.json");
    for (harness, file, stray) in [
        ("claude", ".claude/settings.json", format!(r#""mcpServers": {{"zeromind": {OLD}}}"#)),
        (
            "copilot",
            &code,
            format!(
                r#""github.copilot.advanced": {{"mcp": {{"servers": {{"zeromind": {OLD}}}}}}}"#
            ),
        ),
    ] {
        let text = format!(r#"{{"mine": 1, {stray}}}"#);
        repaired(harness, &[(file, &text)], |home| assert_eq!(home.read(file), r#"{"mine": 1}"#));
    }
}

#[test]
fn codexs_second_table_is_removed() {
    let table =
        format!("[mcp_servers.zeromind]\ncommand = \"npx\"\nargs = [\"-y\", \"{PACKAGE}\"]\n");
    let text = format!("{table}t = 5\n\n# >>> zeromind >>>\n{table}# <<< zeromind <<<\n");
    repaired("codex", &[(CODEX, &text)], |home| {
        let text = home.read(CODEX);
        assert_eq!(text.matches("[mcp_servers.zeromind]").count(), 1);
        assert!(text.contains("t = 5") && !text.contains(PACKAGE), "{text}");
    });
}

#[test]
fn zeds_nested_command_is_flattened() {
    let nested =
        format!(r#"{{"path": "npx", "args": ["-y", "{PACKAGE}"], "env": {{"MINE": "1"}}}}"#);
    let text = format!(r#"{{"context_servers": {{"zeromind": {{"command": {nested}}}}}}}"#);
    repaired("zed", &[(ZED, &text)], |home| {
        let config: serde_json::Value = home.read(ZED).parse().unwrap();
        let entry = &config["context_servers"]["zeromind"];
        assert!(entry["command"].is_string() && entry["env"]["MINE"] == "1", "{entry}");
    });
}

#[test]
fn gooses_list_becomes_a_map() {
    let file = if cfg!(windows) {
        "AppData/Roaming/Block/goose/config/config.yaml"
    } else {
        ".config/goose/config.yaml"
    };
    let text = format!(
        "extensions:\n  - name: zeromind\n    cmd: npx\n    args:\n      - -y\n      - \"{PACKAGE}\"\n"
    );
    repaired("goose", &[(file, &text)], |home| {
        assert!(home.read(file).starts_with("extensions:\n  zeromind:\n"))
    });
}

#[test]
fn continue_gets_the_fields_that_it_needs_to_start() {
    let file = ".continue/config.yaml";
    let text = format!(
        "mcpServers:\n  - name: zeromind\n    command: npx\n    args:\n      - -y\n      - \"{PACKAGE}\"\n"
    );
    repaired("continue", &[(file, &text)], |home| {
        let text = home.read(file);
        assert!(
            text.contains("\nname: ") && text.contains("\nversion: ") && !text.contains(PACKAGE),
            "{text}"
        );
    });
}

#[test]
fn bundles_are_removed() {
    for (harness, folder, proof, text, other) in [
        ("gemini", ".gemini/extensions", "gemini-extension.json", OLD, "GEMINI.md"),
        ("cursor", ".cursor/plugins/local", "mcp.json", OLD, "rules/zeromind.mdc"),
        ("codex", ".codex/marketplaces/personal", ".mcp.json", OLD, ".codex-plugin/plugin.json"),
        ("zed", ".local/share/zed/extensions/installed", "extension.toml", PACKAGE, "README.md"),
        ("hermes", ".hermes/plugins", "plugin.yaml", "author: OrigoZero\n", "__init__.py"),
    ] {
        let [proof, other] = [proof, other].map(|name| format!("{folder}/zeromind/{name}"));
        repaired(harness, &[(&proof, text), (&other, "text")], |home| {
            assert!(!home.path(folder).join("zeromind").exists(), "{harness}");
        });
    }
}

#[test]
fn what_is_not_provably_that_packages_stays() {
    let home = Home::new();
    let files = [
        (".claude/settings.json", r#"{"mcpServers": {"zeromind": {"command": "mine"}}}"#),
        (".gemini/extensions/zeromind/gemini-extension.json", r#"{"name": "mine"}"#),
        (".cursor/plugins/local/zeromind/notes.md", "mine"),
    ];
    for (file, text) in files {
        home.write(file, text);
    }
    home.write(".cursor/plugins/local/zeromind/mcp.json", OLD);
    run(&home, "install claude gemini cursor", 0);
    for (file, text) in files {
        assert_eq!(home.read(file), text);
    }
}

#[test]
fn a_repair_stays_in_a_file_that_has_changed_since() {
    let (home, file) = (Home::new(), ".claude/settings.json");
    home.write(file, format!(r#"{{"mcpServers": {{"zeromind": {OLD}}}}}"#));
    run(&home, "install claude", 0);
    home.write(file, r#"{"mine": 2}"#);
    run(&home, "uninstall claude", 0);
    assert_eq!(home.read(file), r#"{"mine": 2}"#);
}
