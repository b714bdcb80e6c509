//! The flags and variables that an entry is asked to have.

use serde_json::json;

use super::{CLAUDE, claude_entry, run, state_folder, zeromind};
use crate::support::{Home, Run};

#[test]
fn flags_and_variables_are_written_kept_and_replaced() {
    let home = Home::new();
    let args = || claude_entry(&home, CLAUDE)["args"].take();
    let mut install = zeromind(&home, "install claude --read-only --env A=b=c");
    install.env("ZEROMIND_TOOLSETS", "library").run().exits(0);
    assert_eq!(args(), json!(["serve", "--read-only", "--toolsets=library"]));
    let written = home.read(CLAUDE);
    run(&home, "install claude", 0);
    assert_eq!(home.read(CLAUDE), written);
    home.write(CLAUDE, home.read(CLAUDE).replace("--toolsets=", "--toolsets\", \""));
    let output = run(&home, "setup --yes --harness claude --local --toolsets worlds", 0);
    assert!(output.contains("handshake completed"), "{output}");
    assert_eq!(args(), json!(["serve", "--local", "--toolsets=worlds", "--read-only"]));
    assert_eq!(claude_entry(&home, CLAUDE)["env"]["A"], "b=c");
    assert!(run(&home, "install claude --toolsets maps", 2).contains("no toolset \"maps\""));
}

#[test]
fn the_shells_network_reaches_the_users_entry_and_no_project_receipt_hook_or_output() {
    let home = Home::new();
    let proxy = "http://me:hunter2@127.0.0.1:9";
    let mut printed = String::new();
    for flags in ["--dry-run --json", "--hooks --json --env MY_TOKEN=hunter2", "--project --hooks"]
    {
        let mut install = zeromind(&home, &format!("install claude --local {flags}"));
        install.env("https_proxy", proxy).env("NODE_EXTRA_CA_CERTS", home.path("ca.pem"));
        printed += &install.run().exits(0).text();
    }
    let env = claude_entry(&home, CLAUDE)["env"].take();
    assert!(env.to_string().contains(proxy) && env["NODE_EXTRA_CA_CERTS"].is_string(), "{env}");
    assert!(printed.contains("NODE_EXTRA_CA_CERTS") && !printed.contains("hunter2"), "{printed}");
    let receipt = std::fs::read_to_string(state_folder(&home).join("setup-receipt.json")).unwrap();
    for text in [receipt, home.read("project/.mcp.json"), home.read(".claude/settings.json")] {
        assert!(!text.contains("hunter2") && !text.contains("ca.pem"), "{text}");
    }
}

#[test]
fn what_is_secret_or_personal_is_refused_for_a_project() {
    let home = Home::new();
    for variable in [
        "HTTPS_PROXY=http://a",
        "ZEROMIND_INSTALL_SECRET=a",
        "A=http://me:b@c",
        "DB_PASS=a",
        "A=ghp_0123456789abcdefghijkl",
        "ZEROMIND_PROJECT=/home/a",
    ] {
        assert!(
            run(&home, &format!("install claude --project --env {variable}"), 1)
                .contains("committed")
        );
    }
    assert!(run(&home, "install claude --env ZEROMIND_ISSUER=http://a", 1).contains("--hosted"));
    assert!(run(&home, "install pi --env A=!whoami", 1).contains("would expand"));
    assert_eq!(home.path("project").read_dir().unwrap().count(), 0);
    let variables = "--env MY_TOKEN=${MY_TOKEN} --env MAX_TOKENS=4000";
    run(&home, &format!("install claude --project --local {variables}"), 0);
    run(&home, "doctor --project", 0);
}

#[test]
fn a_config_that_cannot_be_written_gets_its_own_snippet() {
    let home = Home::new();
    let earlier =
        json!({"command": "zeromind", "env": {"ZEROMIND_ISSUER": "http://me:hunter2@127.0.0.1"}});
    let file = home
        .write(super::places::ZED, json!({"context_servers": {"zeromind": earlier}}).to_string());
    let mut permissions = file.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(&file, permissions).unwrap();
    let printed = run(&home, "install zed", 1);
    assert!(printed.contains("\"context_servers\"") && !printed.contains("hunter2"), "{printed}");
    let outcome = zeromind(&home, "install zed --json").run().exits(1).json();
    let snippet = outcome["harnesses"][0]["entries_to_paste"][0]["text"].as_str().unwrap();
    let entry = &snippet.parse::<serde_json::Value>().unwrap()["context_servers"]["zeromind"];
    home.command(entry["command"].as_str().unwrap()).arg("--version").run().exits(0);
}
