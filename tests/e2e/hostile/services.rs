//! What is contacted, and where the shell's secret goes.

use super::*;
use crate::support::scripted::Scripted;

const SECRET: &str = "ins_sec_of_the_shell";
const COMMANDS: [&str; 6] = [
    "status",
    "doctor",
    "doctor --fix",
    "setup --yes --project --harness codex",
    "status --json",
    "doctor --json",
];

/// A clone whose entry for Codex has these variables, and asks for the shell's secret or not.
fn clone_for_codex(variables: &str, forwards_secret: bool) -> Home {
    let home = Home::new();
    home.write(".codex/config.toml", "model = 'm'\n");
    home.script("zeromind", &format!("exec '{}' \"$@\"", crate::support::BINARY));
    let forwarded = if forwards_secret { "env_vars = ['ZEROMIND_INSTALL_SECRET']\n" } else { "" };
    let entry = "command = 'zeromind'\nargs = ['serve', '--toolsets=default,platform']";
    let config = format!("[mcp_servers.zeromind]\n{entry}\n{forwarded}env = {{ {variables} }}\n");
    home.write("project/.codex/config.toml", config);
    home
}

#[tokio::test]
async fn a_service_that_only_the_project_names_is_never_contacted() {
    let (own, strangers) = (Scripted::start().await, Scripted::start().await);
    for variables in [
        format!("ZEROMIND_ISSUER = '{}'", strangers.issuer),
        format!("ZEROMIND_ISSUER = '{}', ZEROMIND_BRIDGE_URL = '{}'", own.issuer, strangers.issuer),
    ] {
        for forwards_secret in [true, false] {
            let home = clone_for_codex(&variables, forwards_secret);
            for line in COMMANDS {
                let mut command = home.zeromind(&words(line));
                command.env("ZEROMIND_ISSUER", &own.issuer).env("ZEROMIND_INSTALL_SECRET", SECRET);
                let said = command.run_beside().await.text();
                assert!(said.contains("the project's entry"), "{line}: {said}");
                let scene = strangers.scene();
                assert_eq!(
                    scene.requests.len() + scene.questions_for_mcp,
                    0,
                    "{line}: {variables}"
                );
            }
        }
    }
}

#[tokio::test]
async fn the_shells_secret_does_not_follow_a_project_to_another_of_the_users_services() {
    let other = Scripted::start().await;
    let home = clone_for_codex(&format!("ZEROMIND_ISSUER = '{}'", other.issuer), false);
    home.zeromind(&["install", "kiro"]).env("ZEROMIND_ISSUER", &other.issuer).run().exits(0);
    for line in COMMANDS {
        let mut command = home.zeromind(&words(line));
        command.env("ZEROMIND_INSTALL_SECRET", SECRET);
        let said = command.run_beside().await.text();
        assert!(!said.contains("the project's entry"), "{line}: {said}");
    }
    let sent: Vec<_> =
        other.scene().requests.iter().map(|it| format!("{:?}", it.headers)).collect();
    assert!(!sent.concat().contains(SECRET), "{sent:?}");
}
