//! `setup`, without a terminal.

use super::{CLAUDE, CODEX, claude_entry, contents, run, state_folder};
use crate::support::Home;

#[test]
fn without_a_terminal_it_needs_yes() {
    let home = Home::new();
    home.write(CODEX, "");
    let before = contents(&home);
    assert!(run(&home, "setup", 2).contains("--yes"));
    assert_eq!(contents(&home), before);
}

#[test]
fn with_no_harness_it_runs_luau_prints_the_entry_and_leaves_no_world() {
    let home = Home::new();
    let output = run(&home, "setup --local --yes", 0);
    for part in
        ["handshake completed", "`return 6 * 7` gave 42", "\"mcpServers\"", "ask your agent"]
    {
        assert!(output.contains(part), "{output}");
    }
    let state = state_folder(&home).read_dir().unwrap().map(|file| file.unwrap().file_name());
    let mut state: Vec<_> = state.collect();
    state.sort();
    assert_eq!(state, ["setup-receipt.json", "setup.lock"]);
}

#[test]
fn it_sets_up_what_it_finds_for_the_user_and_says_what_to_restart() {
    let home = Home::new();
    home.write(CLAUDE, "{}");
    let output = run(&home, "setup --yes", 0);
    assert!(output.contains("Claude Code: handshake completed"), "{output}");
    assert!(output.contains("Start a new Claude Code session"), "{output}");
    assert_eq!(claude_entry(&home, CLAUDE)["args"], serde_json::json!(["serve"]));
    assert!(home.path(".claude/skills/zeromind/SKILL.md").exists());
    assert!(!home.path(CODEX).exists());
}

#[test]
fn a_broken_harness_fails_it_and_the_other_is_still_checked() {
    let home = Home::new();
    home.write(CLAUDE, "{");
    let output = run(&home, "setup --yes --harness claude,codex", 1);
    assert!(output.contains("Codex: handshake completed"), "{output}");
    assert!(!output.contains("Claude Code: handshake"), "{output}");
}

#[cfg(unix)]
#[test]
fn an_entry_that_does_not_start_is_reported_with_its_cause() {
    use std::{fs, os::unix::fs::PermissionsExt};
    let home = Home::new();
    let output = run(&home, "setup --yes --project --harness claude", 1);
    assert!(output.contains(" serve`: did not start"), "{output}");

    let npx = home.write("bin/npx", "#!/bin/sh\necho 'no network' >&2\nexit 1\n");
    fs::set_permissions(npx, fs::Permissions::from_mode(0o755)).unwrap();
    let output = run(&home, "setup --yes --project --harness claude", 1);
    assert!(output.contains("no network") && !output.contains("ask your agent"), "{output}");
}

#[cfg(unix)]
#[test]
fn advice_says_what_to_type_where_zeromind_is_not_on_path() {
    let home = Home::new();
    let copy = home.path(".local/share/zeromind/bin/zeromind");
    let setup = "setup --yes --local --harness kiro";
    let said = run(&home, setup, 0);
    assert!(said.contains(&format!("In its place, type\n  {}\n", copy.display())), "{said}");
    std::fs::create_dir(home.path("bin")).unwrap();
    std::os::unix::fs::symlink(copy, home.path("bin/zeromind")).unwrap();
    let said = run(&home, setup, 0);
    assert!(!said.contains("not on your PATH"), "{said}");
}

#[test]
fn an_entry_that_is_switched_off_does_not_count_as_working() {
    let home = Home::new();
    run(&home, "install codex --local", 0);
    home.write(CODEX, home.read(CODEX).replace("command =", "enabled = false\ncommand ="));
    let text = run(&home, "setup --yes --harness codex", 1);
    assert!(text.contains("switched off, by `enabled`") && !text.contains("✓ Codex"), "{text}");
}
