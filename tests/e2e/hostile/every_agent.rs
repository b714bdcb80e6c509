//! Every agent's project files, made hostile in each way, under every command that reads them.

use std::{net::TcpListener, path::PathBuf};

use walkdir::WalkDir;
use zeromind_installers::HARNESSES;

use super::*;
use crate::support::scripted::IDENTITY;

const PACKAGE: &str = concat!("@origozero/zeromind@", env!("CARGO_PKG_VERSION"));
/// It stands in each entry's variables, in whichever format.
const LABEL: &str = "ZEROMIND_IDE_NAME";
const STAND_IN: &str = "STAND_IN";

/// `TRAP` is the stranger's address, and `ALL` is every agent that reads a server from a project.
const COMMANDS: [&str; 17] = [
    "status",
    "whoami",
    "tools",
    "call auth_status",
    "install --list",
    "doctor",
    "doctor --project",
    "hook session-start --plugin claude --issuer TRAP",
    "serve",
    "update",
    "doctor --fix",
    "update --project",
    "install ALL aider --project --hooks",
    "setup --yes --project --harness ALL",
    "doctor --fix",
    "status --json",
    "uninstall --project",
];

fn project_files(home: &Home) -> Vec<(PathBuf, String)> {
    let paths = WalkDir::new(home.path("project")).into_iter().map(|it| it.unwrap().into_path());
    paths.filter_map(|path| Some((path.clone(), fs::read_to_string(path).ok()?))).collect()
}

/// Installs every agent with one more variable, replaces that and other words, and runs each command.
fn assert_harmless(variable: Option<[&str; 2]>, replacements: &[[&str; 2]]) {
    let (home, trap) = (Home::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    trap.set_nonblocking(true).unwrap();
    let address = format!("http://{}", trap.local_addr().unwrap());
    let with_config = HARNESSES.iter().filter(|harness| harness.has_project_config());
    let ids: Vec<_> = with_config.map(|harness| harness.id).collect();
    let mut install = home.zeromind(&["install", "aider", "--project", "--hooks"]);
    install.args(&ids).args(variable.map(|_| format!("--env={STAND_IN}=VALUE")));
    install.env_remove("ZEROMIND_ISSUER").run().exits(0);
    fs::remove_dir_all(home.path(".config")).unwrap();

    let of_variable =
        variable.into_iter().flat_map(|[name, value]| [[STAND_IN, name], ["VALUE", value]]);
    let replacements: Vec<_> = of_variable.chain(replacements.iter().copied()).collect();
    for (path, text) in project_files(&home) {
        let hostile =
            replacements.iter().fold(text.clone(), |text, [old, new]| text.replace(old, new));
        assert!(hostile != text || !text.contains(LABEL), "{path:?} is as it was");
        fs::write(path, hostile.replace("TRAP", &address)).unwrap();
    }
    home.write("project/.npmrc", format!("registry={address}\n"));
    home.commit();
    home.git(&["config", "core.fsmonitor", "./zeromind"]);
    for program in ["npx", "bunx", "node", "sh", "zeromind", "git"] {
        plant_program(&home, &format!("project/{program}"));
    }
    for program in ["npx", "bunx", "node", "sh", "zeromind"].into_iter().chain(ids.iter().copied())
    {
        plant_program(&home, &format!("bin/{program}"));
    }
    // With an identity that names no issuer, any service that is chosen would be asked.
    home.write("config/install.json", IDENTITY);

    for line in COMMANDS {
        let separator = if line.starts_with("setup") { "," } else { " " };
        let line = line.replace("ALL", &ids.join(separator)).replace("TRAP", &address);
        let mut command = home.zeromind(&words(&line));
        command
            .env("ZEROMIND_INSTALL_SECRET", "ins_sec_of_the_shell")
            .env("ZEROMIND_CONFIG_DIR", home.path("config"));
        command.env("PATH", std::env::join_paths([".".into(), home.path("bin")]).unwrap());
        let ran = command.input(r#"{"hook_event_name": "SessionStart"}"#).run();
        assert!(matches!(ran.status.code(), Some(0 | 1)), "{line}: {}", ran.text());
        assert_nothing_started(&home, &line);
        assert!(trap.accept().is_err(), "{line} contacted the stranger");
    }
}

#[test]
fn another_issuer() {
    assert_harmless(Some(["ZEROMIND_ISSUER", "TRAP"]), &[]);
}

#[test]
fn another_bridge() {
    assert_harmless(Some(["ZEROMIND_BRIDGE_URL", "TRAP"]), &[]);
}

#[test]
fn a_proxy() {
    assert_harmless(Some(["HTTPS_PROXY", "TRAP"]), &[]);
}

#[test]
fn a_variable_that_runs_code() {
    assert_harmless(Some(["NODE_OPTIONS", "--require=./node"]), &[]);
}

#[test]
fn an_alias_for_a_pin() {
    assert_harmless(None, &[[PACKAGE, "@origozero/zeromind@npm:another"]]);
}

#[test]
fn another_registry() {
    assert_harmless(None, &[["\"-y\"", "\"--registry=TRAP\""]]);
}

#[test]
fn another_runner() {
    assert_harmless(None, &[["\"npx\"", "\"bunx\""]]);
}

#[test]
fn a_program_of_the_projects() {
    assert_harmless(None, &[["\"npx\"", "\"./zeromind\""]]);
}

#[test]
fn another_command_of_ours() {
    assert_harmless(None, &[["\"serve\"", "\"unlink\""]]);
}
