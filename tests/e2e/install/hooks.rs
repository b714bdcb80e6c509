//! `--hooks`.

use serde_json::json;

use super::*;

const SETTINGS: &str = ".claude/settings.json";
const GEMINI: &str = ".gemini/settings.json";
const MINE: &str = r#"{
	"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo mine"}]}]}
}
"#;

fn parsed(home: &Home, file: &str) -> Value {
    home.read(file).parse().unwrap()
}

fn edit(home: &Home, change: impl FnOnce(&mut Value)) {
    let mut settings = parsed(home, SETTINGS);
    change(&mut settings);
    home.write(SETTINGS, format!("{settings:#}"));
}

#[test]
fn each_harness_gets_its_own_events_once_and_an_uninstall_takes_them_out() {
    let home = Home::new();
    home.write(SETTINGS, MINE);
    let before = users_contents(&home);
    let said = run(&home, "install claude codex gemini cursor --hooks", 0);
    for part in ["trust new", "no hooks for Cursor", "allowlist"] {
        assert!(said.contains(part), "{said}");
    }
    for (file, events, timeout) in [
        (SETTINGS, &["PreToolUse", "SessionEnd", "SessionStart", "UserPromptSubmit"][..], 3),
        (".codex/hooks.json", &["SessionEnd", "SessionStart", "UserPromptSubmit"], 3),
        (GEMINI, &["BeforeAgent", "SessionEnd", "SessionStart"], 3000),
    ] {
        let hooks = parsed(&home, file)["hooks"].take();
        let mut found: Vec<_> = hooks.as_object().unwrap().keys().collect();
        found.sort();
        assert_eq!(found, events);
        assert_eq!(hooks["SessionEnd"][0]["hooks"][0]["timeout"], timeout);
    }
    let settings = parsed(&home, SETTINGS);
    assert_eq!(settings["hooks"]["SessionStart"][0]["hooks"][0]["command"], "echo mine");
    assert_eq!(settings["sandbox"]["network"]["allowedDomains"], json!(["127.0.0.1"]));

    let installed = contents(&home);
    for again in ["install claude codex gemini --hooks", "install claude codex gemini"] {
        run(&home, again, 0);
        assert_eq!(contents(&home), installed);
    }
    run(&home, "uninstall --all", 0);
    assert_eq!(users_contents(&home), before);
}

#[test]
fn what_the_user_listed_or_put_in_our_group_outlasts_an_uninstall() {
    let home = Home::new();
    let sandbox = json!({"network": {"allowedDomains": ["127.0.0.1"]}});
    home.write(SETTINGS, json!({"sandbox": sandbox}).to_string());
    run(&home, "install claude --hooks", 0);
    let mine = json!({"type": "command", "command": "echo mine"});
    edit(&home, |it| {
        it["hooks"]["SessionEnd"][0]["hooks"].as_array_mut().unwrap().push(mine.clone())
    });
    run(&home, "uninstall claude", 0);
    let left = json!({"sandbox": sandbox, "hooks": {"SessionEnd": [{"hooks": [mine]}]}});
    assert_eq!(parsed(&home, SETTINGS), left);
}

#[test]
fn hooks_follow_the_entry_in_place_and_the_local_stack_needs_no_host() {
    let home = Home::new();
    run(&home, "install claude --hooks", 0);
    edit(&home, |it| {
        let groups = it["hooks"]["SessionStart"].as_array_mut().unwrap();
        groups[0]["hooks"][0]["timeout"] = json!(42);
        groups.push(json!({"hooks": []}));
        it["hooks"]["UserPromptSubmit"] = json!([]);
    });
    zeromind(&home, "install claude --local")
        .env("XDG_DATA_HOME", home.path("moved"))
        .run()
        .exits(0);
    let settings = parsed(&home, SETTINGS);
    let hook = &settings["hooks"]["SessionStart"][0]["hooks"][0];
    let command = hook["command"].as_str().unwrap();
    assert!(command.ends_with(" hook session-start --local; exit 0"));
    assert_eq!(command.contains("moved"), cfg!(unix));
    assert_eq!(hook["timeout"], 42);
    assert_eq!(settings["hooks"]["SessionStart"].as_array().unwrap().len(), 2);
    assert_eq!(settings["hooks"]["UserPromptSubmit"], json!([]));
    assert_eq!(settings["sandbox"], Value::Null);
}

#[test]
fn doctor_puts_back_a_missing_hook_and_mends_a_missing_program() {
    let home = Home::new();
    run(&home, "install claude --hooks --local", 0);
    let installed = parsed(&home, SETTINGS);
    edit(&home, |it| it["hooks"]["SessionEnd"] = json!([]));
    assert!(run(&home, "doctor", 1).contains("lacks a hook"));
    run(&home, "doctor --fix", 0);
    assert_eq!(parsed(&home, SETTINGS), installed);
    fs::remove_file(claude_entry(&home, CLAUDE)["command"].as_str().unwrap()).unwrap();
    assert!(run(&home, "doctor", 1).contains("names a program that is missing"));
    run(&home, "doctor --fix", 0);
}

#[cfg(unix)]
#[test]
fn a_shell_runs_an_awkward_path_and_a_shared_hook_succeeds_without_us() {
    use std::os::unix::fs::PermissionsExt;

    let home = Home::new();
    let start = |file: &str| {
        let command = parsed(&home, file)["hooks"]["SessionStart"][0]["hooks"][0]["command"].take();
        home.command("/bin/sh").args(["-c", command.as_str().unwrap()]).run().exits(0).text()
    };
    let stand_in = |path: &str| {
        let _ = fs::remove_file(home.path(path));
        let path = home.write(path, "#!/bin/sh\necho \"$@\"\n");
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    };
    let awkward = "it's a \"b\" `c` $d;";
    let mut install = zeromind(&home, "install codex --hooks --local");
    install.env("XDG_DATA_HOME", home.path(awkward)).run().exits(0);
    stand_in(&format!("{awkward}/zeromind/bin/zeromind"));
    assert_eq!(start(".codex/hooks.json"), "hook session-start --local\n");

    run(&home, "install codex --hooks --project", 0);
    let shared = "project/.codex/hooks.json";
    assert!(!home.read(shared).contains(home.path("").to_str().unwrap()));
    assert!(start(shared).contains("not found"));
    stand_in("bin/zeromind");
    assert_eq!(start(shared), "hook session-start --issuer http://127.0.0.1:9\n");
}
