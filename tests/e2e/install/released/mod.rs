//! A home as release 0.7.0 left it, with its receipt, backups, hooks and local database.
//!
//! `home.json` has its files before and after these commands, which ran in `/home/user/project`:
//! `install claude codex gemini goose opencode aider --local --hooks`, then
//! `install gemini amp --project --local --hooks`. The world in the database is still in its log.

use super::*;

const WRITTEN_IN: &str = "/home/user";
const DATABASE: &str = ".config/zeromind/local/zeromind.db";

fn home_at(stage: &str) -> Home {
    let (home, stages) = (Home::new(), include_str!("home.json").parse::<Value>().unwrap());
    for (path, text) in stages[stage].as_object().unwrap() {
        home.write(path, text.as_str().unwrap());
    }
    home
}

/// With `is_moved`, the receipt names the place where the home was written. Otherwise it names this one.
fn released(is_moved: bool) -> Home {
    let (home, receipt) = (home_at("installed"), ".config/zeromind/setup-receipt.json");
    home.write(DATABASE, include_bytes!("zeromind.db"));
    home.write(&format!("{DATABASE}-wal"), include_bytes!("zeromind.db-wal"));
    if !is_moved {
        let here = fs::canonicalize(home.path("")).unwrap().display().to_string();
        let is_content = |line: &&str| line.contains("\"command\"") || line.contains(" hook ");
        let moved = |line: &str| {
            if is_content(&line) { line.into() } else { line.replace(WRITTEN_IN, &here) }
        };
        home.write(
            receipt,
            home.read(receipt).lines().map(moved).collect::<Vec<String>>().join("\n"),
        );
    }
    home
}

#[test]
fn it_uninstalls_exactly() {
    for is_moved in [false, true] {
        let home = released(is_moved);
        super::uninstall_everything(&home);
        assert_eq!(relative_contents(&home), relative_contents(&home_at("before")), "{is_moved}");
    }
}

#[test]
fn it_is_updated_and_still_uninstalls_exactly() {
    let home = released(true);
    run(&home, "install claude codex gemini goose opencode aider", 0);
    assert_eq!(claude_entry(&home, CLAUDE)["args"][1], "--local");
    assert!(!home.read(".codex/hooks.json").contains(WRITTEN_IN));
    super::uninstall_everything(&home);
    assert_eq!(relative_contents(&home), relative_contents(&home_at("before")));
}

#[test]
fn its_database_opens_whole_and_is_then_one_private_file() {
    let read = |home: &Home| {
        run(home, r#"call --local --world kart read_file {"path":"track/init.luau"}"#, 0)
    };
    let (home, other) = (released(true), Home::new());
    assert!(read(&home).contains("figure of eight"));
    let mode = std::os::unix::fs::MetadataExt::mode(&fs::metadata(home.path(DATABASE)).unwrap());
    assert_eq!(mode & 0o777, 0o600);
    other.write(DATABASE, fs::read(home.path(DATABASE)).unwrap());
    assert!(read(&other).contains("figure of eight"));
}
