//! Plans for other systems and other moments than a run of the binary can show.

use std::{fs, path::Path};

use tempfile::TempDir;
use zeromind_common::{Environment, Os};
use zeromind_installers::{
    Applier, Effect, Harness, Machine, Options, Plan, Planner, Reach, Scope, Subject,
};

pub fn machine() -> (TempDir, Machine) {
    let root = tempfile::tempdir().unwrap();
    let home = zeromind_common::files::real_path(root.path()).unwrap();
    let machine = Machine {
        project: home.join("project"),
        config_dir: home.join("state"),
        temp_dir: home.join("scratch"),
        executable: home.join("bin").join("zeromind"),
        env: Environment { os: Os::Linux, home, variables: Default::default() },
    };
    (root, machine)
}

pub fn write(machine: &Machine, path: &str, text: &str) {
    let path = machine.env.home.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn read(machine: &Machine, path: &str) -> String {
    fs::read_to_string(machine.env.home.join(path)).unwrap()
}

pub fn install(machine: &Machine, harness: &str, scope: Scope) -> Plan {
    let options = Options { scope: Some(scope), ..Options::default() };
    Planner::new(machine).unwrap().install(Harness::find(harness).unwrap(), options)
}

fn uninstall(machine: &Machine, harness: &str, reach: Reach) -> Plan {
    Planner::new(machine).unwrap().uninstall(&[harness], reach).remove(0)
}

#[cfg(unix)]
fn refresh(machine: &Machine, harness: &str) -> Plan {
    let plans = Planner::new(machine).unwrap().update_guides();
    plans.into_iter().find(|plan| plan.harness == harness).unwrap()
}

pub fn carry_out(machine: &Machine, plan: Plan) -> Vec<Effect> {
    let done = Applier::lock(machine).unwrap().apply(plan);
    assert!(done.problems.is_empty(), "{:?}", done.problems);
    done.actions.iter().map(|action| action.effect).collect()
}

#[test]
fn the_command_is_a_path_that_lasts() {
    let copy = ".local/share/zeromind/bin/zeromind";
    for (os, running, written) in [
        (Os::Linux, ".cargo/bin/zeromind", ".cargo/bin/zeromind"),
        (Os::Linux, ".npm/_npx/1f/node_modules/z/zeromind", copy),
        (Os::Linux, "src/target/release/zeromind", copy),
        (Os::Linux, "project/node_modules/z/zeromind", copy),
        (Os::Linux, ".local/bin/zeromind", ".local/bin/zeromind"),
        (Os::Linux, ".local/share/mise/installs/node/22.1.0/lib/node_modules/z/zeromind", copy),
        (Os::Linux, "nix/store/1f-zeromind-0.7.0/bin/zeromind", copy),
        (Os::Windows, ".cargo/bin/zeromind.exe", ".zeromind/bin/zeromind.exe"),
        (Os::Mac, "scratch/zeromind", copy),
        (Os::Mac, "brew/Cellar/zeromind/0.7.0/bin/zeromind", "brew/opt/zeromind/bin/zeromind"),
        (Os::Windows, "npm-cache/_npx/z.exe", ".zeromind/bin/zeromind.exe"),
    ] {
        let (_root, mut machine) = machine();
        (machine.env.os, machine.executable) = (os, machine.env.home.join(running));
        let plan = install(&machine, "codex", Scope::User);
        assert_eq!(Path::new(&plan.launches[0].command), machine.env.home.join(written));
    }
}

#[test]
fn the_copy_is_replaced_by_a_newer_binary_and_outlives_the_cache() {
    let (_root, mut machine) = machine();
    for (version, effect) in [("one", Effect::Create), ("two", Effect::Update)] {
        let running = format!("_npx/{version}/zeromind");
        write(&machine, &running, version);
        machine.executable = machine.env.home.join(running);
        assert_eq!(carry_out(&machine, install(&machine, "codex", Scope::User))[0], effect);
        fs::remove_dir_all(machine.env.home.join("_npx")).unwrap();
        assert_eq!(read(&machine, ".local/share/zeromind/bin/zeromind"), version);
    }
}

#[test]
fn a_project_file_gets_a_pinned_npx_and_nothing_personal() {
    let expected = concat!("npx -y @origozero/zeromind@", env!("CARGO_PKG_VERSION"), " serve");
    for os in [Os::Mac, Os::Windows] {
        let (_root, mut machine) = machine();
        machine.env.os = os;
        machine
            .env
            .variables
            .insert("ZEROMIND_CONFIG_DIR".into(), machine.config_dir.clone().into());
        machine.env.variables.insert("ZEROMIND_ISSUER".into(), "http://me:secret@127.0.0.1".into());
        let plan = install(&machine, "claude", Scope::Project);
        let launch = &plan.launches[0];
        assert_eq!(format!("{} {}", launch.command, launch.args.join(" ")), expected);
        assert_eq!(launch.env.keys().collect::<Vec<_>>(), ["ZEROMIND_IDE_NAME"]);
        assert!(plan.actions.iter().all(|action| action.subject != Subject::Program));
    }
}

#[test]
fn a_change_made_after_planning_is_kept() {
    let (_root, machine) = machine();
    write(&machine, ".claude.json", r#"{"starts":1}"#);
    let plan = install(&machine, "claude", Scope::User);
    write(&machine, ".claude.json", r#"{"starts":2}"#);
    carry_out(&machine, plan);
    assert!(read(&machine, ".claude.json").starts_with(r#"{"starts":2,"mcpServers":{"zeromind""#));
    carry_out(&machine, uninstall(&machine, "claude", Reach::Here));
    assert_eq!(read(&machine, ".claude.json"), r#"{"starts":2}"#);
}

/// A home as the first version of the receipt describes it.
fn home_of_version_1(adjust: fn(&str) -> String) -> (TempDir, Machine) {
    let (root, machine) = machine();
    let home = serde_json::json!(machine.env.home.join("")).to_string();
    let receipt = adjust(include_str!("fixtures/receipt-v1.json"));
    write(&machine, "state/setup-receipt.json", &receipt.replace("HOME/", home.trim_matches('"')));
    write(&machine, "state/backups/0123456789abcdef-config.json", "{ }");
    write(&machine, "config.json", r#"{"servers":[{"name":"zeromind"}]}"#);
    write(
        &machine,
        "AGENTS.md",
        "mine\n\n<!-- BEGIN ZEROMIND -->\nold guide\n<!-- END ZEROMIND -->\n",
    );
    write(&machine, "skills/SKILL.md", "old guide\n");
    write(&machine, "skills/zeromind", "program");
    (root, machine)
}

#[cfg(unix)]
#[test]
fn a_receipt_of_version_1_is_refreshed_and_undone() {
    let (_root, machine) = home_of_version_1(str::to_owned);
    let refreshed = refresh(&machine, "claude");
    assert_eq!(carry_out(&machine, refreshed), [Effect::Update; 2]);
    assert!(read(&machine, "AGENTS.md").contains("zeromind_search"));
    assert!(read(&machine, "skills/SKILL.md").starts_with("---\nname: zeromind\n"));

    carry_out(&machine, uninstall(&machine, "claude", Reach::Here));
    assert_eq!(read(&machine, "config.json"), "{ }");
    assert_eq!(read(&machine, "AGENTS.md"), "mine\n");
    assert!(!machine.env.home.join("skills").exists());
}

#[cfg(unix)]
#[test]
fn a_receipt_of_version_1_keeps_projects_hooks_and_displaced_entries() {
    let (_root, machine) = home_of_version_1(str::to_owned);
    let settings = serde_json::json!({
        "mcpServers": {"zeromind": {"command": "zeromind", "args": ["serve"]}},
        "hooks": {"SessionStart": [{"hooks": [{"command": "zeromind hook session-start"}]}]},
    });
    write(&machine, "other/settings.json", &settings.to_string());
    let uninstall = |reach| uninstall(&machine, "gemini", reach);
    assert!(uninstall(Reach::Here).actions.is_empty());
    let effects = carry_out(&machine, uninstall(Reach::Everywhere));
    assert_eq!(effects, [Effect::Unchanged, Effect::Update, Effect::Update]);
    let restored = r#"{"mcpServers":{"zeromind":{"url":"http://127.0.0.1:1"}}}"#;
    assert_eq!(read(&machine, "other/settings.json"), restored);

    let guide = "<!-- BEGIN ZEROMIND -->\nold guide\n<!-- END ZEROMIND -->\n";
    write(&machine, "other/CONVENTIONS.md", guide);
    carry_out(&machine, refresh(&machine, "aider"));
    let guide = read(&machine, "other/CONVENTIONS.md");
    assert!(guide.contains("~/bin/zm") && guide.contains("--local"), "{guide}");
}

#[cfg(unix)]
#[test]
fn a_refresh_leaves_what_the_user_edited_or_deleted() {
    let (_root, machine) = home_of_version_1(str::to_owned);
    write(&machine, "skills/SKILL.md", "my guide\n");
    fs::remove_file(machine.env.home.join("AGENTS.md")).unwrap();
    let refreshed = refresh(&machine, "claude");
    assert_eq!(carry_out(&machine, refreshed), [Effect::Edited; 2]);
    assert_eq!(read(&machine, "skills/SKILL.md"), "my guide\n");
    assert!(!machine.env.home.join("AGENTS.md").exists());
}

#[cfg(unix)]
#[test]
fn shared_files_stay_until_the_last_harness_leaves() {
    let (_root, machine) = home_of_version_1(|text| text.replace("\"claude\"", "\"a\", \"b\""));
    let first = uninstall(&machine, "a", Reach::Here);
    assert_eq!(carry_out(&machine, first), [Effect::Shared; 4]);
    assert_eq!(read(&machine, "skills/SKILL.md"), "old guide\n");
    carry_out(&machine, uninstall(&machine, "b", Reach::Here));
    assert!(!machine.env.home.join("skills").exists());
}

#[test]
fn a_newer_receipt_is_refused() {
    let (_root, machine) =
        home_of_version_1(|text| text.replace("\"version\": 1", "\"version\": 2"));
    let error = Planner::new(&machine).err().unwrap().to_string();
    assert!(error.contains("written by a newer ZeroMind (format version 2)"), "{error}");
}
