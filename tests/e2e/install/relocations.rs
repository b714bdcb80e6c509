//! Harnesses whose files lie elsewhere than usual, or whose settings leave a server unloaded.

use super::{places::app_data, run, zeromind};
use crate::support::{Home, Run};

#[test]
fn a_variable_that_moves_a_harness_moves_our_files() {
    for (harness, variable, files) in [
        ("qwen", "QWEN_HOME", &["settings.json", "QWEN.md"][..]),
        ("droid", "FACTORY_HOME_OVERRIDE", &[".factory/mcp.json", ".factory/skills"]),
        ("kiro", "KIRO_HOME", &["settings/mcp.json", "../.kiro/settings/mcp.json"]),
        ("junie", "JUNIE_HOME", &["mcp/mcp.json", "AGENTS.md"]),
        ("crush", "CRUSH_SKILLS_DIR", &["zeromind/SKILL.md"]),
        ("pi", "PI_CODING_AGENT_DIR", &["mcp.json"]),
        ("grok", "GROK_HOME", &["config.toml"]),
        ("kimi", "KIMI_CODE_HOME", &["mcp.json"]),
        ("vibe", "VIBE_HOME", &["config.toml"]),
        ("qoder", "QODER_CONFIG_DIR", &["settings.json"]),
        #[cfg(unix)]
        ("windsurf", "XDG_CONFIG_HOME", &["devin/mcp_config.json"]),
    ] {
        let home = Home::new();
        let mut install = zeromind(&home, &format!("install {harness} --global"));
        install.env(variable, home.path("moved")).run().exits(0);
        assert!(files.iter().all(|file| home.path("moved").join(file).exists()), "{harness}");
    }
}

#[test]
fn other_editions_and_installs_are_found_and_served() {
    let storage = "globalStorage/zoocodeorganization.zoo-code/settings";
    let jetbrains = if cfg!(windows) { "AppData/Local" } else { ".config" };
    for (harness, folder, file) in [
        ("zed", ".var/app/dev.zed.Zed/config/zed".into(), "settings.json"),
        ("copilot", ".var/app/com.visualstudio.code/config/Code/User".into(), "mcp.json"),
        ("copilot", ".vscode-server/data/User".into(), "mcp.json"),
        ("copilot", format!("{jetbrains}/github-copilot/intellij"), "mcp.json"),
        ("zoo", format!(".vscode-server/data/User/{storage}"), "mcp_settings.json"),
        ("zoo", app_data(&format!("Devin/User/{storage}")), "mcp_settings.json"),
        ("claude-desktop", app_data("Claude-3p"), "claude_desktop_config.json"),
        ("trae", app_data("Trae CN/User"), "mcp.json"),
        ("antigravity", ".gemini/antigravity".into(), "mcp_config.json"),
    ] {
        let home = Home::new();
        home.write(&format!("{folder}/state"), "");
        let list = zeromind(&home, "install --list --json").run().exits(0).json();
        let is_found = |row: &serde_json::Value| row["id"] == harness && row["detected"] == true;
        assert!(list.as_array().unwrap().iter().any(is_found), "{folder}");
        run(&home, &format!("install {harness}"), 0);
        // Flatpak gives an app a config folder of its own, where our identity is not.
        let entry = home.read(&format!("{folder}/{file}"));
        assert_eq!(entry.contains("XDG_CONFIG_HOME"), folder.starts_with(".var"), "{entry}");
    }
}

