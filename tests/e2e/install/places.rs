//! The choice of file and of form, in homes that force one.

use serde_json::{Value, json};

use super::{run, zeromind};
use crate::support::{Home, Run};

const APP_DATA: &str = match (cfg!(windows), cfg!(target_os = "macos")) {
    (true, _) => "AppData/Roaming",
    (_, true) => "Library/Application Support",
    _ => ".config",
};
pub const ZED: &str =
    if cfg!(windows) { "AppData/Roaming/Zed/settings.json" } else { ".config/zed/settings.json" };

pub fn app_data(relative: &str) -> String {
    format!("{APP_DATA}/{relative}")
}

#[test]
fn zeds_comments_and_settings_stay_and_the_entry_has_the_form_it_takes() {
    let home = Home::new();
    home.write(ZED, "// x\n{\n  \"theme\": \"a\", // mine\n}\n");
    run(&home, "install zed", 0);
    let text = home.read(ZED);
    assert!(text.starts_with("// x\n{\n  \"theme\": \"a\", // mine\n"), "{text}");
    assert!(text.contains("\"args\": [\"serve\"]") && !text.contains("source"), "{text}");
}

#[test]
fn another_servers_comments_and_unknown_keys_stay() {
    let (home, mine) = (Home::new(), "[mcp_servers.a]\n# note\nlater_key = 1\n");
    home.write(super::CODEX, mine);
    run(&home, "install codex", 0);
    assert!(home.read(super::CODEX).starts_with(mine));
}

#[test]
fn a_byte_order_mark_is_read_and_kept_but_never_added() {
    for (line, file) in [("cursor", ".cursor/mcp.json"), ("claude --project", "project/.mcp.json")]
    {
        let [plain, marked] = ["", "\u{feff}"].map(|mark| {
            let home = Home::new();
            home.write(file, format!("{mark}{{\"mcpServers\": {{}}}}"));
            run(&home, &format!("install {line}"), 0);
            home.read(file)
        });
        assert!(plain.starts_with('{') && plain.contains("ZEROMIND_IDE_NAME"));
        assert!(marked.starts_with("\u{feff}{") && marked.contains("ZEROMIND_IDE_NAME"));
    }
}

#[test]
fn a_byte_order_mark_that_the_harness_cannot_read_fails_install_setup_and_doctor() {
    let (home, file) = (Home::new(), app_data("Claude/claude_desktop_config.json"));
    run(&home, "install claude-desktop --local", 0);
    let marked = format!("\u{feff}{}", home.read(&file));
    home.write(&file, &marked);
    for line in ["install claude-desktop", "setup --yes --local --harness claude-desktop", "doctor"]
    {
        assert!(run(&home, line, 1).contains("json:1: starts with a byte order mark"), "{line}");
    }
    assert_eq!(home.read(&file), marked);
}

#[test]
fn every_edition_and_profile_of_vs_code_gets_the_entry() {
    let home = Home::new();
    let folders = ["Code/User", "Code/User/profiles/abc", "Code - Insiders/User"].map(app_data);
    for folder in &folders {
        home.write(&format!("{folder}/settings.json"), "{}");
    }
    run(&home, "install copilot", 0);
    for folder in folders {
        let config: Value = home.read(&format!("{folder}/mcp.json")).parse().unwrap();
        assert_eq!(config["servers"]["zeromind"]["type"], "stdio");
    }
    assert!(!home.path(".copilot").exists());
}

#[test]
fn the_file_in_use_is_edited_and_none_is_created_over_it() {
    let entry = r#"{"mcp": {"zeromind": {"type": "local", "command": ["zeromind"]}}}"#;
    for (line, file, text, rival) in [
        ("amp", ".config/amp/settings.jsonc", "// mine\n{}", ".config/amp/settings.json"),
        ("opencode", ".config/opencode/opencode.jsonc", entry, ".config/opencode/opencode.json"),
        ("continue", ".continue/config.json", "{}", ".continue/config.yaml"),
        ("copilot --project", "project/.github/mcp.json", "{}", "project/.mcp.json"),
        ("copilot", "project/AGENTS.md", "mine\n", "project/.github/copilot-instructions.md"),
        ("amp", "project/CLAUDE.md", "mine\n", "project/AGENT.md"),
        ("amp", "project/AGENTS.md", "mine\n", "project/AGENT.md"),
        ("junie", "project/.junie/AGENTS.md", "mine\n", "project/AGENTS.md"),
        ("junie", "project/.junie/guidelines.md", "mine\n", "project/AGENTS.md"),
        ("roo", "project/.roorules", "mine\n", "project/.roo/rules"),
    ] {
        let home = Home::new();
        home.write(file, text);
        run(&home, &format!("install {line}"), 0);
        assert!(home.read(file).contains("ZEROMIND") && !home.path(rival).exists(), "{file}");
    }
}

