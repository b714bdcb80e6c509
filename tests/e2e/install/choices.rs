//! An install changes only what was asked for.

use serde_json::{Value, json};

use super::*;

const SELF_HOSTED: &str = "http://127.0.0.1:10";

#[test]
fn the_local_stack_stays_until_hosted_is_asked_for() {
    let home = Home::new();
    home.write(CLAUDE, "{}");
    run(&home, "setup --local --yes", 0);
    for line in ["install claude --hooks", "setup --yes", "doctor --fix", "install claude --force"]
    {
        assert!(!run(&home, line, 0).contains("service changes"), "{line}");
        assert_eq!(claude_entry(&home, CLAUDE)["args"], json!(["serve", "--local"]), "{line}");
    }
    assert!(home.read(".claude/settings.json").contains("hook prompt --local"));

    let change = "The service changes from the local stack to http://127.0.0.1:9.";
    assert!(run(&home, "install claude --hosted --dry-run", 0).contains(change));
    assert!(run(&home, "install claude --hosted", 0).contains(change));
    assert_eq!(claude_entry(&home, CLAUDE)["args"], json!(["serve"]));
    assert!(!home.read(".claude/settings.json").contains("--local"));
    assert!(run(&home, "install claude --local", 0).contains("to the local stack."));
    run(&home, "install claude --local --hosted", 2);
}

#[test]
fn every_harness_keeps_its_service_with_or_without_the_receipt() {
    let listed: Vec<Value> =
        serde_json::from_str(&run(&Home::new(), "install --list --json", 0)).unwrap();
    let ids: Vec<_> = listed.iter().map(|it| it["id"].as_str().unwrap()).collect();
    let home = Home::new();
    run(&home, &format!("install {} --local", ids.join(" ")), 0);
    let installed = users_contents(&home);
    for _ in 0..2 {
        run(&home, &format!("install {}", ids.join(" ")), 0);
        assert_eq!(users_contents(&home), installed);
        fs::remove_file(state_folder(&home).join("setup-receipt.json")).unwrap();
    }
}

#[test]
fn an_entrys_issuer_and_data_stay_whatever_the_shell_has() {
    let home = Home::new();
    let mut first = zeromind(&home, "install claude");
    first
        .env("ZEROMIND_ISSUER", SELF_HOSTED)
        .env("ZEROMIND_CONFIG_DIR", home.path("data"))
        .run()
        .exits(0);
    let entry = claude_entry(&home, CLAUDE);
    zeromind(&home, "install claude").env_remove("ZEROMIND_ISSUER").run().exits(0);
    assert!(run(&home, "install claude", 0).contains("To use this shell's ZEROMIND_ISSUER"));
    assert_eq!(claude_entry(&home, CLAUDE), entry);

    zeromind(&home, "install claude --hosted").env_remove("ZEROMIND_ISSUER").run().exits(0);
    let env = json!({ "ZEROMIND_CONFIG_DIR": home.path("data"), "ZEROMIND_IDE_NAME": "claude" });
    assert_eq!(claude_entry(&home, CLAUDE)["env"], env);
}

#[test]
fn a_new_entry_on_another_service_than_the_users_own_is_pointed_out() {
    let home = Home::new();
    run(&home, "install claude --local", 0);
    assert!(
        run(&home, "install claude --project", 0).contains("Your own entry uses the local stack")
    );
}

#[test]
fn what_a_harness_accepts_is_edited() {
    for (harness, file, text) in [
        ("droid", ".factory/mcp.json", "{\n  // mine\n  \"mcpServers\": {}\n}\n"),
        ("windsurf", ".config/devin/mcp_config.json", "{\n  // mine\n  \"mcpServers\": {}\n}\n"),
        ("zed", ".config/zed/settings.json", "{\n  \"theme\": \"a\",\n  \"theme\": \"b\"\n}\n"),
    ] {
        let home = Home::new();
        if harness == "droid" || cfg!(unix) {
            home.write(file, text);
            run(&home, &format!("install {harness}"), 0);
            assert!(home.read(file).contains("ZEROMIND_IDE_NAME"), "{harness}");
            run(&home, &format!("uninstall {harness}"), 0);
            assert_eq!(home.read(file), text);
        }
    }
}

#[test]
fn a_relative_path_in_a_variable_never_becomes_a_folder_in_the_project() {
    for (variable, line, status) in [
        ("ZEROMIND_CONFIG_DIR", "install claude --global", 1),
        ("ZEROMIND_CONFIG_DIR", "call --local world_list", 1),
        ("ZEROMIND_CONFIG_DIR", "serve", 1),
        ("CODEX_HOME", "install codex", 1),
        ("CLINE_DIR", "install cline --global", 1),
        ("XDG_CONFIG_HOME", "install opencode --global", 0),
        ("XDG_DATA_HOME", "install codex", 0),
    ] {
        let home = Home::new();
        let said = zeromind(&home, line).env(variable, "relative").run().exits(status).text();
        assert_eq!(
            said.contains(&format!("{variable} must be an absolute path")),
            status == 1,
            "{said}"
        );
        assert_eq!(fs::read_dir(home.path("project")).unwrap().count(), 0, "{variable} {line}");
    }
    let home = Home::new();
    zeromind(&home, "call --local world_list").env("ZEROMIND_CONFIG_DIR", "~/data").run().exits(0);
    assert!(home.path("data/local/zeromind.db").exists());
}
