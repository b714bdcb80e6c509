//! `zeromind update`.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{
    publisher::{Flaw, Publisher, program},
    *,
};

const SKILL: &str = "project/.claude/skills/zeromind/SKILL.md";

#[track_caller]
fn update(publisher: &Publisher, home: &Home, copy: &Path, succeeds: bool, phrase: &str) {
    let (succeeded, text) = run(&mut publisher.command(home, copy, &["update"]));
    assert!(succeeded == succeeds && text.contains(phrase), "no {phrase:?} in {text}");
    assert_eq!(fs::read_dir(copy.parent().unwrap()).unwrap().count(), 1, "something is left over");
}

fn write_user_copy(home: &Home, version: &str) -> PathBuf {
    let copy = home.write(USER_COPY, program(version));
    fs::set_permissions(&copy, fs::Permissions::from_mode(0o755)).unwrap();
    copy
}

/// Installs for Claude Code, and makes the skill one that an earlier release wrote.
fn install_old_skill(home: &Home) -> String {
    assert!(run(&mut home.zeromind(&["install", "claude", "--local"])).0);
    let (skill, path) = (home.read(SKILL), ".config/zeromind/setup-receipt.json");
    let mut receipt: Value = home.read(path).parse().unwrap();
    let real = fs::canonicalize(home.write(SKILL, "Old advice.\n")).unwrap();
    let part = &mut receipt["files"][real.to_str().unwrap()]["claims"][0]["part"];
    part["digest"] = hex::encode(Sha256::digest("Old advice.\n")).into();
    home.write(path, receipt.to_string());
    skill
}

#[test]
fn the_installers_copy_is_replaced_and_the_new_program_renews_guides_and_the_user_copy() {
    let (home, publisher) = (Home::new(), Publisher::of(NEWER));
    let skill = install_old_skill(&home);
    fs::remove_file(home.path(USER_COPY)).unwrap();
    let (copy, user_copy) = (from_installer(&home), write_user_copy(&home, "0.0.1"));

    update(&publisher, &home, &copy, true, &format!("from {CURRENT} to {NEWER}"));

    assert_eq!(version_of(&home, &copy), NEWER);
    assert_eq!(home.read("runs"), "update --finish\n");
    assert_eq!(home.read(SKILL), skill);
    assert_eq!(version_of(&home, &user_copy), CURRENT, "the binary behind the release's script");
}

#[test]
fn the_user_copy_is_replaced_and_the_file_that_it_was_linked_to_is_not() {
    let home = Home::new();
    let (copy, linked) = (place(&home, USER_COPY), home.path("linked"));
    fs::hard_link(&copy, &linked).unwrap();

    update(&Publisher::of(NEWER), &home, &copy, true, "Restart");

    assert_eq!([version_of(&home, &copy), version_of(&home, &linked)], [NEWER, CURRENT]);
}

#[test]
fn a_flawed_release_changes_nothing() {
    let home = Home::new();
    let copy = from_installer(&home);
    for (program, flaw, cause) in [
        (program(NEWER), Flaw::Altered, "does not match its checksum"),
        (program(NEWER), Flaw::CutOff, "cut off"),
        (program(NEWER), Flaw::NoChecksum, "no checksum"),
        (program(NEWER), Flaw::OtherPlatform, "no archive"),
        ("\0not a program".into(), Flaw::None, "does not start"),
        ("#!/bin/sh\nexit 3\n".into(), Flaw::None, "does not start"),
        (program("0.0.1"), Flaw::None, "is version 0.0.1"),
    ] {
        update(&Publisher::new(NEWER, &program, flaw), &home, &copy, false, cause);
        assert_eq!(version_of(&home, &copy), CURRENT);
    }
}

#[test]
fn a_release_that_is_not_newer_is_not_downloaded() {
    let home = Home::new();
    let copy = from_installer(&home);
    for version in ["0.0.1", CURRENT, &format!("{CURRENT}-rc.1"), &format!("{CURRENT}+2")] {
        let publisher = Publisher::of(version);
        update(&publisher, &home, &copy, true, "up to date");
        assert_eq!((publisher.requests().len(), version_of(&home, &copy)), (1, CURRENT.into()));
    }
}

