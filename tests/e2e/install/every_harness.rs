//! The round trip of install, second install and uninstall, for all harnesses.

use std::fs;

use serde_json::Value;
use zeromind_installers::HARNESSES;

use super::{run, users_contents};
use crate::support::Home;

const SCOPES: [&str; 3] = ["", " --global", " --project"];

fn all() -> String {
    HARNESSES.iter().map(|harness| harness.id).collect::<Vec<_>>().join(" ")
}

/// A home where each shared file that `install LINE` would create holds something of the user's.
fn lived_in(line: &str) -> Home {
    let home = Home::new();
    let report: Value = run(&home, &format!("install {line} --dry-run --json"), 0).parse().unwrap();
    let plans = report["harnesses"].as_array().unwrap();
    for action in plans.iter().flat_map(|plan| plan["actions"].as_array().unwrap()) {
        let path = action["path"].as_str().unwrap();
        let is_owned = path.rsplit(['/', '\\']).take(2).any(|name| name.starts_with("zeromind"));
        let text = match path.rsplit('.').next().unwrap() {
            _ if is_owned => continue,
            "json" | "jsonc" => "{\r\n\t\"mine\": [1.0, \"a\"]\r\n}",
            "toml" => "# note\nmine = 1.0",
            "yaml" | "yml" => "# note\nname: mine\nversion: \"1.0\"\nflag: \"yes\" # quoted\n",
            _ => "\u{feff}# Mine\r\n\r\nBe kind.",
        };
        home.write(path, text);
    }
    home
}

fn round_trip(home: &Home, line: &str) {
    let before = users_contents(home);
    run(home, &format!("install {line}"), 0);
    let installed = users_contents(home);
    for (path, old) in before.iter().filter_map(|(path, old)| Some((path, old.as_ref()?))) {
        let new = fs::read_to_string(path).unwrap();
        let mut kept = new.chars();
        assert!(old.chars().all(|c| kept.any(|k| k == c)), "{line} took bytes from {new}");
    }
    assert_ne!(installed, before, "{line}");
    run(home, &format!("install {line}"), 0);
    assert_eq!(users_contents(home), installed, "{line}");
    run(home, "uninstall --all", 0);
    if line.ends_with("--project") {
        run(home, "uninstall --project", 0);
    }
    assert_eq!(users_contents(home), before, "{line}");
}

#[test]
fn each_harness_installs_once_and_leaves_an_empty_home_as_it_was() {
    for harness in HARNESSES.iter().filter(|harness| harness.id != "generic") {
        for scope in SCOPES {
            round_trip(&Home::new(), &format!("{}{scope}", harness.id));
        }
    }
}

#[test]
fn each_harness_installs_once_and_leaves_a_lived_in_home_as_it_was() {
    for harness in HARNESSES.iter().filter(|harness| harness.id != "generic") {
        for scope in SCOPES {
            let line = format!("{}{scope}", harness.id);
            round_trip(&lived_in(&line), &line);
        }
    }
}

#[test]
fn all_harnesses_share_one_home() {
    for line in SCOPES.map(|scope| all() + scope) {
        round_trip(&Home::new(), &line);
        round_trip(&lived_in(&line), &line);
    }
}

#[test]
fn what_we_created_does_not_count_as_a_harness() {
    let home = Home::new();
    run(&home, &format!("install {} --global", all()), 0);
    let list: Value = run(&home, "install --list --json", 0).parse().unwrap();
    let found: Vec<_> =
        list.as_array().unwrap().iter().filter(|row| row["detected"] == true).collect();
    assert!(found.is_empty(), "{found:?}");
}
