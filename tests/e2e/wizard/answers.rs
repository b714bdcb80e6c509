//! Where each answer leads.

use super::{
    terminal::{DOWN, RIGHT},
    *,
};
use crate::support::{BINARY, Run, local::Stack};

#[tokio::test]
async fn the_bare_command_sets_up_checks_and_links_and_a_second_run_skips_the_link() {
    let (home, stack) = (home_with_codex(), Stack::start());
    let mut terminal = start(&home, &[], Some(&stack.issuer));
    let list = terminal.wait_for("Claude Code");
    assert!(list.find("[x] Codex").unwrap() < list.find("[ ] Claude Code").unwrap(), "{list}");
    accept(&mut terminal, &[AGENTS, SERVICE, SCOPE, HOOKS, CONFIRM, LINK]);
    let screen = terminal.wait_for("Waiting for your approval");
    let code = screen.lines().find_map(|line| line.strip_prefix("  Enter  ")).unwrap();
    assert_eq!(stack.approve(code.trim()).await.0, 200);
    let screen = terminal.finish(0);
    for part in ["Codex: handshake completed", "Linked to", "Then ask your agent"] {
        assert!(screen.contains(part), "{screen}");
    }
    assert!(home.read("opened").starts_with(&format!("{}/link?user_code=", stack.issuer)));
    assert!(home.read(CODEX).starts_with(LIVED_IN) && home.read(CODEX).contains("zeromind"));

    let mut terminal = start(&home, &["setup", "--harness", "codex"], Some(&stack.issuer));
    accept(&mut terminal, &[SERVICE, SCOPE, HOOKS]);
    let screen = terminal.finish(0);
    assert!(screen.contains("Linked to") && !screen.contains("zeromind link"), "{screen}");
}

#[test]
fn the_list_fits_the_screen_and_choosing_none_gives_an_entry_to_paste() {
    let home = home_with_codex();
    let mut terminal = start(&home, &["setup", "--local"], None);
    terminal.answer("❯ [x] Codex", &[" ", RIGHT, RIGHT, RIGHT]);
    let screen = terminal.wait_for("Any MCP client");
    assert!(screen.starts_with("ZeroMind setup") && !screen.contains("Codex"), "{screen}");
    // The entry names a copy of the program, since this one is in a build folder.
    accept(&mut terminal, &[AGENTS, SCOPE, CONFIRM]);
    terminal.wait_for_output("\"mcpServers\"");
    terminal.finish(0);
    assert_eq!(home.read(CODEX), LIVED_IN);
}

#[test]
fn local_runs_luau_and_needs_no_link() {
    let home = home_with_codex();
    let mut terminal = start(&home, &["setup"], None);
    terminal.answer(AGENTS, &[ENTER]);
    terminal.answer(SERVICE, &[DOWN, ENTER]);
    accept(&mut terminal, &[SCOPE, HOOKS, CONFIRM]);
    let screen = terminal.finish(0);
    assert!(screen.contains("gave 42") && !screen.contains("link"), "{screen}");
    assert!(home.read(CODEX).contains("--local"));
}

#[test]
fn the_project_scope_writes_in_the_project_only() {
    let home = Home::new();
    home.script("npx", &format!("shift 2; exec '{}' \"$@\"", BINARY));
    let mut terminal = start(&home, &["setup", "--local", "--harness", "claude,codex"], None);
    terminal.answer(SCOPE, &[DOWN, ENTER]);
    terminal.answer(HOOKS, &[DOWN, ENTER]);
    terminal.answer(CONFIRM, &[ENTER]);
    assert_eq!(terminal.finish(0).matches("handshake completed").count(), 2);
    assert!(home.read("project/.mcp.json").contains("npx"));
    assert!(home.read("project/.codex/hooks.json").contains("zeromind hook prompt --local"));
    assert!(!home.path(".claude.json").exists());
}

#[test]
fn flags_skip_their_questions_and_no_after_the_diff_changes_nothing() {
    let home = Home::new();
    let mut terminal =
        start(&home, &["setup", "--local", "--project", "--hooks", "--harness", "claude"], None);
    terminal.answer(CONFIRM, &[DOWN, ENTER, DOWN, DOWN, ENTER]);
    assert!(terminal.finish(1).contains("Nothing was changed."));
    assert!(String::from_utf8_lossy(&terminal.raw).contains("\"mcpServers\""));
    assert_eq!(home.path("project").read_dir().unwrap().count(), 0);
}

#[test]
fn a_service_that_is_down_does_not_fail_the_setup() {
    let home = home_with_codex();
    let mut terminal = start(&home, &["setup"], None);
    accept(&mut terminal, &[AGENTS, SERVICE, SCOPE, HOOKS, CONFIRM, LINK]);
    let screen = terminal.finish(0);
    assert!(screen.contains("Not linked: ") && screen.contains("Run `zeromind link`"), "{screen}");
    assert!(home.read(CODEX).contains("zeromind"));
}

#[test]
fn yes_opens_no_browser_and_registers_nothing() {
    let (home, stack) = (home_with_codex(), Stack::start());
    let screen = start(&home, &["setup", "--yes"], Some(&stack.issuer)).finish(0);
    assert!(screen.contains("Run `zeromind link`"), "{screen}");
    assert!(!home.path("opened").exists());
    assert!(!home.path(".config/zeromind/install.json").exists());
}

#[test]
fn without_colour_the_list_still_shows_the_cursor() {
    let home = home_with_codex();
    let mut command = home.zeromind(&["setup", "--local"]);
    command.env("NO_COLOR", "1");
    let mut terminal = Terminal::start(command);
    terminal.answer("❯ [x] Codex", &[DOWN]);
    terminal.wait_for("❯ [ ] ");
    accept(&mut terminal, &[AGENTS, SCOPE, HOOKS, CONFIRM]);
    terminal.finish(0);
    let raw = String::from_utf8_lossy(&terminal.raw);
    let mut commands =
        raw.split("\x1b[").skip(1).map(|rest| rest.chars().find(|c| c.is_alphabetic()));
    assert!(commands.all(|command| command != Some('m')), "{raw:?}");
}

#[test]
fn a_second_run_starts_from_what_is_set_up() {
    let home = home_with_codex();
    assert!(
        home.zeromind(&["install", "codex", "--global", "--local", "--hooks"])
            .run()
            .status
            .success()
    );
    let before = [home.read(CODEX), home.read(".codex/hooks.json")];
    home.write(".claude.json", "{}");
    let mut terminal = start(&home, &["setup"], None);
    terminal.wait_for("[ ] Claude Code");
    accept(&mut terminal, &[AGENTS, SERVICE, SCOPE, HOOKS]);
    let screen = terminal.finish(0);
    assert!(
        screen.contains("Which service? Local") && screen.contains("Add hooks? Yes"),
        "{screen}"
    );
    assert_eq!([home.read(CODEX), home.read(".codex/hooks.json")], before);
}
