//! Every harness on every system and in every scope.

use std::{fmt::Write, path::PathBuf};

use zeromind_common::Os;
use zeromind_installers::{
    Action, Additions, Applier, HARNESSES, Harness, Machine, Options, Planner, Scope, Subject,
};

use crate::plans::{install, machine, write};

/// The same text on any host.
fn portable(machine: &Machine, text: &str) -> String {
    let slashed = |text: &str| text.replace("\\\\", "/").replace('\\', "/");
    let home = slashed(machine.env.home.to_str().unwrap());
    let text = slashed(text).replace(env!("CARGO_PKG_VERSION"), "VERSION");
    text.replace(&format!("{home}/project"), ".").replace(&home, "~")
}

/// A line a file, and under it the entry or, for prose, its opening.
fn outline(machine: &Machine, harness: &'static Harness, scope: Option<Scope>) -> String {
    let plan =
        Planner::new(machine).unwrap().install(harness, Options { scope, ..Options::default() });
    assert!(plan.problems.is_empty() && !plan.launches.is_empty(), "{:?}", plan.problems);
    let mut text = String::new();
    for action in plan.actions.iter().filter(|action| action.subject != Subject::Program) {
        let diff = portable(machine, &action.diff());
        let is_entry = action.subject == Subject::Server;
        let lines = diff.lines().map(|line| line[1..].trim()).take(if is_entry { 99 } else { 2 });
        let shown = lines.collect::<Vec<_>>().join(" ").replace('\'', "\"");
        let path = portable(machine, action.path.to_str().unwrap());
        writeln!(text, "  {:?} {path}\n      {}", action.effect, shown.trim_end()).unwrap();
    }
    text
}

#[test]
fn plans_are_pinned() {
    for harness in HARNESSES {
        let mut text = String::new();
        for os in [Os::Linux, Os::Mac, Os::Windows] {
            for (flag, scope) in [
                ("default", None),
                ("--global", Some(Scope::User)),
                ("--project", Some(Scope::Project)),
            ] {
                let (_root, mut machine) = machine();
                machine.env.os = os;
                write!(text, "{os:?} {flag}\n{}", outline(&machine, harness, scope)).unwrap();
            }
        }
        insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(harness.id, text);
        });
    }
}

#[test]
fn a_projects_files_are_the_same_bytes_whoever_writes_them_on_whichever_system() {
    let project_files = |harness: &'static Harness, os, has_editors| {
        let (_root, mut machine) = machine();
        machine.env.os = os;
        if has_editors {
            for file in [".config/Code/User/settings.json", ".codeium/windsurf/a", ".copilot/a"] {
                write(&machine, file, "{}");
            }
            machine.env.variables.insert("HTTPS_PROXY".into(), "http://127.0.0.1:9".into());
        }
        let additions = Additions { takes_network: true, ..Additions::default() };
        let options =
            Options { scope: Some(Scope::Project), hooks: true, additions, ..Options::default() };
        let mut plan = Planner::new(&machine).unwrap().install(harness, options);
        plan.actions.retain(|action| action.path.starts_with(&machine.project));
        let file = |action: &Action| {
            let name = action.path.strip_prefix(&machine.project).unwrap().to_owned();
            (name, std::fs::read_to_string(&action.path).unwrap())
        };
        Applier::lock(&machine).unwrap().apply(plan).actions.iter().map(file).collect::<Vec<_>>()
    };
    assert_eq!(project_files(HARNESSES[0], Os::Linux, false).len(), 4);
    for harness in HARNESSES {
        let on_linux = project_files(harness, Os::Linux, false);
        for (os, has_editors) in [(Os::Linux, true), (Os::Mac, false), (Os::Windows, false)] {
            assert_eq!(project_files(harness, os, has_editors), on_linux, "{} {os:?}", harness.id);
        }
    }
}

