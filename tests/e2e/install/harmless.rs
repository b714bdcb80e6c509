//! An install makes nothing less safe, slower or larger than it has to.

use std::os::unix::fs::{MetadataExt, symlink};

use serde_json::json;

use super::*;
use crate::support::BINARY;

const KILO: &str = ".config/kilo/kilo.jsonc";
const KILO_MARKER: &str = ".config/kilo/.bash-permission-migrated";

#[test]
fn kilo_gets_its_marker_unless_it_has_settings_of_its_own() {
    let schema_only = r#"{"$schema": "https://example.com/config.json"}"#;
    for (config, gets_marker) in
        [(None, true), (Some(schema_only), true), (Some(r#"{"model": "m"}"#), false)]
    {
        let home = Home::new();
        config.map(|text| home.write(KILO, text));
        let before = users_contents(&home);
        run(&home, "install kilo", 0);
        assert_eq!(home.path(KILO_MARKER).exists(), gets_marker, "{config:?}");
        run(&home, "uninstall kilo", 0);
        assert_eq!(users_contents(&home), before);
    }
}

#[test]
fn kilos_marker_outlasts_an_uninstall_that_leaves_settings_and_doctor_restores_it() {
    let home = Home::new();
    run(&home, "install kilo --local", 0);
    fs::remove_file(home.path(KILO_MARKER)).unwrap();
    assert!(run(&home, "doctor", 1).contains("stop asking before shell commands"));
    run(&home, "doctor --fix", 0);
    home.write(KILO, home.read(KILO).replacen('{', r#"{"model": "m","#, 1));
    run(&home, "uninstall kilo", 0);
    assert!(home.path(KILO_MARKER).exists() && !home.read(KILO).contains("zeromind"));
}

#[test]
fn no_link_leads_a_projects_write_out_of_it() {
    for (link, target, line) in [
        ("AGENTS.md", "../.bashrc", "install amp"),
        ("AGENTS.md", ".git/config", "install codex --project"),
        (".mcp.json", "../elsewhere/new.json", "install claude --project"),
        (".claude", "../elsewhere", "install claude --project --hooks"),
        (".aider.conf.yml", "../elsewhere/aider.yml", "install aider"),
    ] {
        let home = Home::new();
        home.write(".bashrc", "mine\n");
        home.write("project/.git/config", "mine\n");
        symlink(target, home.path("project").join(link)).unwrap();
        assert!(run(&home, line, 1).contains("follows a symbolic link to"), "{link}");
        assert_eq!([home.read(".bashrc"), home.read("project/.git/config")], ["mine\n"; 2]);
        assert!(!home.path("elsewhere").exists(), "{link}");
    }
}

#[test]
fn a_link_that_appears_later_leads_no_uninstall_out_of_the_project() {
    let home = Home::new();
    run(&home, "install codex --project", 0);
    fs::rename(home.path("project/AGENTS.md"), home.path("notes.md")).unwrap();
    symlink("../notes.md", home.path("project/AGENTS.md")).unwrap();
    let notes = home.read("notes.md");
    run(&home, "uninstall codex", 0);
    assert_eq!(home.read("notes.md"), notes);
}

#[test]
fn a_link_that_is_followed_is_shown() {
    let home = Home::new();
    home.write("project/docs/agents.md", "mine\n");
    symlink("docs/agents.md", home.path("project/AGENTS.md")).unwrap();
    let said = run(&home, "install amp", 0);
    assert!(said.contains("~/project/AGENTS.md -> ~/project/docs/agents.md"), "{said}");
}

#[test]
fn setup_runs_npx_outside_the_project() {
    let home = Home::new();
    home.script("npx", &format!("pwd > \"$HOME/folder\"; shift 2; exec '{}' \"$@\"", BINARY));
    run(&home, "setup --project --yes --local --harness claude", 0);
    assert!(!home.read("folder").contains("project"), "{}", home.read("folder"));
}

#[test]
fn opencodes_plugin_comes_only_with_hooks() {
    let (home, plugin) = (Home::new(), ".config/opencode/plugins/zeromind.js");
    run(&home, "install opencode", 0);
    assert!(!home.path(plugin).exists());
    assert!(run(&home, "install opencode --hooks", 0).contains("when it is offline"));
    run(&home, "install opencode", 0);
    fs::remove_file(home.path(plugin)).unwrap();
    run(&home, "install opencode", 0);
    assert!(!home.path(plugin).exists());
}

fn prompt_hook(home: &Home, file: &str) -> String {
    let settings: Value = home.read(file).parse().unwrap();
    settings["hooks"]["BeforeAgent"][0]["hooks"][0]["command"].as_str().unwrap().into()
}

#[test]
fn no_hook_blocks_when_its_program_is_missing() {
    let home = Home::new();
    run(&home, "install gemini --hooks --local", 0);
    fs::remove_dir_all(home.path(".local")).unwrap();
    home.command("/bin/sh")
        .args(["-c", &prompt_hook(&home, ".gemini/settings.json")])
        .run()
        .exits(0);
}

#[test]
fn a_hook_that_a_teammate_committed_from_windows_is_mended() {
    let (home, file) = (Home::new(), "project/.gemini/settings.json");
    let command = "if (Get-Command zeromind -ErrorAction Ignore) { zeromind hook prompt --local }";
    let hooks =
        json!({ "BeforeAgent": [{ "hooks": [{ "type": "command", "command": command }] }] });
    home.write(file, json!({ "hooks": hooks }).to_string());
    run(&home, "install gemini --project --local", 0);
    assert_eq!(prompt_hook(&home, file), "zeromind hook prompt --local; exit 0");
}

#[test]
fn a_file_has_only_a_few_backups_and_the_original_is_always_among_them() {
    let home = Home::new();
    home.write(CODEX, "# the original\n");
    run(&home, "install codex", 0);
    for round in 0..8 {
        for line in ["install claude", "uninstall claude"] {
            let config = fs::read_to_string(home.path(CLAUDE)).unwrap_or(r#"{"n":0}"#.into());
            home.write(CLAUDE, config.replacen(r#""n":"#, &format!(r#""n":{}"#, round + 1), 1));
            run(&home, line, 0);
        }
    }
    assert!(fs::read_dir(state_folder(&home).join("backups")).unwrap().count() <= 4);
    run(&home, "uninstall codex", 0);
    assert_eq!(home.read(CODEX), "# the original\n");
}

#[test]
fn a_second_hard_link_stays_one_file_with_the_config() {
    let home = Home::new();
    let config = home.write(CODEX, "# mine\n");
    fs::hard_link(config, home.path("dotfile")).unwrap();
    run(&home, "install codex", 0);
    assert!(home.read("dotfile").contains("ZEROMIND_IDE_NAME"));
    run(&home, "uninstall codex", 0);
    assert_eq!([home.read("dotfile"), home.read(CODEX)], ["# mine\n"; 2]);
}

#[test]
fn the_copy_of_the_program_is_a_file_of_its_own_wherever_that_was_installed() {
    let home = Home::new();
    let versioned = home.write(".local/share/mise/installs/node/22/bin/zeromind", "");
    // A child process copies it, so that no other test's child inherits it open for writing.
    home.command("/bin/cp").args(["-p", BINARY]).arg(&versioned).run().exits(0);
    home.command(&versioned).args(["install", "claude"]).run().exits(0);
    let copy = home.path(".local/share/zeromind/bin/zeromind");
    assert_eq!(claude_entry(&home, CLAUDE)["command"], json!(copy));
    assert_ne!(fs::metadata(&copy).unwrap().ino(), fs::metadata(&versioned).unwrap().ino());
    fs::write(versioned, "").unwrap();
    home.command(copy).arg("--version").run().exits(0);
}
