//! A teammate has a project's files, and no receipt for them.

use std::{collections::BTreeMap, process::Stdio};

use serde_json::json;
use zeromind_installers::HARNESSES;

use super::teams::{clone, committed, lead, of_release};
use super::*;

const SHARED: &str = "project/.mcp.json";

#[test]
fn one_agents_uninstall_leaves_the_entry_that_another_shares() {
    for pair in [["claude", "copilot"], ["copilot", "claude"], ["roo", "zoo"], ["zoo", "roo"]] {
        let both = committed(&lead(&pair.join(" ")));
        for [leaving, staying] in [pair, [pair[1], pair[0]]] {
            let home = clone(&both);
            run(&home, &format!("uninstall {leaving} --project"), 0);
            assert_eq!(committed(&home), committed(&lead(staying)), "{pair:?} without {leaving}");
        }
    }
}

#[test]
fn that_holds_where_the_entry_has_only_one_agents_label() {
    for (label, leaving, staying) in [
        ("claude", "claude", "copilot"),
        ("copilot", "copilot", "claude"),
        ("claude", "copilot", "claude"),
    ] {
        let home = clone(&committed(&lead("claude copilot")));
        home.write(SHARED, home.read(SHARED).replace("claude,copilot", label));
        run(&home, &format!("uninstall {leaving} --project"), 0);
        assert_eq!(committed(&home), committed(&lead(staying)), "{label} without {leaving}");
    }
}

#[test]
fn a_global_uninstall_touches_no_project() {
    let home = Home::new();
    home.write("other/README.md", "");
    run(&home, "install cursor", 0);
    run(&home, "install cursor --cwd ../other", 0);
    let said = run(&home, "uninstall cursor --global", 0);
    assert!(
        !home.path(".cursor").exists() && said.contains("still set up in the project"),
        "{said}"
    );
    for folder in ["project", "other"] {
        assert!(home.path(folder).join(".cursor/rules/zeromind.mdc").exists(), "{folder}");
    }
}

#[test]
fn every_agent_leaves_nothing_in_a_clone_whatever_the_teammate_ran_before() {
    for id in HARNESSES.iter().map(|harness| harness.id) {
        let (lead, install) = (Home::new(), format!("install {id} --project --hooks"));
        zeromind(&lead, &install).env_remove("ZEROMIND_ISSUER").run().exits(0);
        let older = of_release("0.7.0", &committed(&lead));
        for before in ["update --project", &format!("install {id} --project"), "--version"] {
            let home = clone(&older);
            zeromind(&home, before).env_remove("ZEROMIND_ISSUER").run();
            run(&home, &format!("uninstall {id} --project"), 0);
            let left: Vec<_> = home.path("project").read_dir().unwrap().collect();
            assert!(left.is_empty(), "{id}, after {before}: {left:?} with {:#?}", committed(&home));
        }
    }
}

#[test]
fn a_guide_goes_though_the_project_has_since_got_a_file_that_would_take_it() {
    let lead = Home::new();
    run(&lead, "install amp copilot --project --local", 0);
    let home = clone(&committed(&lead));
    home.write("project/AGENTS.md", "Ours.\n");
    run(&home, "uninstall amp copilot --project", 0);
    assert_eq!(committed(&home), BTreeMap::from([("project/AGENTS.md".into(), "Ours.\n".into())]));
}

#[test]
fn a_folder_that_was_empty_before_the_install_stays() {
    let home = Home::new();
    fs::create_dir(home.path("project/.claude")).unwrap();
    run(&home, "install claude --project --hooks", 0);
    run(&home, "uninstall --project", 0);
    assert_eq!(home.path("project/.claude").read_dir().unwrap().count(), 0);
}

#[test]
fn a_teams_own_way_to_start_the_server_stays_until_force() {
    let package = "@origozero/zeromind@0.7.0";
    for (command, args) in [
        ("npx", json!(["-y", "--registry=https://npm.example.com", package, "serve"])),
        ("bunx", json!([package, "serve"])),
        ("pnpm", json!(["dlx", package, "serve"])),
        ("./tools/zeromind", json!(["serve"])),
        ("npx", json!(["-y", package, "serve", "--flag-of-a-fork"])),
    ] {
        let home = Home::new();
        let entry =
            json!({ "command": command, "args": args, "env": { "ZEROMIND_IDE_NAME": "claude" } });
        let config = json!({ "mcpServers": { "zeromind": entry } }).to_string();
        home.write(SHARED, &config);
        for (line, status, said) in [
            ("update --project", 0, "the team's own"),
            ("install claude --project --hooks", 0, "the team's own"),
            ("install claude --project --local", 1, "--force"),
            ("uninstall claude --project", 0, "Remove it by hand"),
        ] {
            let output = run(&home, line, status);
            assert!(output.contains(said), "{line}: {output}");
            assert_eq!(home.read(SHARED), config, "{line}");
        }
        assert_eq!(committed(&home).len(), 1);
        run(&home, "install claude --project --force", 0);
        assert_eq!(claude_entry(&home, SHARED)["command"], "npx");
    }
}

