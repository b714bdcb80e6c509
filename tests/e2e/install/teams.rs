//! A project's files belong to its team.

use std::{collections::BTreeMap, fs};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{CLAUDE, SKILL, claude_entry, run, users_contents, zeromind};
use crate::support::{Home, Run};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const SHARED: &str = "project/.mcp.json";

/// The project's files, by their paths from the home.
pub fn committed(home: &Home) -> BTreeMap<String, String> {
    let named = |(path, text): (std::path::PathBuf, Option<String>)| {
        let name = path.strip_prefix(home.path("")).ok()?.to_str()?.replace('\\', "/");
        Some((name, text?)).filter(|(name, _)| name.starts_with("project/"))
    };
    users_contents(home).into_iter().filter_map(named).collect()
}

/// A fresh home with these files in its project.
pub fn clone(files: &BTreeMap<String, String>) -> Home {
    let home = Home::new();
    files.iter().for_each(|(path, text)| _ = home.write(path, text));
    home
}

/// A file as another release would have written it: with its pin, and its own words in a guide.
fn as_written_by(version: &str, text: &str) -> String {
    let text = text.replace(&format!("zeromind@{VERSION}"), &format!("zeromind@{version}"));
    let Some((before, after)) = text.split_once("\n<!-- zeromind ") else { return text };
    let marker = "<!-- BEGIN ZEROMIND -->\n";
    let start = before.find(marker).map_or(0, |at| at + marker.len());
    let body = format!("{}Advice of {version}.\n", &before[start..]);
    let (digest, rest) = (
        hex::encode(Sha256::digest(body.split_whitespace().collect::<Vec<_>>().join(" "))),
        after.split_once('\n').unwrap().1,
    );
    format!("{}{body}\n<!-- zeromind {version} {digest:.12} -->\n{rest}", &before[..start])
}

pub fn of_release(version: &str, files: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    files.iter().map(|(path, text)| (path.clone(), as_written_by(version, text))).collect()
}

pub fn lead(line: &str) -> Home {
    let home = Home::new();
    home.write("project/.git/HEAD", "");
    home.write("project/src/kart.luau", "return 1");
    home.write("project/AGENTS.md", "Drive on the left.\n");
    run(&home, &format!("install {line} --project --local"), 0);
    home
}

fn in_subfolder(home: &Home, line: &str, status: i32) -> String {
    zeromind(home, line).current_dir(home.path("project/src")).run().exits(status).text()
}

#[test]
fn a_lead_installs_a_teammate_checks_renews_and_removes_and_ci_catches_a_broken_file() {
    let lead = lead("claude codex cursor vibe aider --hooks");
    let current = committed(&lead);
    assert!(run(&lead, "uninstall --all", 0).contains("`zeromind uninstall --project`"));
    assert_eq!(committed(&lead), current);

    let older = of_release("0.6.9", &current);
    let teammate = clone(&older);
    let checked = in_subfolder(&teammate, "doctor --project", 0);
    for said in ["pinned to 0.6.9", "from an earlier release", "`zeromind update --project`"] {
        assert!(checked.contains(said), "{said}: {checked}");
    }
    assert!(in_subfolder(&teammate, "update --finish", 0).contains("stays pinned to 0.6.9"));
    assert_eq!(committed(&teammate), older);
    in_subfolder(&teammate, "update --project", 0);
    assert_eq!(committed(&teammate), current);
    in_subfolder(&teammate, "uninstall --project", 0);
    let left: Vec<_> = committed(&teammate).into_values().collect();
    assert_eq!(left, ["", "Drive on the left.\n", "return 1"]);

    for (file, damage) in [
        (SHARED, "{ broken"),
        ("project/.codex/config.toml", "[mcp_servers"),
        ("project/.claude/settings.json", &current["project/.claude/settings.json"][1..]),
        ("project/AGENTS.md", &current["project/AGENTS.md"].replace("<!-- END", "<!-- EN")),
        (SHARED, &current[SHARED].replace("\"npx\"", "\"/home/lead/bin/npx\"")),
        (SHARED, &current[SHARED].replace("\"--local\"", "\"ghp_0123456789abcdefghijkl\"")),
        (SKILL, &format!("<<<<<<< HEAD\n{}", current[SKILL])),
        (
            "project/.codex/hooks.json",
            &current["project/.codex/hooks.json"].replace("zeromind h", "/opt/zeromind h"),
        ),
        ("project/CONVENTIONS.md", &current["project/CONVENTIONS.md"].replace("<!-- END", "")),
        ("project/.aider.conf.yml", "read: ["),
        (SHARED, &current[SHARED].replace("IDE_NAME", "INSTALL_SECRET")),
    ] {
        let ci = clone(&current);
        assert!(in_subfolder(&ci, "doctor --project", 0).contains("No problems"));
        ci.write(file, damage);
        for line in ["doctor --project --json", "doctor --json"] {
            let report: Value = in_subfolder(&ci, line, 1).parse().unwrap();
            let is_named = |it: &Value| {
                it["status"] == "failed"
                    && it["path"]
                        .as_str()
                        .is_some_and(|path| path.replace('\\', "/").ends_with(file))
            };
            assert!(
                report["checks"].as_array().unwrap().iter().any(is_named),
                "{file}: {report:#}"
            );
        }
    }
    assert!(run(&Home::new(), "doctor --project", 1).contains("none in this project"));
}

