//! Whose files are whose: the user's, this project's and other projects'.

use super::{CLAUDE, SKILL, contents, run, users_contents, zeromind};
use crate::support::{Home, Run};

#[test]
fn uninstall_leaves_other_projects_and_names_them() {
    let home = Home::new();
    for folder in ["team", "project/inner"] {
        home.write(&format!("{folder}/README.md"), "");
    }
    let before = users_contents(&home);
    for flags in ["", " --project --cwd ../team", " --cwd inner"] {
        run(&home, &format!("install claude{flags}"), 0);
    }
    let output = run(&home, "uninstall claude", 0);
    assert!(output.contains("team. To remove") && output.contains("inner. To remove"), "{output}");
    assert!(!home.path(CLAUDE).exists() && !home.path(SKILL).exists());
    assert!(home.path("team/.mcp.json").exists() && home.path("team/.claude").exists());

    run(&home, "uninstall claude --cwd ../team", 0);
    assert!(!home.path("team/.mcp.json").exists() && home.path("project/inner/.claude").exists());
    run(&home, "uninstall --all", 0);
    assert_eq!(users_contents(&home), before);
}

#[test]
fn the_users_own_config_is_no_project() {
    let home = Home::new();
    let before = contents(&home);
    let mut relocated = zeromind(&home, "install codex --project");
    relocated.env("CODEX_HOME", home.path("project").canonicalize().unwrap().join(".codex"));
    let mut commands = vec![zeromind(&home, "install codex claude --project --cwd ..")];
    commands.extend(cfg!(unix).then_some(relocated));
    for mut command in commands {
        assert!(command.run().exits(1).text().contains("without `--project`"));
    }
    assert_eq!(contents(&home), before);
}

#[test]
fn an_address_from_the_shell_goes_into_a_shared_file_with_a_note() {
    let home = Home::new();
    let note = "is shared with your team, and gets ZEROMIND_ISSUER=http://127.0.0.1:9";
    assert!(!run(&home, "install claude", 0).contains(note));
    assert!(run(&home, "install claude --project", 0).contains(note));
    assert!(!run(&home, "install claude --project --local", 0).contains(note));
}