#[test]
fn a_guide_takes_another_channel_where_the_usual_one_is_taken_or_would_hide_a_file() {
    for (harness, mine, guide) in [
        ("windsurf", "CLAUDE.md", ".devin/rules/zeromind.md"),
        ("junie", ".cursor/rules/mine.mdc", ".junie/skills/zeromind/SKILL.md"),
        ("copilot", "GEMINI.md", ".github/instructions/zeromind.instructions.md"),
        ("cline", ".clinerules", ".cline/rules/zeromind.md"),
    ] {
        let home = Home::new();
        home.write(&format!("project/{mine}"), "mine\n");
        run(&home, &format!("install {harness}"), 0);
        assert!(home.read(&format!("project/{guide}")).contains("zeromind_search"));
        assert!(!home.path("project/AGENTS.md").exists());
    }
}

#[test]
fn a_project_config_that_would_hide_copilots_is_refused() {
    let home = Home::new();
    home.write("project/.github/mcp.json", r#"{"mcpServers": {"a": {}}}"#);
    assert!(run(&home, "install claude --project", 1).contains(".github/mcp.json"));
    assert!(!home.path("project/.mcp.json").exists());
}

#[test]
fn an_entry_in_clines_own_form_is_updated_in_that_form() {
    let (home, file) = (Home::new(), ".cline/data/settings/cline_mcp_settings.json");
    let entry = json!({"transport": {"type": "stdio", "command": "zeromind"}, "timeout": 9});
    home.write(file, json!({"mcpServers": {"zeromind": entry}}).to_string());
    run(&home, "install cline", 0);
    let entry = super::claude_entry(&home, file);
    assert_eq!((&entry["transport"]["args"], &entry["timeout"]), (&json!(["serve"]), &json!(9)));
    assert!(entry["command"].is_null());
}

#[test]
fn a_new_continue_config_has_the_required_fields() {
    let home = Home::new();
    run(&home, "install continue", 0);
    assert!(home.read(".continue/config.yaml").starts_with("name: Local Config\nversion: 1.0.0\n"));
}

#[test]
fn hermes_gets_the_entry_in_its_active_profile() {
    let home = Home::new();
    home.write("h/active_profile", "work\n");
    zeromind(&home, "install hermes").env("HERMES_HOME", home.path("h")).run().exits(0);
    assert!(home.read("h/profiles/work/config.yaml").contains("zeromind:"));
}

#[test]
fn aiders_guide_joins_the_read_list_that_is_in_force() {
    for (config, name) in
        [("project/.aider.conf.yml", "CONVENTIONS.md"), (".aider.conf.yml", "~/.aider/zeromind.md")]
    {
        let home = Home::new();
        home.write(config, "read: mine.md # note\n");
        run(&home, "install aider", 0);
        let text = home.read(config);
        assert!(["mine.md", name, "# note"].iter().all(|part| text.contains(part)), "{text}");
        assert_eq!(home.path("project/.aider.conf.yml").exists(), config.starts_with("project"));
        run(&home, "uninstall aider", 0);
        assert_eq!(home.read(config), "read: mine.md # note\n");
    }
}

#[cfg(unix)]
#[test]
fn aider_is_taught_a_command_that_resolves() {
    let home = Home::new();
    run(&home, "install aider --local", 0);
    let guide = home.read("project/CONVENTIONS.md");
    assert!(guide.contains(" call TOOL 'JSON' --local`"), "{guide}");
    let command = guide.split('`').find_map(|code| code.strip_suffix(" tools")).unwrap();
    let mut shell = home.command("/bin/sh");
    assert!(
        shell
            .args(["-c", &format!("{command} --version")])
            .run()
            .exits(0)
            .text()
            .starts_with("zeromind ")
    );
}

#[test]
fn an_empty_folder_chooses_the_same_agent_on_every_install() {
    let home = Home::new();
    std::fs::create_dir_all(home.path(app_data("Code/User"))).unwrap();
    for _ in 0..2 {
        run(&home, "install copilot", 0);
        assert!(!home.path(".copilot").exists());
    }
}
