//! What `--help` says.

use crate::support::{Home, Run};

fn help(home: &Home, words: &[&str]) -> String {
    let ran = home.zeromind(words).arg("--help").run();
    assert!(ran.status.success(), "{words:?}: {}", ran.text());
    ran.stdout
}

/// Each command that the main help lists, with its description.
fn listed(home: &Home) -> Vec<(String, String)> {
    let main = help(home, &[]);
    let rows = main.lines().filter_map(|line| line.strip_prefix("  ")?.split_once(' '));
    let commands = rows.filter(|(name, _)| name.starts_with(char::is_alphabetic));
    commands.map(|(name, about)| (name.into(), about.trim().into())).collect()
}

#[test]
fn every_command_is_in_a_group() {
    let home = Home::new();
    assert!(home.zeromind(&["man-pages", "man"]).run().status.success());
    let pages = std::fs::read_dir(home.path("project/man")).unwrap().count();
    assert_eq!(listed(&home).len() + 1, pages);
}

#[test]
fn each_command_has_its_description_and_an_example_that_parses() {
    let home = Home::new();
    for (name, about) in listed(&home) {
        let text = help(&home, &[&name]);
        assert!(text.starts_with(&about), "{text}");
        assert!(!text.contains('\u{1b}'), "a pipe gets colours: {text:?}");
        assert!(!text.replace("--harness", "").to_lowercase().contains("harness"), "{text}");

        let example = text.split_once("Example:").unwrap().1.split('<').next().unwrap();
        let words = shlex::split(example).unwrap();
        assert_eq!(words[..2], ["zeromind", &name]);
        // clap checks each word as it comes, so a wrong one fails before --help is reached.
        help(&home, &words[1..].iter().map(String::as_str).collect::<Vec<_>>());
    }
}
