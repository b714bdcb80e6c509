//! Configs, entries and guides.

use std::fs;

use serde_json::{Value, json};
use zeromind_installers::HARNESSES;

use super::*;

#[test]
fn every_harness_is_healthy_after_its_install() {
    let home = installed(&HARNESSES.iter().map(|harness| harness.id).collect::<Vec<_>>());
    let report = doctor(&home, &["--fix"]);
    assert_healthy(&report);
    assert_eq!(report["repairs"], json!([]));
    for id in HARNESSES.iter().map(|it| it.id).filter(|id| !["aider", "generic"].contains(id)) {
        let mut checks = report["checks"].as_array().unwrap().iter();
        let answered = |it: &Value| it["check"] == "handshake" && it["status"] == "passed";
        assert!(checks.any(|it| it["section"] == id && answered(it)), "{id}: {report:#}");
    }
}

#[test]
fn a_harness_that_is_not_set_up_is_a_note_and_stays_so() {
    let home = Home::new();
    home.write(CLAUDE, "{ broken, and nothing to do with us");
    let report = doctor(&home, &["--fix"]);
    assert_healthy(&report);
    assert_finding(&report, "entry", "note", "not set up");
    assert!(!home.path(SKILL).exists());
}

#[test]
fn a_broken_config_is_named_with_its_line_and_left_alone() {
    let home = installed(&["claude"]);
    let broken = "{\n  \"key\": \"hunter2\"\n  \"mcpServers\": {}\n}";
    home.write(CLAUDE, broken);
    let report = doctor(&home, &["--fix"]);
    assert_finding(&report, "config", "failed", ".claude.json:2: invalid JSON");
    assert!(!report.to_string().contains("hunter2"));
    assert_eq!(home.read(CLAUDE), broken);
}

#[test]
fn a_bom_is_no_fault_unless_the_harness_is_known_to_refuse_it() {
    let home = installed(&["claude", "codex"]);
    for file in [CLAUDE, ".codex/config.toml"] {
        home.write(file, format!("\u{feff}{}", home.read(file)));
    }
    assert_healthy(&doctor(&home, &[]));
}

#[test]
fn a_removed_entry_and_guide_come_back_as_they_were_installed() {
    let home = installed(&["claude"]);
    let (config, skill) = (home.read(CLAUDE), home.read(SKILL));
    edit(&home, CLAUDE, |servers| *servers = json!({}));
    fs::remove_file(home.path(SKILL)).unwrap();
    let report = doctor(&home, &[]);
    assert_finding(&report, "entry", "failed", "removed");
    assert_finding(&report, "guide", "failed", "missing");
    assert!(!home.path(SKILL).exists());

    let mut elsewhere = home.zeromind(&["doctor", "--fix"]);
    assert_healthy(&super::report(elsewhere.env("ZEROMIND_ISSUER", "http://127.0.0.1:1")));
    assert_eq!(home.read(CLAUDE).parse::<Value>().unwrap(), config.parse::<Value>().unwrap());
    assert_eq!(home.read(SKILL), skill);
    assert!(!home.path(".claude/skills").exists() && !home.path(SHARED).exists());
}

#[test]
fn what_the_typescript_package_left_is_replaced() {
    let home = Home::new();
    let old = "GOOSE_MODE: auto\nextensions:\n  - name: zeromind\n    cmd: npx\n    args: [-y, '@origozero/zeromind']\n";
    let folder = if cfg!(windows) { "AppData/Roaming/Block/goose/config" } else { ".config/goose" };
    home.write(&format!("{folder}/config.yaml"), old);
    let report = doctor(&home, &[]);
    assert_finding(&report, "leftover", "failed", "a list of extensions");
    assert!(failures(&report).iter().all(|failure| failure["check"] != "config"), "{report:#}");
    let report = doctor(&home, &["--fix"]);
    assert_finding(&report, "handshake", "passed", "tools");
    assert!(failures(&report).iter().all(|failure| failure["check"] == "link"), "{report:#}");
}

