//! On a terminal of 60 by 15, and the offer of a link on `PATH`.

use super::{terminal::DOWN, *};
use crate::support::Run;

#[test]
fn every_question_fits_and_typing_filters_the_list() {
    let home = home_with_codex();
    home.zeromind(&["install", "pi"]).run().exits(0);
    let mut terminal = Terminal::of_size(home.zeromind(&["setup"]), 60, 15);
    let screen = terminal.wait_for("quits");
    let row = |name| screen.lines().find(|line| line.contains(name)).unwrap().trim_end();
    assert!(row("[x] Pi").ends_with("set up") && row("[ ] Codex").ends_with("found"), "{screen}");
    terminal.press(&DOWN.repeat(20));
    terminal.press("zoo");
    let screen = terminal.wait_for("agents? zoo");
    let screen = screen + &terminal.wait_for("❯ [ ] Zoo Code");
    assert!(!screen.contains("Codex"), "{screen}");
    terminal.answer("quits", &[ENTER, ENTER]);

    for (question, said) in [(SERVICE, "no 3D view"), (SCOPE, "to commit"), (CONFIRM, "undoes")] {
        let screen = terminal.wait_for(said);
        // A path is never broken, so the plan's lines may be longer than the screen is wide.
        assert!(question == CONFIRM || !terminal.has_broken_line(), "{screen}");
        assert!(screen.contains(question), "{screen}");
        assert_eq!(screen.matches('❯').count(), 1, "{screen}");
        terminal.press(ENTER);
    }
    terminal.answer(LINK, &[ENTER]);
    let screen = terminal.finish(0);
    assert!(screen.contains("Not linked: "), "{screen}");
    assert!(String::from_utf8_lossy(&terminal.raw).contains("Zoo Code: handshake completed"));
}

#[test]
fn the_program_is_linked_into_a_folder_that_is_on_path_until_it_is_uninstalled() {
    let home = home_with_codex();
    let (folder, link) = (home.path(".local/bin"), home.path(".local/bin/zeromind"));
    fs::create_dir_all(&folder).unwrap();
    let mut setup = home.zeromind(&["setup", "--local"]);
    setup.env("PATH", &folder);
    let mut terminal = Terminal::start(setup);
    accept(&mut terminal, &[AGENTS, SCOPE, HOOKS, "on your PATH?", CONFIRM]);
    assert!(!terminal.finish(0).contains("not on your PATH"));
    assert!(home.command(&link).arg("--version").run().exits(0).stdout.starts_with("zeromind "));

    home.command(&link).args(["uninstall", "--all"]).run().exits(0);
    assert!(folder.is_dir() && link.symlink_metadata().is_err());
}
