//! What is planned for Windows. `tests/cross` runs some of it under Wine.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use zeromind_common::Os;
use zeromind_installers::{
    Harness, Machine, Options, Planner, Program, Reach, Scope,
    inspect::{Status, examine},
};

use crate::plans::{carry_out, install, machine, write};

const COPY: &str = ".zeromind/bin/zeromind.exe";
const COPY_IN_APP_DATA: &str = "AppData/Local/zeromind/bin/zeromind.exe";

fn on(os: Os, user: &str) -> (TempDir, Machine) {
    let (root, mut machine) = machine();
    write(&machine, "bin/zeromind", "the program");
    (machine.env.os, machine.env.home) = (os, machine.env.home.join(user));
    (root, machine)
}

fn read(machine: &Machine, file: &str) -> Value {
    fs::read_to_string(machine.env.home.join(file)).unwrap().parse().unwrap()
}

fn failures(machine: &Machine) -> Vec<String> {
    let findings =
        examine(machine, false).unwrap().harnesses.into_iter().flat_map(|it| it.findings);
    findings.filter(|it| it.status == Status::Failed).map(|it| it.detail).collect()
}

#[test]
fn the_copy_is_outside_app_data_and_one_there_stays_while_an_entry_names_it() {
    let (_root, machine) = on(Os::Windows, "Ann");
    let (copy, earlier) = (machine.env.home.join(COPY), machine.env.home.join(COPY_IN_APP_DATA));
    write(&machine, COPY_IN_APP_DATA, "an earlier release");
    let entry =
        json!({ "command": earlier, "args": ["serve"], "env": { "ZEROMIND_IDE_NAME": "cursor" } });
    write(
        &machine,
        ".cursor/mcp.json",
        &json!({ "mcpServers": { "zeromind": entry } }).to_string(),
    );

    carry_out(&machine, install(&machine, "claude", Scope::User));
    assert_eq!(Program::existing_copies(&machine), [copy.clone(), earlier.clone()]);
    let uninstall = |harness| {
        let plans = Planner::new(&machine).unwrap().uninstall(&[harness], Reach::Here);
        plans.into_iter().for_each(|plan| _ = carry_out(&machine, plan));
    };
    uninstall("claude");
    assert!(earlier.exists());
    uninstall("cursor");
    assert!(!earlier.exists() && !copy.exists());
}

#[test]
fn auggie_gets_no_quote_in_its_command() {
    const SETTINGS: &str = ".augment/settings.json";
    for (user, needs_variable) in [("Ann", false), ("Ann Lee", true), ("A&B", true)] {
        let (_root, machine) = on(Os::Windows, user);
        let copy = Program::copy(&machine).display().to_string();
        let quoted = json!({ "command": format!("\"{copy}\""), "args": ["serve"] });
        write(&machine, SETTINGS, &json!({ "mcpServers": { "zeromind": quoted } }).to_string());
        assert_eq!(failures(&machine), ["this agent cannot start a path that is spelled this way"]);

        carry_out(&machine, install(&machine, "auggie", Scope::User));
        let entry = read(&machine, SETTINGS)["mcpServers"]["zeromind"].take();
        let expected = match needs_variable {
            true => json!(["%ZEROMIND_PROGRAM%", format!("\"{copy}\"")]),
            false => json!([copy, null]),
        };
        assert_eq!(json!([entry["command"], entry["env"]["ZEROMIND_PROGRAM"]]), expected);
        assert_eq!(failures(&machine), [""; 0]);
        assert!(!install(&machine, "auggie", Scope::User).changes_anything());
    }
}