#[test]
fn that_packages_broken_entry_is_found_in_a_harnesss_only_file() {
    let args = ["-y", "@origozero/zeromind"];
    let zed = if cfg!(windows) { "AppData/Roaming/Zed" } else { ".config/zed" };
    for (folder, key, entry, phrase) in [
        (".claude", "mcpServers", json!({"command": "npx", "args": args}), "ignores it"),
        (zed, "context_servers", json!({"command": {"path": "npx", "args": args}}), "nested"),
    ] {
        let home = Home::new();
        home.write(
            &format!("{folder}/settings.json"),
            json!({key: {"zeromind": entry}}).to_string(),
        );
        let report = doctor(&home, &[]);
        assert_finding(&report, "leftover", "failed", phrase);
        assert!(!report.to_string().contains("does not recognise"));
        assert_finding(&doctor(&home, &["--fix"]), "handshake", "passed", "tools");
    }
}

#[test]
fn that_packages_skills_are_noted_and_left() {
    let home = installed(&["claude"]);
    let skills =
        [".claude/skills/zeromind-library", "project/.claude/skills/zeromind-getting-started"];
    let files = skills.map(|folder| home.write(&format!("{folder}/SKILL.md"), "old"));
    let report = doctor(&home, &["--fix"]);
    assert_finding(&report, "leftover", "note", "zeromind-library");
    assert_finding(&report, "leftover", "note", "zeromind-getting-started");
    assert!(files.iter().all(|file| file.exists()));
}

#[test]
fn a_guide_to_the_command_line_comes_back_with_its_command_and_stack() {
    for args in [&["aider"][..], &["aider", "--project"]] {
        let home = installed(args);
        let files = ["project/CONVENTIONS.md", "project/.aider.conf.yml"];
        let before = files.map(|file| home.read(file));
        assert_finding(&doctor(&home, &[]), "guide", "passed", "CONVENTIONS.md");
        files.iter().for_each(|file| fs::remove_file(home.path(file)).unwrap());
        assert_eq!(failures(&doctor(&home, &[])).len(), 2);
        assert_finding(&doctor(&home, &["--fix"]), "issuer", "passed", "not needed");
        assert_eq!(files.map(|file| home.read(file)), before);
    }
}

#[test]
fn a_disabled_entry_fails_and_stays_disabled() {
    let home = installed(&["codex"]);
    let config = home.read(".codex/config.toml").replace("command =", "enabled = false\ncommand =");
    home.write(".codex/config.toml", &config);
    assert_finding(&doctor(&home, &["--fix"]), "entry", "failed", "switched off");
    assert_eq!(home.read(".codex/config.toml"), config);
}

#[test]
fn the_same_server_under_a_second_name_fails_unless_it_uses_another_stack() {
    let home = installed(&["claude"]);
    edit(&home, CLAUDE, |servers| servers["zero"] = servers["zeromind"].clone());
    assert_finding(&doctor(&home, &[]), "entry", "failed", "listed 2 times");
    edit(&home, CLAUDE, |servers| servers["zero"]["args"] = json!(["serve"]));
    assert_healthy(&doctor(&home, &[]));
}

#[test]
fn an_older_guide_is_refreshed_and_an_edited_one_is_kept() {
    const OLD_DIGEST: &str = "cba06b5736faf67e54b07b561eae94395e774c517a7d910a54369e1263ccfbd4";
    let home = installed(&["claude"]);
    let current = home.read(SKILL);
    home.write(SKILL, "old");
    let report = doctor(&home, &["--fix"]);
    assert_finding(&report, "guide", "note", "differs from the guide");
    assert!(report.to_string().contains("`zeromind install claude --force`"));
    assert_eq!(home.read(SKILL), "old");

    let folder = if cfg!(windows) { "AppData/Roaming" } else { ".config" };
    let path = format!("{folder}/zeromind/setup-receipt.json");
    let mut receipt: Value = home.read(&path).parse().unwrap();
    for record in receipt["files"].as_object_mut().unwrap().values_mut() {
        if let Some(digest) = record.pointer_mut("/claims/0/part/digest") {
            *digest = OLD_DIGEST.into();
        }
    }
    home.write(&path, receipt.to_string());
    assert_finding(&doctor(&home, &[]), "guide", "failed", "out of date");
    assert_healthy(&doctor(&home, &["--fix"]));
    assert_eq!(home.read(SKILL), current);

    home.write(&path, "{");
    assert_finding(&doctor(&home, &[]), "receipt", "failed", "damaged");
}