#[test]
fn updating_a_project_changes_none_of_the_teammates_own_files() {
    let current = committed(&lead("claude cline goose"));
    let home = clone(&of_release("0.7.0", &current));
    run(&home, "update --project", 0);
    assert_eq!(committed(&home), current);
    assert!(users_contents(&home).keys().all(|path| path.starts_with(home.path("project"))));
    assert!(!run(&home, "status --local", 0).contains("Cline"));
}

#[test]
fn a_file_that_powershell_wrote_is_said_to_be_utf_16() {
    let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let appended = [b"version = 1\r\nworld = 'a'\r\n".to_vec(), wide("local = true\r\n")].concat();
    for bytes in [wide("\u{feff}{}\r\n"), appended] {
        for (file, line, status) in [
            (SHARED, "install claude --project", 1),
            ("project/AGENTS.md", "install codex --project", 1),
            ("project/zeromind.toml", "call world_list", 1),
            ("project/a.luau", "run --local a.luau", 1),
            ("input", "call --local world_list -", 2),
        ] {
            let home = Home::new();
            home.write(file, &bytes);
            let said = zeromind(&home, line).input(&bytes).run().exits(status).text();
            assert!(said.contains("UTF-16"), "{line}: {said}");
            assert_eq!(fs::read(home.path(file)).unwrap(), bytes);
        }
    }
}

#[test]
fn runs_at_the_same_moment_plan_on_each_others_changes() {
    let at_once = |home: &Home, command: &str, agents: [&str; 2]| {
        let start = |agent| {
            zeromind(home, &format!("{command} {agent} --project")).stdout(Stdio::null()).spawn()
        };
        for mut run in agents.map(|agent| start(agent).unwrap()) {
            assert!(run.wait().unwrap().success());
        }
    };
    for _ in 0..5 {
        let home = Home::new();
        at_once(&home, "install --local", ["roo", "zoo"]);
        assert!(home.read("project/.roo/mcp.json").contains("roo,zoo"));
        at_once(&home, "uninstall", ["roo", "zoo"]);
        assert_eq!(committed(&home), BTreeMap::new());
    }
}

#[test]
fn a_change_to_a_shared_entry_names_the_other_agent_and_its_hooks_follow() {
    let (home, expected) = (Home::new(), Home::new());
    for (home, service) in [(&home, "--hosted"), (&expected, "--local")] {
        let install = format!("install claude copilot --project --hooks {service}");
        zeromind(home, &install).env_remove("ZEROMIND_ISSUER").run().exits(0);
    }
    let teammate = clone(&committed(&home));
    for home in [&home, &teammate] {
        let said = run(home, "install copilot --project --local", 0);
        assert!(said.contains("Claude Code uses the entry"), "{said}");
        assert_eq!(committed(home), committed(&expected));
    }
}

#[test]
fn a_second_entry_and_a_handwritten_one_with_its_own_settings_stay_as_they_are() {
    let old = |more: Value| {
        let mut entry =
            json!({ "command": "npx", "args": ["-y", "@origozero/zeromind@0.7.0", "serve"] });
        entry.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        entry
    };
    let labelled = old(json!({ "env": { "ZEROMIND_IDE_NAME": "claude" } }));
    for (name, entry) in [
        ("second", labelled.clone()),
        ("second", old(json!({ "disabled": true }))),
        ("zeromind", old(json!({ "cwd": "tools" }))),
        ("zeromind", old(json!({ "env": { "npm_config_registry": "https://npm.test" } }))),
    ] {
        let (home, mut servers) = (Home::new(), json!({ "zeromind": labelled }));
        servers[name] = entry.clone();
        home.write(SHARED, json!({ "mcpServers": servers }).to_string());
        for line in ["update --project", "uninstall claude --project"] {
            run(&home, line, 0);
            assert_eq!(
                home.read(SHARED).parse::<Value>().unwrap()["mcpServers"][name],
                entry,
                "{line}"
            );
        }
    }
}

#[test]
fn an_agent_that_was_never_installed_takes_no_guide_with_it() {
    let lead = Home::new();
    run(&lead, "install junie", 0);
    let home = clone(&committed(&lead));
    for line in ["uninstall qwen --project", "uninstall copilot"] {
        run(&home, line, 0);
        assert_eq!(committed(&home), committed(&lead), "{line}");
    }
    run(&home, "uninstall --project", 0);
    assert_eq!(committed(&home), BTreeMap::new());
}
