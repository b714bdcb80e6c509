//! Ctrl-C and Escape, at every step.

use super::{terminal::CTRL_C, *};
use crate::support::{Run, local::Stack};

#[test]
fn before_the_changes_are_confirmed_nothing_is_written() {
    let questions = [AGENTS, SERVICE, SCOPE, HOOKS, CONFIRM];
    for (key, status) in [(CTRL_C, 130), ("\x1b", 1)] {
        for (at, question) in questions.iter().enumerate() {
            let home = home_with_codex();
            let mut terminal = start(&home, &[], None);
            accept(&mut terminal, &questions[..at]);
            terminal.answer(question, &[key]);
            assert_eq!(terminal.finish(status).matches("Nothing was changed.").count(), 1);
            assert_eq!(home.read(CODEX), LIVED_IN);
            assert!(!home.path(".config").exists());
        }
    }
}

#[test]
fn a_write_in_hand_is_finished_and_can_be_undone() {
    let home = home_with_codex();
    home.write(".claude.json", "{}");
    // Claude Code's own lock holds the wizard in the middle of its work.
    let lock = home.path(".claude.json.lock");
    fs::create_dir(&lock).unwrap();
    let mut terminal = start(&home, &["setup", "--yes", "--harness", "claude,codex"], None);
    while !home.path(".config/zeromind/setup.lock").exists() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    terminal.press(CTRL_C);
    terminal.wait_for_output("^C");
    fs::remove_dir(&lock).unwrap();
    assert!(terminal.finish(130).contains("No file was left half written"));
    assert!(!lock.exists());
    let mut names = home.path("").read_dir().unwrap().map(|file| file.unwrap().file_name());
    assert!(names.all(|name| !name.to_string_lossy().starts_with(".zeromind-")));

    assert!(home.zeromind(&["uninstall", "--all"]).run().status.success());
    assert_eq!((home.read(".claude.json"), home.read(CODEX)), ("{}".into(), LIVED_IN.into()));
    assert!(!home.path(".claude").exists());
}

#[test]
fn a_check_that_hangs_is_ended_and_leaves_no_scratch_folder() {
    let home = Home::new();
    home.script("npx", "echo started > /dev/tty; exec /bin/sleep 600");
    fs::create_dir(home.path("tmp")).unwrap();
    let mut command = home.zeromind(&["setup", "--yes", "--project", "--harness", "claude,codex"]);
    command.env("TMPDIR", home.path("tmp"));
    let mut terminal = Terminal::start(command);
    terminal.wait_for_output("started");
    terminal.press(CTRL_C);
    assert!(terminal.finish(130).contains("No file was left half written"));
    assert_eq!(home.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn at_the_link_the_setup_stands_and_the_next_steps_are_told() {
    let stack = Stack::start();
    for (accepted, place) in [(&[][..], LINK), (&[LINK], "Waiting for your approval")] {
        let home = home_with_codex();
        let mut terminal = start(&home, &[], Some(&stack.issuer));
        accept(&mut terminal, &[&[AGENTS, SERVICE, SCOPE, HOOKS, CONFIRM], accepted].concat());
        terminal.answer(place, &[CTRL_C]);
        let screen = terminal.finish(130);
        assert!(
            screen.contains("Run `zeromind link`") && screen.contains("ask your agent"),
            "{screen}"
        );
        assert!(home.read(CODEX).contains("zeromind"));
    }
}
