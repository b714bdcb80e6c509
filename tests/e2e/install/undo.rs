//! `uninstall`.

use std::process::Stdio;

use super::{CLAUDE, CODEX, SKILL, claude_entry, run, users_contents, zeromind};
use crate::support::Home;

#[test]
fn an_untouched_home_comes_back_exactly() {
    let home = Home::new();
    let old_entry = r#"{"zeromind": {"command": "npx", "args": [ "-y", "@origozero/zeromind" ]}}"#;
    home.write(CLAUDE, format!("\u{feff}{{\r\n\t\"mcpServers\": {old_entry}\r\n}}"));
    home.write(CODEX, "[mcp_servers.a] # note\nlater_key = 1.0");
    home.write("project/AGENTS.md", "");
    let before = users_contents(&home);
    for flags in ["--local", "--global", "--project"] {
        run(&home, &format!("install claude codex generic {flags}"), 0);
    }
    assert!(home.read(CODEX).starts_with("[mcp_servers.a] # note\nlater_key = 1.0\n"));
    super::uninstall_everything(&home);
    assert_eq!(users_contents(&home), before);
    assert!(run(&home, "uninstall claude", 0).contains("Nothing to remove"));
}

#[test]
fn from_files_changed_since_only_our_part_goes() {
    let home = Home::new();
    home.write(CLAUDE, "{\n  \"starts\": 1\n}\n");
    run(&home, "install claude codex", 0);
    home.write(CLAUDE, home.read(CLAUDE).replace("\"starts\": 1", "\"starts\": 2"));
    home.write(CODEX, format!("model = \"m\"\n\n{}\n[tui]\n", home.read(CODEX)));
    home.write(".codex/AGENTS.md", home.read(".codex/AGENTS.md") + "mine\n");
    home.write(SKILL, "rewritten\n");
    run(&home, "install codex --local", 0);

    assert!(run(&home, "uninstall claude codex", 0).contains("you have edited it"));
    assert_eq!(home.read(CLAUDE), "{\n  \"starts\": 2\n}\n");
    assert_eq!(home.read(CODEX), "model = \"m\"\n\n[tui]\n");
    assert_eq!(home.read(".codex/AGENTS.md"), "mine\n");
    assert_eq!(home.read(SKILL), "rewritten\n");
}

#[test]
fn the_program_stays_while_an_entry_names_it() {
    let home = Home::new();
    run(&home, "install claude codex", 0);
    let program = home.path(claude_entry(&home, CLAUDE)["command"].as_str().unwrap());
    run(&home, "uninstall codex", 0);
    let whole = home.read(CLAUDE);
    home.write(CLAUDE, &whole[1..]);
    run(&home, "uninstall claude", 1);
    assert!(program.exists());

    home.write(CLAUDE, whole);
    run(&home, "uninstall claude", 0);
    assert!(!program.exists() && !home.path(CLAUDE).exists());
}

#[test]
fn concurrent_installs_keep_each_others_records() {
    let home = Home::new();
    let before = users_contents(&home);
    let lines = ["claude", "claude --global", "codex", "codex --project", "claude --project"];
    let start = |line| zeromind(&home, &format!("install {line}")).stdout(Stdio::null()).spawn();
    for mut install in lines.map(|line| start(line).unwrap()) {
        assert!(install.wait().unwrap().success());
    }
    super::uninstall_everything(&home);
    assert_eq!(users_contents(&home), before);
}

#[test]
fn what_one_run_removes_is_not_reported_as_kept() {
    let home = Home::new();
    run(&home, "install claude codex kiro", 0);
    let said = run(&home, "uninstall claude", 0);
    assert!(said.contains("another agent uses it"), "{said}");
    let said = run(&home, "uninstall --all", 0);
    assert!(said.contains("copy of this program") && !said.contains("kept"), "{said}");
}

#[test]
fn an_entry_that_was_there_before_comes_back_with_its_comments() {
    let home = Home::new();
    let entry = "[mcp_servers.zeromind]\n# pinned by me\ncommand = \"npx\" # not global\nargs = [\"-y\", \"@origozero/zeromind\"]\n";
    home.write(CODEX, entry);
    run(&home, "install codex", 0);
    home.write(CODEX, format!("model = \"o3\"\n{}", home.read(CODEX)));
    run(&home, "uninstall codex", 0);
    assert_eq!(home.read(CODEX), format!("model = \"o3\"\n{entry}"));
}
