//! What is ours is known by what it is, with or without a receipt.

use serde_json::json;

use super::*;

fn lose_receipt(home: &Home) {
    fs::remove_file(state_folder(home).join("setup-receipt.json")).unwrap();
}

#[track_caller]
fn assert_no_trace(home: &Home) {
    for (path, text) in users_contents(home) {
        let name = path.strip_prefix(home.path("")).unwrap().display();
        let all = format!("{name} {}", text.unwrap_or_default()).to_lowercase();
        assert!(!all.contains("zeromind"), "{all}");
    }
}

#[test]
fn everything_goes_without_a_receipt() {
    let listed: Vec<Value> =
        serde_json::from_str(&run(&Home::new(), "install --list --json", 0)).unwrap();
    let ids: Vec<_> = listed.iter().map(|it| it["id"].as_str().unwrap()).collect();
    for scope in ["", " --global"] {
        let home = Home::new();
        home.write(CODEX, "# mine\n");
        run(&home, &format!("install {} --hooks --local{scope}", ids.join(" ")), 0);
        lose_receipt(&home);
        let said = run(&home, "uninstall --all", 0);
        assert!(!said.contains("kept") && !said.contains("note:"), "{said}");
        assert_no_trace(&home);
        assert_eq!(home.read(CODEX), "# mine\n");
    }
}

#[test]
fn a_second_install_with_other_flags_takes_over_the_first() {
    let home = Home::new();
    run(&home, "install claude gemini --hooks --local", 0);
    lose_receipt(&home);
    run(&home, "install claude gemini --hosted", 0);
    assert!(!home.read(".claude/settings.json").contains("--local"));
    // The project's guide was there before the new receipt, as a team's would be.
    super::uninstall_everything(&home);
    assert_no_trace(&home);
}

#[test]
fn what_another_harness_uses_stays() {
    let home = Home::new();
    run(&home, "install claude gemini antigravity --global", 0);
    let program = claude_entry(&home, CLAUDE)["command"].as_str().unwrap().to_owned();
    lose_receipt(&home);
    run(&home, "uninstall gemini", 0);
    assert!(home.read(".gemini/GEMINI.md").contains("ZEROMIND") && fs::exists(&program).unwrap());
    run(&home, "uninstall claude antigravity", 0);
    assert_no_trace(&home);
}

#[test]
fn the_program_stays_while_the_users_own_entry_or_hook_names_it() {
    let (home, settings) = (Home::new(), ".claude/settings.json");
    run(&home, "install claude --hooks", 0);
    let program = claude_entry(&home, CLAUDE)["command"].as_str().unwrap().to_owned();
    home.write(settings, home.read(settings).replace("hook prompt", "hook prompt | tee log"));
    assert!(run(&home, "uninstall claude", 0).contains("settings.json still refers to it"));
    assert!(fs::exists(&program).unwrap());

    fs::remove_file(home.path(settings)).unwrap();
    run(&home, "uninstall --all", 0);
    assert_no_trace(&home);
}

#[test]
fn a_teams_files_go_only_when_their_harness_is_named() {
    let home = Home::new();
    run(&home, "install claude --project --hooks", 0);
    lose_receipt(&home);
    let cloned = users_contents(&home);
    assert!(run(&home, "uninstall --all", 0).contains("`zeromind uninstall --project` there"));
    assert_eq!(users_contents(&home), cloned);
    run(&home, "uninstall claude", 0);
    assert_no_trace(&home);
}

#[test]
fn no_receipt_is_written_that_could_not_be_read() {
    let home = Home::new();
    let deep = (0..125).fold(json!(1), |inner, _| json!([inner]));
    let config = json!({ "mcpServers": { "zeromind": { "command": "mine", "deep": deep } } });
    home.write(CLAUDE, config.to_string());
    assert!(run(&home, "install claude --force", 1).contains("nested too deeply"));
    assert_eq!(home.read(CLAUDE), config.to_string());
    run(&home, "uninstall --all", 0);
}

#[test]
fn a_teams_entry_for_another_harness_outlasts_an_install_and_its_uninstall() {
    let home = Home::new();
    run(&home, "install claude --project --local", 0);
    let committed = home.read("project/.mcp.json");
    fs::remove_dir_all(state_folder(&home)).unwrap();
    run(&home, "install copilot --project", 0);
    run(&home, "uninstall copilot", 0);
    assert_eq!(home.read("project/.mcp.json"), committed);
}

#[test]
fn the_program_stays_for_hooks_that_were_moved_and_for_another_receipts_entry() {
    let home = Home::new();
    run(&home, "install claude --local --hooks", 0);
    home.write("project/.claude/settings.local.json", home.read(".claude/settings.json"));
    assert!(run(&home, "uninstall --all", 0).contains("settings.local.json still refers to it"));

    let home = Home::new();
    zeromind(&home, "install codex --local").env("CODEX_HOME", home.path("codex")).run().exits(0);
    let elsewhere = |line| {
        zeromind(&home, line).env("ZEROMIND_CONFIG_DIR", home.path("other")).run().exits(0).text()
    };
    elsewhere("install claude --local");
    assert!(elsewhere("uninstall --all").contains("config.toml still refers to it"));
}
