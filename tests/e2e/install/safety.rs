//! What must never happen to a user's files.

use std::fs;

use super::{CLAUDE, CODEX, SKILL, claude_entry, contents, run, zeromind};
use crate::support::{Home, Run};

#[test]
fn a_broken_config_is_untouched_and_the_other_harness_goes_on() {
    let no_comma = "{\"mcpServers\": {\n\"a\": {\"k\": \"SECRET\"} \"b\": {}}}";
    for (file, text, place, other) in [
        (CLAUDE, no_comma.as_bytes(), ".claude.json:2: ", CODEX),
        (CLAUDE, b"\xff\xfe{\0}\0", ".claude.json: not UTF-8", CODEX),
        (CODEX, b"k = \"SECRET\"\n\n[mcp_servers.a", "config.toml:3: ", CLAUDE),
    ] {
        let home = Home::new();
        let path = home.write(file, text);
        let output = run(&home, "install claude codex", 1);
        assert!(output.contains(place) && !output.contains("SECRET"), "{output}");
        assert_eq!(fs::read(path).unwrap(), text);
        assert!(home.read(other).contains("ZEROMIND_IDE_NAME"));
    }
}

#[test]
fn a_dry_run_writes_nothing_and_shows_no_secret() {
    let home = Home::new();
    let ours = r#"{"command":"npx","args":["@origozero/zeromind","--key","SECRET"],"env":{"TOKEN":"SECRET"}}"#;
    home.write(CLAUDE, format!(r#"{{"key":"SECRET","mcpServers":{{"zeromind":{ours}}}}}"#));
    home.write(CODEX, "key = \"SECRET\"");
    home.write(".codex/AGENTS.md", "SECRET");
    home.write(SKILL, "SECRET");
    let dry_run = |line: &str, expected: &str| {
        let before = contents(&home);
        let output = run(&home, &format!("{line} --dry-run"), 0);
        assert!(output.contains(expected) && !output.contains("SECRET"), "{output}");
        assert_eq!(contents(&home), before);
    };
    dry_run("install claude codex generic --force", "+[mcp_servers.zeromind]");
    dry_run("install claude codex --force --json", "\"dry_run\": true");
    dry_run("setup", "+[mcp_servers.zeromind]");
    run(&home, "install claude codex --force", 0);
    dry_run("uninstall --all", "-[mcp_servers.zeromind]");
}

#[test]
fn an_edited_guide_needs_force_and_is_backed_up() {
    let home = Home::new();
    home.write(SKILL, "my own skill\n");
    assert!(run(&home, "install claude", 1).contains("--force"));
    assert_eq!(home.read(SKILL), "my own skill\n");
    assert_eq!(claude_entry(&home, CLAUDE)["args"][0], "serve");

    run(&home, "install claude --force", 0);
    assert!(home.read(SKILL).contains("name: zeromind"));
    run(&home, "uninstall claude", 0);
    assert_eq!(home.read(SKILL), "my own skill\n");
}

#[test]
fn text_of_the_users_in_our_block_goes_with_a_note_that_names_its_backup() {
    let (home, file) = (Home::new(), ".codex/AGENTS.md");
    assert!(!run(&home, "install codex", 0).contains("note:"));
    for (line, mine) in [("install codex", "first"), ("uninstall codex", "second")] {
        let edited = home.read(file).replace("<!-- END", &format!("{mine}\n<!-- END"));
        home.write(file, &edited);
        let output = run(&home, line, 0);
        let backup = output.lines().find_map(|line| line.split_once("The backup is ")).unwrap().1;
        assert_eq!(fs::read_to_string(backup).unwrap(), edited);
    }
}

#[test]
fn an_address_that_the_server_would_refuse_is_refused() {
    let home = Home::new();
    let before = contents(&home);
    for name in ["ZEROMIND_ISSUER", "ZEROMIND_BRIDGE_URL"] {
        for line in ["install claude", "install claude --project", "setup --yes"] {
            let output = zeromind(&home, line)
                .env(name, "http://me:SECRET@127.0.0.1:9")
                .run()
                .exits(1)
                .text();
            assert!(output.contains(&format!("{name} must be")), "{output}");
            assert!(!output.contains("SECRET"));
        }
    }
    assert_eq!(contents(&home), before);
}

#[test]
fn a_remote_entry_of_our_name_needs_force() {
    let home = Home::new();
    home.write(CODEX, "[mcp_servers.zeromind]\nurl = \"http://127.0.0.1:9\"\n");
    assert!(run(&home, "install codex", 1).contains("remote server"));
    run(&home, "install codex --force", 0);
    assert!(home.read(CODEX).starts_with("[mcp_servers.zeromind]\ncommand"));
}

#[test]
fn claude_codes_lock_is_respected() {
    let home = Home::new();
    home.write(CLAUDE, "{}");
    fs::create_dir(home.path(".claude.json.lock")).unwrap();
    assert!(run(&home, "install claude", 1).contains("holds this lock"));
    assert_eq!(home.read(CLAUDE), "{}");

    fs::remove_dir(home.path(".claude.json.lock")).unwrap();
    run(&home, "install claude", 0);
    assert!(!home.path(".claude.json.lock").exists());
}

#[cfg(unix)]
#[test]
fn links_and_modes_stay_and_our_copies_are_private() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let home = Home::new();
    let real = home.write("dotfiles/claude.json", "{\"mine\": 1}");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("dotfiles/claude.json", home.path(CLAUDE)).unwrap();
    fs::create_dir(home.path(".codex")).unwrap();
    symlink("../dotfiles/not-yet.toml", home.path(CODEX)).unwrap();

    run(&home, "install claude codex", 0);
    assert!(home.path(CLAUDE).is_symlink() && home.path(CODEX).is_symlink());
    assert!(home.read("dotfiles/claude.json").contains("zeromind"));
    assert_eq!((mode(real), mode(home.path("dotfiles/not-yet.toml"))), (0o640, 0o600));
    let mut backups = fs::read_dir(super::state_folder(&home).join("backups")).unwrap();
    let backup = backups.next().unwrap().unwrap().path();
    assert_eq!(fs::read_to_string(&backup).unwrap(), "{\"mine\": 1}");
    assert_eq!(mode(backup), 0o600);
}
