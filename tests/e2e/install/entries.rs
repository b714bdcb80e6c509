//! What gets written, and where.

use std::path::Path;

use serde_json::{Value, json};

use super::{CLAUDE, CODEX, SKILL, claude_entry, contents, run, zeromind};
use crate::support::{Home, Run};

#[test]
fn an_empty_home_gets_entries_that_start_with_no_path_and_no_shell() {
    let home = Home::new();
    let data = home.path("my data");
    let mut install = zeromind(&home, "install claude codex --local");
    install.env("XDG_DATA_HOME", &data).run().exits(0);

    let entry = claude_entry(&home, CLAUDE);
    assert_eq!(entry["args"], json!(["serve", "--local"]));
    assert_eq!(entry["env"], json!({"ZEROMIND_IDE_NAME": "claude"}));
    let command = Path::new(entry["command"].as_str().unwrap());
    assert!(command.starts_with(if cfg!(windows) { home.path(".zeromind") } else { data }));
    assert!(home.command(command).arg("--version").run().exits(0).text().starts_with("zeromind "));

    assert!(home.read(SKILL).starts_with("---\nname: zeromind\n"));
    assert!(home.read(CODEX).starts_with("[mcp_servers.zeromind]\ncommand = "));
    assert!(home.read(CODEX).contains("ZEROMIND_IDE_NAME = \"codex\""));
    assert!(home.read(".codex/AGENTS.md").starts_with("<!-- BEGIN ZEROMIND -->\n"));
}

#[test]
fn a_second_install_changes_nothing() {
    let home = Home::new();
    run(&home, "install claude codex", 0);
    let before = contents(&home);
    let report: Value = run(&home, "install claude codex --json", 0).parse().unwrap();
    assert_eq!(contents(&home), before);
    let harnesses = report["harnesses"].as_array().unwrap();
    let actions = harnesses.iter().flat_map(|harness| harness["actions"].as_array().unwrap());
    assert_eq!(actions.map(|action| &action["effect"]).collect::<Vec<_>>(), ["unchanged"; 6]);
}

#[test]
fn scopes_move_the_entry_and_the_guide() {
    let home = Home::new();
    run(&home, "install claude --global", 0);
    assert!(home.path(".claude/skills/zeromind/SKILL.md").exists() && !home.path(SKILL).exists());

    home.write("team/AGENTS.md", "Be kind.\n");
    run(&home, "install claude codex --project --cwd ../team", 0);
    assert!(claude_entry(&home, "team/.mcp.json").to_string().contains("@origozero/zeromind"));
    assert!(home.read("team/.codex/config.toml").contains("@origozero/zeromind"));
    assert!(home.read("team/AGENTS.md").starts_with("Be kind.\n\n<!-- BEGIN ZEROMIND -->"));
    assert!(!home.path(".codex").exists());
    assert!(run(&home, "install claude --cwd nowhere", 1).contains("is not a folder"));
}

#[test]
fn relocated_folders_are_honoured_and_ours_is_passed_on() {
    let ours = if cfg!(windows) {
        &["ZEROMIND_CONFIG_DIR"][..]
    } else {
        &["ZEROMIND_CONFIG_DIR", "XDG_CONFIG_HOME"]
    };
    for variable in ours {
        let home = Home::new();
        let mut install = zeromind(&home, "install claude codex --global");
        install.env("CLAUDE_CONFIG_DIR", home.path("a")).env("CODEX_HOME", home.path("b"));
        install.env(variable, home.path("c")).run().exits(0);
        assert_eq!(claude_entry(&home, "a/.claude.json")["env"][variable], json!(home.path("c")));
        assert!(home.read("b/config.toml").contains("CODEX_HOME = "));
        assert!(!home.read("a/.claude.json").contains("CODEX_HOME"));
        for file in ["a/skills/zeromind/SKILL.md", "b/config.toml", "b/AGENTS.md"] {
            assert!(home.path(file).exists(), "{file}");
        }
    }
}

#[test]
fn an_update_keeps_what_the_user_put_in_our_entry_and_drops_what_we_no_longer_set() {
    let home = Home::new();
    let entry = json!({"command": "/old/zeromind", "args": ["serve", "--read-only"], "env": {"K": "v"}, "t": 5});
    home.write(CLAUDE, json!({"mcpServers": {"zeromind": entry}}).to_string());
    run(&home, "install claude --local", 0);
    zeromind(&home, "install claude --hosted").env_remove("ZEROMIND_ISSUER").run().exits(0);
    let entry = claude_entry(&home, CLAUDE);
    assert_eq!(entry["args"], json!(["serve", "--read-only"]));
    assert_eq!(entry["env"], json!({"K": "v", "ZEROMIND_IDE_NAME": "claude"}));
    assert_eq!(entry["t"], 5);
}

#[test]
fn no_new_file_hides_the_users_instructions() {
    let home = Home::new();
    home.write("project/CLAUDE.md", "mine\n");
    run(&home, "install codex --project", 0);
    assert!(!home.path("project/AGENTS.md").exists());
    assert!(home.path("project/.agents/skills/zeromind/SKILL.md").exists());

    home.write(".codex/AGENTS.override.md", "mine\n");
    run(&home, "install codex", 0);
    assert!(home.read(".codex/AGENTS.override.md").contains("BEGIN ZEROMIND"));
}

#[test]
fn generic_prints_the_entry_in_three_formats() {
    let output = run(&Home::new(), "install generic", 0);
    for part in ["\"mcpServers\": {", "[mcp_servers.zeromind]", "mcp_servers:\n  zeromind:\n"] {
        assert!(output.contains(part), "{output}");
    }
}

#[test]
fn the_list_marks_what_is_found_and_an_unknown_harness_is_bad_usage() {
    let home = Home::new();
    home.write(CODEX, "");
    let list = run(&home, "install --list", 0);
    let found: Vec<_> = list.lines().filter(|line| line.ends_with("found")).collect();
    assert!(matches!(found[..], [line] if line.starts_with("codex")), "{list}");
    assert!(run(&home, "install claud", 2).contains("claude"));
}
