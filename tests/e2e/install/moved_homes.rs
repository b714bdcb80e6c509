//! Uninstall acts on this home as it is now.

use std::os::unix::fs::symlink;

use super::*;

fn lived_in() -> Home {
    let home = Home::new();
    home.write(CODEX, "# mine\n");
    home.write(CLAUDE, r#"{"mcpServers": {}}"#);
    home
}

fn copy_of(home: &Home) -> Home {
    let copy = Home::new();
    home.command("/bin/cp").arg("-a").args([home.path("."), copy.path("")]).run().exits(0);
    copy
}

#[test]
fn a_folder_that_became_a_link_loses_its_entry() {
    let home = lived_in();
    run(&home, "install codex --hooks", 0);
    fs::rename(home.path(".codex"), home.path("dotfiles")).unwrap();
    symlink("dotfiles", home.path(".codex")).unwrap();
    run(&home, "uninstall codex", 0);
    assert_eq!(home.read(CODEX), "# mine\n");
    assert_eq!(fs::read_dir(home.path("dotfiles")).unwrap().count(), 1);
}

#[test]
fn a_copy_of_a_home_is_uninstalled_and_the_original_is_left_alone() {
    let (home, outside) = (lived_in(), Home::new());
    let before = relative_contents(&home);
    run(&home, "install claude codex --hooks", 0);
    zeromind(&home, "install cursor --project").current_dir(outside.path("project")).run().exits(0);
    let installed = [contents(&home), contents(&outside)];
    let copy = copy_of(&home);
    run(&copy, "uninstall --all", 0);
    assert_eq!([contents(&home), contents(&outside)], installed);
    assert_eq!(relative_contents(&copy), before);
}

#[test]
fn a_home_that_was_moved_is_uninstalled() {
    let home = lived_in();
    let before = relative_contents(&home);
    run(&home, "install claude codex --hooks", 0);
    let moved = copy_of(&home);
    drop(home);
    run(&moved, "uninstall --all", 0);
    assert_eq!(relative_contents(&moved), before);
}