#[test]
fn an_entry_takes_the_users_certificates_but_not_those_that_cargo_run_names() {
    for (bundle, is_taken) in [("/usr/lib/ssl/cert.pem", false), ("/opt/company.pem", true)] {
        let (_root, mut machine) = machine();
        machine.env.variables.insert("CARGO_MANIFEST_DIR".into(), "/clone/cli".into());
        machine.env.variables.insert("SSL_CERT_FILE".into(), bundle.into());
        let additions = Additions { takes_network: true, ..Additions::default() };
        let options = Options { scope: Some(Scope::User), additions, ..Options::default() };
        Applier::lock(&machine)
            .unwrap()
            .apply(Planner::new(&machine).unwrap().install(HARNESSES[0], options));
        let config = std::fs::read_to_string(machine.env.home.join(".claude.json")).unwrap();
        assert_eq!(config.contains(bundle), is_taken, "{config}");
    }
}

fn configs(machine: &Machine, harness: &str) -> Vec<PathBuf> {
    let actions = install(machine, harness, Scope::User).actions.into_iter();
    actions.filter(|action| action.subject == Subject::Server).map(|action| action.path).collect()
}

#[test]
fn packaged_claude_desktop_gets_its_own_copy_of_the_config() {
    let (_root, mut machine) = machine();
    machine.env.os = Os::Windows;
    let packaged =
        "AppData/Local/Packages/Claude_x/LocalCache/Roaming/Claude/claude_desktop_config.json";
    write(&machine, "AppData/Roaming/Claude/claude_desktop_config.json", "{}");
    write(&machine, packaged, "{}");
    assert_eq!(configs(&machine, "claude-desktop"), [machine.env.home.join(packaged)]);
}

#[test]
fn zed_on_macos_is_not_under_application_support() {
    let (_root, mut machine) = machine();
    machine.env.os = Os::Mac;
    machine.env.variables.insert("XDG_CONFIG_HOME".into(), machine.env.home.join("xdg").into());
    assert_eq!(configs(&machine, "zed"), [machine.env.home.join(".config/zed/settings.json")]);
}

#[test]
fn relocation_variables_are_honoured() {
    for (harness, variable, file) in [
        ("gemini", "GEMINI_CLI_HOME", "x/.gemini/settings.json"),
        ("opencode", "XDG_CONFIG_HOME", "x/opencode/opencode.json"),
        ("copilot", "COPILOT_HOME", "x/mcp-config.json"),
        ("cline", "CLINE_DIR", "x/data/settings/cline_mcp_settings.json"),
        ("cline", "CLINE_DATA_DIR", "x/settings/cline_mcp_settings.json"),
        ("cline", "CLINE_MCP_SETTINGS_PATH", "x"),
        ("continue", "CONTINUE_GLOBAL_DIR", "x/config.yaml"),
        ("amp", "AMP_SETTINGS_FILE", "x"),
        ("openclaw", "OPENCLAW_HOME", "x/.openclaw/openclaw.json"),
        ("openclaw", "OPENCLAW_STATE_DIR", "x/openclaw.json"),
        ("openclaw", "OPENCLAW_CONFIG_PATH", "x"),
        ("goose", "GOOSE_PATH_ROOT", "x/config/config.yaml"),
        ("hermes", "HERMES_HOME", "x/config.yaml"),
        ("crush", "CRUSH_GLOBAL_CONFIG", "x/crush.json"),
    ] {
        let (_root, mut machine) = machine();
        machine.env.variables.insert(variable.into(), machine.env.home.join("x").into());
        assert_eq!(configs(&machine, harness), [machine.env.home.join(file)], "{variable}");
    }
}

#[test]
fn a_path_is_escaped_or_refused_where_a_harness_would_expand_it() {
    let (_root, mut machine) = machine();
    let cargo_home = machine.env.home.join("my $(tools) ${x}");
    machine.executable = cargo_home.join("bin").join("zeromind");
    machine.env.variables.insert("CARGO_HOME".into(), cargo_home.into());
    let diff = |harness| install(&machine, harness, Scope::User).actions[0].diff();
    assert!(diff("crush").contains(r"my \\$(tools) \\${x}"));
    assert!(diff("codex").contains("my $(tools) ${x}"));
    let refused = install(&machine, "gemini", Scope::User);
    assert!(refused.actions.is_empty() && refused.problems[0].to_string().contains("would expand"));
}