#[test]
fn a_setting_that_leaves_the_server_unloaded_fails_the_doctor() {
    for (harness, file, text, setting) in [
        (
            "grok",
            ".grok/config.toml",
            "disabled_mcp_servers = ['zeromind']",
            "disabled_mcp_servers",
        ),
        ("zed", super::places::ZED, r#"{"disable_ai":true}"#, "disable_ai"),
        ("opencode", ".config/opencode/opencode.json", r#"{"tools":{"zeromind*":false}}"#, "tools"),
        (
            "copilot",
            ".vscode-server/data/User/settings.json",
            r#"{"chat.mcp.access":"none"}"#,
            "chat.mcp.access",
        ),
        ("vibe", ".vibe/config.toml", "enable_mcp = false", "enable_mcp"),
        ("pi", ".pi/agent/settings.json", r#"{"extensions":["-builtin:mcp"]}"#, "extensions"),
        ("qwen", ".qwen/settings.json", r#"{"mcp":{"excluded":["zero*"]}}"#, "mcp.excluded"),
        ("qoder", ".qoder/settings.json", r#"{"mcp":{"allowed":["other"]}}"#, "mcp.allowed"),
        (
            "copilot",
            ".copilot/settings.json",
            r#"{"disabledMcpServers":["zeromind"]}"#,
            "disabledMcpServers",
        ),
    ] {
        let home = Home::new();
        home.write(file, text);
        run(&home, &format!("install {harness} --local"), 0);
        assert!(
            run(&home, "doctor", 1).contains(&format!("switched off by `{setting}`")),
            "{harness}"
        );
    }
}

#[test]
fn a_guide_is_written_once_where_it_is_loaded_and_hides_nothing() {
    for (line, users, guides) in [
        (
            "pi grok kimi auggie vibe qoder warp zed",
            &[][..],
            &[".agents/skills/zeromind/SKILL.md"][..],
        ),
        ("qwen codex", &[], &["AGENTS.md"]),
        ("qwen", &["project/CLAUDE.md"], &["QWEN.md"]),
        ("junie", &["project/.junie/guidelines/a.md"], &[".junie/skills/zeromind/SKILL.md"]),
        ("roo", &["project/.roorules", ".roo/rules/a.md"], &[".roo/skills/zeromind/SKILL.md"]),
        (
            "codex --cwd sub",
            &["project/CLAUDE.md", "project/.git/HEAD", "project/sub/a"],
            &["sub/.agents/skills/zeromind/SKILL.md"],
        ),
    ] {
        let home = Home::new();
        users.iter().for_each(|file| _ = home.write(file, "Mine."));
        run(&home, &format!("install {line} --project"), 0);
        let is_guide =
            |text: &Option<String>| text.as_ref().is_some_and(|it| it.contains("<!-- zeromind "));
        let written = super::users_contents(&home).into_iter().filter(|(_, text)| is_guide(text));
        let expected = guides.iter().map(|guide| home.path("project").join(guide));
        assert!(written.map(|(path, _)| path).eq(expected), "{line}");
    }
    let home = Home::new();
    home.write(".qwen/settings.json", r#"{"context":{"fileName":"AGENTS.md"}}"#);
    run(&home, "install qwen", 0);
    assert!(home.path(".qwen/AGENTS.md").exists());
}

#[test]
fn vibes_list_of_tables_takes_our_entry_in_any_form_and_gives_it_back() {
    for mine in [
        "",
        "mcp_servers = []\n",
        "[[mcp_servers]] # mine\nname = 'a'\n\n[mcp_servers.env]\nB = '1'\n\n[tools]\nc = 2\n",
    ] {
        let (home, file) = (Home::new(), "project/.vibe/config.toml");
        home.write(file, format!("# Ours.\n{mine}"));
        run(&home, "install vibe --project", 0);
        let slower =
            home.read(file).replace("startup_timeout_sec = 120", "startup_timeout_sec = 300");
        home.write(file, slower);
        run(&home, "install vibe --project --env A=1", 0);
        let text = home.read(file);
        assert!(text.contains("= 300") && text.contains("A = \"1\""), "{text}");
        assert_eq!(text.matches("name = \"zeromind\"").count(), 1, "{text}");
        run(&home, "uninstall vibe", 0);
        assert_eq!(home.read(file), format!("# Ours.\n{mine}"));
    }
}

#[cfg(unix)]
#[test]
fn auggies_shell_gets_a_path_that_stays_one_word() {
    let home = Home::new();
    let in_odd_folder = |line| {
        let mut command = zeromind(&home, line);
        command.env("XDG_DATA_HOME", home.path("it's $(a) b")).run().exits(0).text()
    };
    in_odd_folder("install auggie --local");
    let entry = super::claude_entry(&home, ".augment/settings.json");
    let line = format!("{} --version", entry["command"].as_str().unwrap());
    home.command("/bin/sh").args(["-c", &line]).run().exits(0);
    assert!(in_odd_folder("doctor").contains("completed"));
}
