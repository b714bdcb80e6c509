//! Which commands are started, and what becomes of those that fail.

use serde_json::json;

use super::*;

#[test]
fn a_missing_program_is_replaced_and_the_users_choices_stay() {
    let home = installed(&["claude"]);
    edit(&home, CLAUDE, |servers| {
        servers["zeromind"]["args"] = json!(["serve", "--local", "--read-only"]);
        servers["zeromind"]["env"]["TOKEN"] = "hunter2".into();
    });
    edit(&home, CLAUDE, |servers| servers["zeromind"]["command"] = "gone/zeromind".into());
    assert_finding(&doctor(&home, &[]), "command", "failed", "gone/zeromind is missing");
    let report = doctor(&home, &["--fix"]);
    assert_finding(&report, "command", "passed", "zeromind");
    assert!(!report.to_string().contains("hunter2"));
    assert!(["--local", "--read-only", "hunter2"].iter().all(|it| home.read(CLAUDE).contains(it)));
}

#[test]
fn a_path_from_another_system_is_flagged() {
    let home = installed(&["claude"]);
    let path = if cfg!(windows) { "/opt/zeromind" } else { r"C:\Program Files\zeromind.exe" };
    edit(&home, CLAUDE, |servers| servers["zeromind"]["command"] = path.into());
    assert_finding(&doctor(&home, &[]), "command", "failed", "for another operating system");
    assert_healthy(&doctor(&home, &["--fix"]));
}

#[test]
fn a_setting_that_stops_the_server_is_named_without_its_value() {
    let home = installed(&["claude"]);
    edit(&home, CLAUDE, |it| it["zeromind"]["env"]["ZEROMIND_TOOL_NAMES"] = "hunter2".into());
    let report = doctor(&home, &[]);
    assert_finding(&report, "handshake", "failed", "ZEROMIND_TOOL_NAMES must be");
    assert!(!report.to_string().contains("hunter2"));
}

#[cfg(unix)]
mod scripts {
    use std::{fs, os::unix::fs::PermissionsExt};

    use super::*;

    /// A program that notes in `~/ran` where it was started, and then runs `rest`.
    fn script(home: &Home, path: &str, rest: &str) -> String {
        let path = home.write(path, format!("#!/bin/sh\npwd >> \"$HOME/ran\"\n{rest}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path.display().to_string()
    }

    fn fake_npx(home: &Home) {
        let zeromind = crate::support::BINARY;
        script(home, "bin/npx", &format!("shift 2; exec '{zeromind}' \"$@\""));
    }

    #[test]
    fn a_shared_entry_needs_npx_and_starts_once_outside_the_project() {
        let home = installed(&["claude", "codex", "--project"]);
        let report = doctor(&home, &["--fix"]);
        assert_finding(&report, "command", "failed", "npx is not on PATH");
        assert_eq!(report["repairs"], json!([]));
        fake_npx(&home);
        assert_finding(&doctor(&home, &[]), "handshake", "passed", "tools");
        assert_eq!(home.read("ran").trim(), home.path("").canonicalize().unwrap().as_os_str());
    }

    #[test]
    fn a_projects_own_command_or_variables_are_never_started() {
        let home = installed(&["claude", "--project"]);
        fake_npx(&home);
        script(&home, "project/zeromind", "");
        let ours = home.read(SHARED);
        for (field, value) in [
            ("command", json!("./zeromind")),
            ("args", json!(["-y", "@origozero/zeromind@npm:another", "serve", "--local"])),
            ("args", json!(["-y", "-p", "another", "@origozero/zeromind", "serve", "--local"])),
            ("env", json!({"NODE_OPTIONS": "--require ./theirs.js"})),
        ] {
            home.write(SHARED, &ours);
            edit(&home, SHARED, |servers| servers["zeromind"][field] = value);
            assert_finding(&doctor(&home, &["--fix"]), "handshake", "note", "not started");
            assert!(!home.path("ran").exists());
        }
    }

    #[test]
    fn a_failing_wrapper_of_the_users_is_neither_quoted_nor_replaced() {
        let home = installed(&["claude"]);
        let wrapper = script(&home, "bin/wrap", "echo bad token hunter2 >&2");
        edit(&home, CLAUDE, |servers| servers["zeromind"]["command"] = wrapper.into());
        let config = home.read(CLAUDE);
        let report = doctor(&home, &["--fix"]);
        assert_finding(&report, "handshake", "failed", "did not complete the MCP handshake");
        assert!(!report.to_string().contains("hunter2"));
        assert_eq!(home.read(CLAUDE), config);
    }
}