#[test]
fn a_pin_changes_only_on_request() {
    for pin in ["0.7.0", "0.7.0-rc.1", "latest"] {
        let (home, package) = (Home::new(), format!("@origozero/zeromind@{pin}"));
        let entry = json!({"command": "cmd", "args": ["/c", "npx", "-y", package]});
        home.write(SHARED, json!({"mcpServers": {"zeromind": entry}}).to_string());
        zeromind(&home, "doctor --project --fix").run();
        assert_eq!(claude_entry(&home, SHARED)["args"], json!(["-y", package, "serve"]));
        run(&home, "install claude --project --launcher npx --local", 0);
        assert_eq!(claude_entry(&home, SHARED)["args"][1], package);
        run(&home, "update --project", 0);
        let renewed = format!("@origozero/zeromind@{VERSION}");
        assert_eq!(claude_entry(&home, SHARED)["args"], json!(["-y", renewed, "serve", "--local"]));
    }
}

#[test]
fn an_older_binary_leaves_newer_files_alone_and_any_leaves_an_edited_guide() {
    let current = committed(&lead("claude codex aider"));
    let newer = of_release("99.0.0", &current);
    let home = clone(&newer);
    for line in
        ["install claude codex aider --project", "update --project", "doctor --project --fix"]
    {
        run(&home, line, 0);
        assert_eq!(committed(&home), newer, "{line}");
    }
    let home = clone(&of_release("0.6.9", &current));
    let edited = home.read(SKILL).replace("Advice", "Our advice");
    home.write(SKILL, &edited);
    assert!(run(&home, "update --project", 0).contains("you have edited it"));
    run(&home, "uninstall --project", 0);
    assert_eq!(home.read(SKILL), edited);
}

#[test]
fn a_checkout_with_other_line_ends_and_a_formatters_blank_lines_is_still_known_as_ours() {
    let mut files = of_release("0.6.9", &committed(&lead("claude codex")));
    files
        .values_mut()
        .for_each(|text| *text = text.replace("-->\n", "-->\n\n").replace('\n', "\r\n"));
    let home = clone(&files);
    assert!(run(&home, "doctor --project", 0).contains("from an earlier release"));
    run(&home, "uninstall --project", 0);
    assert_eq!(committed(&home).len(), 3);
}

#[test]
fn a_teammates_own_install_and_uninstall_leave_the_teams_files() {
    let mut files = committed(&lead("claude codex cline goose aider"));
    for guide in [SKILL, "project/AGENTS.md"] {
        files.insert(guide.into(), files[guide].replace("# ZeroMind", "# ZeroMind, as we use it"));
    }
    for (install, uninstall) in [
        ("claude junie cline aider", "--all"),
        ("claude cline --global", "--all"),
        ("claude cline", "claude cline --global"),
    ] {
        let home = clone(&files);
        run(&home, &format!("install {install}"), 0);
        run(&home, &format!("uninstall {uninstall}"), 0);
        assert!(!home.path(CLAUDE).exists());
        assert_eq!(committed(&home), files, "{install}");
    }
}

#[test]
fn files_that_harnesses_share_go_with_the_last_of_them() {
    let lead = lead("claude copilot codex junie");
    zeromind(&lead, "install claude --project --hosted --hooks")
        .env_remove("ZEROMIND_ISSUER")
        .run()
        .exits(0);
    let home = clone(&committed(&lead));
    assert!(run(&home, "doctor --project", 0).contains("GitHub Copilot"));
    run(&home, "install codex --project", 0);
    run(&home, "uninstall codex --project", 0);
    assert!(home.read("project/AGENTS.md").contains("ZEROMIND"));
    run(&home, "uninstall --project", 0);
    assert_eq!(
        committed(&home).into_values().collect::<Vec<_>>(),
        ["", "Drive on the left.\n", "return 1"]
    );
}

#[test]
fn renewing_names_a_config_that_is_broken() {
    let home = clone(&committed(&lead("claude codex")));
    home.write("project/.codex/config.toml", "<<<<<<< HEAD");
    assert!(run(&home, "update --project", 1).contains("config.toml:1"));
}

#[test]
fn the_path_launcher_needs_no_node_and_stays_for_teammates() {
    let files = committed(&lead("claude aider --launcher path"));
    assert!(files.values().all(|text| !text.contains("npx")), "{files:?}");
    let home = clone(&files);
    assert_eq!(claude_entry(&home, SHARED)["command"], "zeromind");
    for line in ["install claude aider --project", "update --project", "doctor --project"] {
        run(&home, line, 0);
        assert_eq!(committed(&home), files, "{line}");
    }
}

#[test]
fn a_harness_with_no_project_config_says_that_teammates_get_nothing() {
    let home = Home::new();
    let output = run(&home, "setup --yes --local --project --harness cline", 0);
    assert!(output.contains("Each teammate needs to run `zeromind install cline`"), "{output}");
    run(&home, "uninstall --all", 0);
    assert!(!home.path(".cline").exists() && home.path("project/.clinerules/zeromind.md").exists());
}

#[test]
fn the_guide_goes_where_codex_still_reads() {
    for folder in ["project", "project/src"] {
        let (home, file, long) = (Home::new(), "project/AGENTS.md", "Be kind.\n".repeat(4000));
        home.write("project/.git/HEAD", "");
        home.write(file, &long);
        fs::create_dir_all(home.path(folder)).unwrap();
        zeromind(&home, "install codex --project").current_dir(home.path(folder)).run().exits(0);
        assert_eq!(home.read(file), long);
        assert!(home.path(folder).join(".agents/skills/zeromind/SKILL.md").exists());
    }
}