#[test]
fn a_copy_of_someone_elses_gets_their_command_and_stays() {
    let (home, publisher) = (Home::new(), Publisher::of(NEWER));
    from_installer(&home);
    home.write(
        ".cargo/.crates.toml",
        "[v1]\n\"zeromind 0.7.0 (git+file:///x)\" = [\"zeromind\"]\n",
    );
    home.write("project/package.json", "{}");
    home.write("usr/share/zeromind/package-format", "rpm\n");
    home.write("Programs/ZeroMind/share/zeromind/package-format", "msi\n");
    let package = "node_modules/@origozero/zeromind-linux-x64/bin/zeromind";
    for (relative, command) in [
        ("Programs/ZeroMind/bin/zeromind", "msiexec /i zeromind-"),
        ("scoop/apps/zeromind/1.0.0/zeromind", "scoop update zeromind"),
        ("WinGet/Packages/OrigoZero.ZeroMind_Source/zeromind", "winget upgrade OrigoZero.ZeroMind"),
        ("brew/Cellar/zeromind/0.7.0/bin/zeromind", "brew upgrade origozero/tap/zeromind"),
        (".cargo/bin/zeromind", "cargo install --locked --git"),
        (NPX_COPY, "npx -y @origozero/zeromind@latest"),
        (&format!("node/lib/node_modules/@origozero/zeromind/{package}"), "npm install -g @origo"),
        (&format!("project/{package}"), "npm install @origozero/zeromind@latest"),
        ("usr/bin/zeromind", "sudo dnf install ./zeromind-"),
        ("opt/zeromind", "/releases"),
    ] {
        let copy = place(&home, relative);
        update(&publisher, &home, &copy, true, command);
        assert_eq!(version_of(&home, &copy), CURRENT);
        fs::remove_file(copy).unwrap();
    }
}

#[test]
fn an_up_to_date_copy_renews_an_older_user_copy_and_leaves_a_newer_one() {
    let publisher = Publisher::of(CURRENT);
    for (before, after) in [("0.0.1", CURRENT), (NEWER, NEWER)] {
        let home = Home::new();
        let user_copy = write_user_copy(&home, before);
        update(&publisher, &home, &place(&home, NPX_COPY), true, "up to date");
        assert_eq!(version_of(&home, &user_copy), after);
    }
}

#[test]
fn check_only_tells_and_offline_is_an_error() {
    let home = Home::new();
    let copy = from_installer(&home);
    let (succeeded, text) =
        run(&mut Publisher::of(NEWER).command(&home, &copy, &["update", "--check"]));
    assert!(succeeded && text.contains(NEWER) && text.contains("bin/zeromind update`"), "{text}");
    for args in [&["update"][..], &["update", "--check"]] {
        let (succeeded, text) = run(home.command(&copy).args(args));
        assert!(!succeeded && text.contains("cannot reach http://127.0.0.1:9"), "{text}");
    }
    assert_eq!(version_of(&home, &copy), CURRENT);
}

#[test]
fn by_default_an_update_spends_no_request_of_the_api() {
    let (home, publisher) = (Home::new(), Publisher::of(NEWER));
    let copy = from_installer(&home);
    publisher.as_website(&home, &copy, &["update"]).run().exits(0);
    assert_eq!(version_of(&home, &copy), NEWER);
    assert!(!publisher.requests().concat().contains("/repos/"));
}

#[test]
fn a_higher_version_of_the_typescript_package_is_no_update() {
    let (home, publisher) = (Home::new(), Publisher::new(NEWER, "", Flaw::NotOurs));
    let copy = from_installer(&home);
    let mut from_registry = home.zeromind(&["update", "--check"]);
    from_registry.env("ZEROMIND_NPM_REGISTRY", format!("{}/npm", publisher.url));
    for mut command in [
        publisher.command(&home, &copy, &["update"]),
        publisher.as_website(&home, &copy, &["update"]),
        from_registry,
    ] {
        assert!(command.run().exits(0).stdout.contains("is up to date"));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_system_with_no_certificates_is_told_so() {
    let home = Home::new();
    let mut command = home.zeromind(&["update", "--check"]);
    command
        .env("ZEROMIND_RELEASES_URL", "https://127.0.0.1:9")
        .env("SSL_CERT_DIR", home.path("project"));
    assert!(command.run().exits(1).stderr.contains("Install its ca-certificates"));
}

#[test]
fn without_word_of_the_latest_version_it_fails_and_still_renews_the_copy_and_the_guides() {
    for is_ours in [true, false] {
        let home = Home::new();
        let current = install_old_skill(&home);
        let copy = write_user_copy(&home, "0.1.0");
        let program = if is_ours { from_installer(&home) } else { place(&home, NPX_COPY) };
        let (succeeded, text) = run(home.command(program).arg("update"));
        assert!(!succeeded && text.contains("cannot find the latest version"), "{text}");
        assert_eq!((version_of(&home, &copy), home.read(SKILL)), (CURRENT.into(), current));
    }
}

#[test]
fn an_install_from_an_older_program_keeps_a_newer_copy() {
    let home = Home::new();
    let copy = write_user_copy(&home, NEWER);
    let (succeeded, text) = run(&mut home.zeromind(&["install", "claude", "codex"]));
    assert!(succeeded && text.contains(&format!("ZeroMind {NEWER}, which is kept")), "{text}");
    assert_eq!(version_of(&home, &copy), NEWER);
}
