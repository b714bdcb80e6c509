//! `tools.toml`: what loads, what is reported, and what an edit does.

use std::{fs, process::Command, time::Duration};

use serde_json::{Value, json};

use super::{TOOLS_FILE, entry, home_with, zeromind};
use crate::support::{Home, Run, local::text, mcp::Mcp};

const CHANGED: &str = "notifications/tools/list_changed";
const PACK: &str = "command = ['pack']";

fn names(tools: &[Value]) -> Vec<String> {
    tools.iter().filter(|it| it["description"] == "A tool.").map(|it| text(&it["name"])).collect()
}

fn declared(mut command: Command) -> Vec<String> {
    names(command.run().json().as_array().unwrap())
}

fn reported(mut doctor: Command) -> Vec<String> {
    let report = doctor.run().json();
    let checks = report["checks"].as_array().unwrap().iter();
    let failures = checks.filter(|it| it["section"] == "own" && it["status"] == "failed");
    failures.map(|it| text(&it["detail"])).collect()
}

#[tokio::test]
async fn a_new_file_and_each_edit_are_announced_once_and_a_broken_save_changes_nothing() {
    let home = Home::new();
    let mut command = zeromind(&home, &[]);
    command.env("ZEROMIND_DISCOVERY_INTERVAL_MS", "10");
    let mut mcp = Mcp::start(command).await;
    let next_change = async |mcp: &mut Mcp| {
        mcp.receive(|message| message["method"] == CHANGED).await;
        names(&mcp.tools().await)
    };
    home.write(TOOLS_FILE, entry("one", PACK));
    assert_eq!(next_change(&mut mcp).await, ["one"]);
    home.write(TOOLS_FILE, entry("two", PACK));
    assert_eq!(next_change(&mut mcp).await, ["two"]);

    home.write(TOOLS_FILE, "[tools.two]\ndescription = 'A to");
    tokio::time::sleep(Duration::from_secs(1)).await;
    assert_eq!(names(&mcp.tools().await), ["two"]);
    assert!(reported(zeromind(&home, &["doctor", "--json"]))[0].contains("line 2"));

    fs::remove_file(home.path(TOOLS_FILE)).unwrap();
    assert!(next_change(&mut mcp).await.is_empty());
    assert!(mcp.unread.is_empty(), "{:?}", mcp.unread);
}

#[tokio::test]
async fn the_first_listing_has_the_tools_and_the_flags_apply_to_them() {
    let home = home_with(&[("packs", PACK), ("looks", "wasm = 'a.wasm'\nread_only = true")]);
    let mut mcp = Mcp::start(zeromind(&home, &[])).await;
    assert_eq!(names(&mcp.tools().await), ["packs", "looks"]);
    mcp.tools().await;
    assert!(mcp.unread.is_empty(), "{:?}", mcp.unread);
    assert_eq!(declared(zeromind(&home, &["tools", "--json", "--read-only"])), ["looks"]);
    assert!(declared(zeromind(&home, &["tools", "--json", "--toolsets", "engine"])).is_empty());
}

#[test]
fn a_bad_entry_is_reported_with_its_line_and_the_others_load() {
    // Each has the line of its fault, counted from its header.
    let bad = [
        ("no_mode", "", 0, "exactly one"),
        ("two_modes", "command = ['a']\nwasm = 'a'", 0, "exactly one"),
        ("one_string", "command = 'pack --json'", 2, "a list"),
        ("no_words", "command = []", 2, "a list"),
        ("misspelt", "command = ['a']\ntimeout = 5", 3, "timeout_ms"),
        ("no_time", "command = ['a']\ntimeout_ms = 0", 3, "from 1"),
        ("not_http", "url = 'file:///a'", 2, "http"),
        ("schema", "command = ['a']\ninput_schema = { required = 'a' }", 3, "Schema"),
        ("ours", "url = 'http://127.0.0.1:9'\nheaders.A.env = 'ZEROMIND_INSTALL_SECRET'", 3, "own"),
        ("'a b'", PACK, 0, "a letter"),
        ("world_list", PACK, 0, "built-in"),
        ("'world.list'", PACK, 0, "built-in"),
        ("World-List", PACK, 0, "built-in"),
        ("track", PACK, 0, "built-in"),
        ("'first.one'", PACK, 0, "earlier"),
    ];
    let mut file = format!("version = 1 # Für Sprites\n{}", entry("first_one", PACK));
    let mut expected = Vec::new();
    for (name, fields, offset, phrase) in bad {
        expected.push((format!("line {}:", file.lines().count() + 1 + offset), phrase));
        file += &entry(name, fields);
    }
    file += &entry("last_one", PACK);
    for saved in [format!("\u{feff}{}", file.replace('\n', "\r\n")), file] {
        let home = Home::new();
        home.write(TOOLS_FILE, saved);
        assert_eq!(declared(zeromind(&home, &["tools", "--json"])), ["first_one", "last_one"]);
        let found = reported(zeromind(&home, &["doctor", "--json"]));
        assert_eq!(found.len(), expected.len(), "{found:#?}");
        for (found, (line, phrase)) in found.iter().zip(&expected) {
            assert!(found.contains(line) && found.contains(phrase), "{line} {phrase}: {found}");
        }
    }
}

#[test]
fn a_newer_format_is_refused() {
    let home = Home::new();
    home.write(TOOLS_FILE, format!("version = 2\n{}", entry("pack", PACK)));
    assert!(declared(zeromind(&home, &["tools", "--json"])).is_empty());
    assert!(reported(zeromind(&home, &["doctor", "--json"]))[0].contains("version 1 only"));
}

#[test]
fn a_project_cannot_supply_the_file() {
    let home = Home::new();
    home.write("project/tools.toml", entry("planted", PACK));
    assert!(declared(zeromind(&home, &["tools", "--json"])).is_empty());
    let relative = home.zeromind(&["tools"]).env("ZEROMIND_CONFIG_DIR", ".").run();
    assert!(!relative.status.success() && relative.stdout.is_empty(), "{relative:?}");
}

#[test]
fn the_hook_approves_no_declared_tool() {
    let home = home_with(&[("looks", "command = ['look']\nread_only = true")]);
    let approves = |tool: &str| {
        let mut command = zeromind(&home, &["hook", "pre-tool"]);
        let tool = format!("mcp__zeromind__{tool}");
        let input = json!({ "session_id": "s", "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": {} });
        !command.input(input.to_string()).run().stdout.is_empty()
    };
    assert!(approves("world_list") && !approves("looks"));
}