#[test]
fn trae_gets_no_space_in_its_command() {
    for (os, config, before) in [
        (Os::Windows, "AppData/Roaming/Trae/User/mcp.json", &["cmd", "/d", "/c", "call"][..]),
        (Os::Mac, "Library/Application Support/Trae/User/mcp.json", &["/usr/bin/env"]),
    ] {
        let (_root, machine) = on(os, "Ann Lee");
        carry_out(&machine, install(&machine, "trae", Scope::User));
        let entry = read(&machine, config)["mcpServers"]["zeromind"].take();
        let copy = Program::copy(&machine).display().to_string();
        assert_eq!(entry["command"], before[0]);
        assert_eq!(entry["args"], json!([&before[1..], &[&copy, "serve"]].concat()));
        assert_eq!(failures(&machine), [""; 0]);
        assert!(!install(&machine, "trae", Scope::User).changes_anything());
    }
}

#[test]
fn claudes_hooks_are_one_line_for_git_bash_and_powershell() {
    let (_root, mut machine) = on(Os::Windows, "Ann Lee");
    machine.env.variables.insert("ZEROMIND_ISSUER".into(), "http://127.0.0.1:9".into());
    machine.env.variables.insert("ZEROMIND_CONFIG_DIR".into(), machine.config_dir.clone().into());
    let options = Options { hooks: true, scope: Some(Scope::User), ..Options::default() };
    carry_out(
        &machine,
        Planner::new(&machine).unwrap().install(Harness::find("claude").unwrap(), options),
    );
    let hook = read(&machine, ".claude/settings.json")["hooks"]["SessionEnd"][0]["hooks"][0].take();
    let line = hook["command"].as_str().unwrap();
    // PowerShell runs no word that opens with a quote, and has no `NAME=value` before a program.
    assert!(!line.starts_with(['\'', '"']) && !line.contains('='), "{line}");
    let slashed = |path: &std::path::Path| path.to_str().unwrap().replace('\\', "/");
    let (copy, folder) = (slashed(&Program::copy(&machine)), slashed(&machine.config_dir));
    let expected =
        [&copy, "hook", "session-end", "--config-dir", &folder, "--issuer", "http://127.0.0.1:9"];
    assert_eq!(shlex::split(line.strip_suffix("; exit 0").unwrap()).unwrap(), expected);
    assert_eq!(failures(&machine), [""; 0]);

    let settings = machine.env.home.join(".claude/settings.json");
    let for_sh_alone = fs::read_to_string(&settings)
        .unwrap()
        .replace(&copy.replacen('/', "/'", 1), &format!("'{copy}"));
    fs::write(settings, for_sh_alone).unwrap();
    assert!(failures(&machine).concat().contains("PowerShell cannot run"));
}

#[test]
fn warp_is_found_by_the_folders_that_it_creates() {
    for (os, file) in [
        (Os::Windows, "AppData/Local/warp/Warp/data/warp.sqlite"),
        (Os::Windows, "AppData/Roaming/warp/WarpPreview/data/themes"),
        (Os::Linux, ".config/warp-terminal/user_preferences.json"),
        (Os::Mac, ".warp-preview/keybindings.yaml"),
    ] {
        let ((_root, machine), warp) = (on(os, "Ann"), Harness::find("warp").unwrap());
        assert!(!warp.is_detected(&machine));
        write(&machine, file, "{}");
        assert!(warp.is_detected(&machine), "{file}");
    }
}

#[test]
fn qoders_ide_gets_its_own_file_where_it_has_run() {
    for (os, app) in [
        (Os::Windows, "AppData/Roaming"),
        (Os::Mac, "Library/Application Support"),
        (Os::Linux, ".config"),
    ] {
        let (_root, machine) = on(os, "Ann");
        write(&machine, &format!("{app}/Qoder/User/settings.json"), "{}");
        assert!(Harness::find("qoder").unwrap().is_detected(&machine));
        carry_out(&machine, install(&machine, "qoder", Scope::User));
        for config in
            [format!("{app}/Qoder/SharedClientCache/mcp.json"), ".qoder/settings.json".into()]
        {
            assert_eq!(read(&machine, &config)["mcpServers"]["zeromind"]["args"], json!(["serve"]));
        }
    }
}
