//! A direct install beside our plugin.

use super::*;

const ALL: &str = "claude codex gemini";
const GEMINI: &str = ".gemini/settings.json";

/// As `run`, for the hosted service. These commands contact nothing.
fn hosted(home: &Home, line: &str) -> String {
    zeromind(home, line).env_remove("ZEROMIND_ISSUER").run().exits(0).text()
}

/// Writes the records that each harness's plugin manager keeps.
fn add_plugins(home: &Home, enabled: bool) {
    let text = |file| fs::read_to_string(home.path(file)).unwrap_or_default();
    let mut settings: Value = text(".claude/settings.json").parse().unwrap_or_default();
    settings["enabledPlugins"]["zeromind@zeromind"] = enabled.into();
    home.write(".claude/settings.json", settings.to_string());
    let installs = r#"{"version": 2, "plugins": {"zeromind@zeromind": [{"scope": "user"}]}}"#;
    home.write(".claude/plugins/installed_plugins.json", installs);
    let table = format!("\n[plugins.\"zeromind@zeromind\"]\nenabled = {enabled}\n");
    home.write(CODEX, text(CODEX) + &table);
    home.write(".codex/plugins/cache/zeromind/zeromind/1.0.0/.mcp.json", "{}");
    home.write(".gemini/extensions/zeromind/.gemini-extension-install.json", "{}");
    let rules =
        serde_json::json!({"zeromind": {"overrides": [if enabled { "/*" } else { "!/*" }]}});
    home.write(".gemini/extensions/extension-enablement.json", rules.to_string());
}

#[track_caller]
fn assert_withdrawn(home: &Home) {
    for file in
        [CLAUDE, SKILL, GEMINI, ".codex/hooks.json", ".codex/AGENTS.md", ".gemini/GEMINI.md"]
    {
        assert!(!home.path(file).exists(), "{file}");
    }
    assert!(!home.read(CODEX).contains("mcp_servers") && home.read(CODEX).contains("plugins"));
    assert!(!home.read(".claude/settings.json").contains("hooks"));
}

#[test]
fn an_install_writes_nothing_that_an_enabled_plugin_provides() {
    let home = Home::new();
    add_plugins(&home, true);
    let said = hosted(&home, &format!("install {ALL} --hooks"));
    assert_eq!(said.matches("not installed again").count(), 3, "{said}");
    assert_withdrawn(&home);
    assert!(home.read(".claude/settings.json").contains("origozero.ai"));

    let home = Home::new();
    add_plugins(&home, false);
    assert_eq!(hosted(&home, &format!("install {ALL}")).matches("(server entry)").count(), 3);
}

#[test]
fn a_later_plugin_makes_install_and_doctor_withdraw_ours() {
    for mend in [format!("install {ALL}"), "doctor --fix".into()] {
        let home = Home::new();
        hosted(&home, &format!("install {ALL} --hooks"));
        add_plugins(&home, true);
        if mend.starts_with("doctor") {
            let said = |line| zeromind(&home, line).run().stdout;
            assert_eq!(said("doctor").matches("loads twice").count(), 3);
            assert!(!said(&mend).contains("loads twice"));
        } else {
            hosted(&home, &mend);
        }
        assert_withdrawn(&home);
        let backups = contents(&home)
            .into_iter()
            .filter(|it| it.0.starts_with(state_folder(&home).join("backups")));
        assert!(backups.filter_map(|it| it.1).any(|text| text.contains("mcpServers")));
    }
}

#[test]
fn a_local_edited_or_shared_entry_stays_and_the_note_names_the_switch() {
    for (flag, file) in [(" --local", CLAUDE), (" --project", "project/.mcp.json"), ("", CLAUDE)] {
        let (home, line) = (Home::new(), format!("install claude{flag}"));
        hosted(&home, &line);
        if flag.is_empty() {
            home.write(
                CLAUDE,
                home.read(CLAUDE).replace("\"serve\"", "\"serve\", \"--read-only\""),
            );
        }
        let before = home.read(file);
        add_plugins(&home, true);
        assert!(hosted(&home, &line).contains("claude plugin disable"));
        assert_eq!(home.read(file), before);
        assert!(home.path(SKILL).exists());
    }
}

#[test]
fn an_edited_guide_stays_when_its_entry_goes() {
    let home = Home::new();
    hosted(&home, "install claude");
    home.write(SKILL, "mine");
    add_plugins(&home, true);
    hosted(&home, "install claude");
    assert!(!home.path(CLAUDE).exists());
    assert_eq!(home.read(SKILL), "mine");
}

#[test]
fn the_plugins_start_hook_withdraws_ours_unless_it_is_local() {
    let start = |home: &Home| {
        let event = home.write("event", r#"{"hook_event_name": "SessionStart"}"#);
        for harness in ALL.split(' ') {
            let mut hook = zeromind(home, &format!("hook session-start --plugin {harness}"));
            let said = hook.stdin(fs::File::open(&event).unwrap()).run().exits(0).text();
            assert!(said.parse::<Value>().is_ok(), "{said}");
        }
        fs::remove_file(event).unwrap();
    };
    let home = Home::new();
    hosted(&home, &format!("install {ALL} --hooks"));
    add_plugins(&home, true);
    start(&home);
    assert_withdrawn(&home);

    hosted(&home, &format!("install {ALL} --hooks --local"));
    let before = users_contents(&home);
    start(&home);
    assert_eq!(users_contents(&home), before);
}

#[test]
fn a_proxy_from_the_shell_is_no_edit_while_the_shell_still_has_it() {
    let home = Home::new();
    let behind_proxy = |line: &str| {
        let mut command = zeromind(&home, line);
        command
            .env_remove("ZEROMIND_ISSUER")
            .env("HTTPS_PROXY", "http://127.0.0.1:9")
            .run()
            .exits(0)
    };
    behind_proxy(&format!("install {ALL} --hooks"));
    add_plugins(&home, true);
    assert!(hosted(&home, "install claude").contains("The server entry is kept"));
    behind_proxy(&format!("install {ALL}"));
    assert_withdrawn(&home);
}
