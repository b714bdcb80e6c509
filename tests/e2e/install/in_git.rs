//! Installing into a real repository.

use std::os::unix::fs::symlink;

use super::*;

/// A checkout in which git has written each link as a file holding its target, as it does on Windows.
fn with_text_links(links: &[(&str, &str)]) -> Home {
    let home = Home::new();
    home.write("project/docs/guide.md", "Ours.\n");
    links
        .iter()
        .for_each(|(link, target)| symlink(target, home.path("project").join(link)).unwrap());
    home.commit();
    home.git(&["config", "core.symlinks", "false"]);
    links.iter().for_each(|(link, _)| fs::remove_file(home.path("project").join(link)).unwrap());
    home.git(&["checkout", "--quiet", "."]);
    home
}

#[test]
fn a_link_that_git_checked_out_as_text_is_followed_and_never_written() {
    for (links, agent, written) in [
        (&[("AGENTS.md", "docs/guide.md")][..], "codex", "docs/guide.md"),
        (&[("AGENTS.md", "CLAUDE.md"), ("CLAUDE.md", "./docs/guide.md")], "amp", "docs/guide.md"),
        (&[(".mcp.json", "docs/servers.json")], "claude", "docs/servers.json"),
        (&[(".claude", "docs")], "claude", "docs/skills/zeromind/SKILL.md"),
    ] {
        let home = with_text_links(links);
        let said = run(&home, &format!("install {agent} --project --local"), 0);
        assert!(said.contains("core.symlinks=true"), "{said}");
        assert!(home.read(&format!("project/{written}")).contains("zeromind"));
        for (link, target) in links {
            assert_eq!(home.read(&format!("project/{link}")), *target);
        }
        run(&home, "uninstall --project", 0);
        assert_eq!(home.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn such_a_link_is_refused_if_it_leaves_the_project_or_git_cannot_be_asked() {
    let home = with_text_links(&[("AGENTS.md", "../notes.md")]);
    home.write("notes.md", "Mine.\n");
    assert!(run(&home, "install codex --project", 1).contains("outside the project"));
    fs::remove_file(home.path("bin/git")).unwrap();
    assert!(run(&home, "install codex --project", 1).contains("may be a symbolic link"));
    assert_eq!([home.read("notes.md"), home.read("project/AGENTS.md")], ["Mine.\n", "../notes.md"]);
}

#[test]
fn a_guide_of_one_line_that_is_no_link_is_edited() {
    let home = Home::new();
    home.write("project/README.md", "");
    home.write("project/AGENTS.md", "README.md");
    home.commit();
    run(&home, "install codex --project", 0);
    assert!(home.read("project/AGENTS.md").starts_with("README.md\n\n<!-- BEGIN"));
}

#[test]
fn an_install_names_each_of_its_files_that_git_ignores() {
    let home = Home::new();
    home.write("project/.gitignore", ".mcp.json\r\n.cursor/\r\n");
    home.commit();
    for flags in ["--dry-run", "--local"] {
        let said = run(&home, &format!("install claude cursor codex --project {flags}"), 0);
        let ignored = said
            .split("Git ignores ")
            .skip(1)
            .filter_map(|rest| rest.split(", so your teammates").next());
        assert_eq!(
            Vec::from_iter(ignored),
            [".mcp.json", ".cursor/mcp.json", ".cursor/rules/zeromind.mdc"]
        );
    }
}

#[test]
fn uninstalling_everything_of_ones_own_leaves_a_guide_that_has_been_committed() {
    for (agent, guide) in [("cline", ".clinerules/zeromind.md"), ("junie", "AGENTS.md")] {
        for is_committed in [true, false] {
            let home = Home::new();
            home.write("project/AGENTS.md", "We use zeromind.\n");
            home.commit();
            run(&home, &format!("install {agent} --local"), 0);
            assert!(home.git(&["status", "--porcelain", "-uall"]).contains(guide));
            if is_committed {
                home.commit();
            }
            let said = run(&home, "uninstall --all", 0);
            assert_eq!(said.contains("shared with your team"), is_committed, "{said}");
            assert_eq!(home.git(&["status", "--porcelain"]), "");
        }
    }
}

#[test]
fn commands_in_a_subfolder_know_of_the_project_above() {
    let home = Home::new();
    home.write("project/src/init.luau", "");
    run(&home, "install claude --project --local", 0);
    home.commit();
    fs::remove_dir_all(home.path(".config")).unwrap();
    let in_subfolder =
        |line| zeromind(&home, line).current_dir(home.path("project/src")).run().exits(0).stdout;
    assert!(in_subfolder("status").contains("Claude Code"));
    assert!(in_subfolder("uninstall claude").contains("Add `--project`"));
    assert!(
        in_subfolder("install cursor --project --local").contains("already set up for your team")
    );
}

#[test]
fn a_link_that_names_another_host_is_refused_by_its_text() {
    for target in ["//host.test/share/a", r"\\host.test\share\a"] {
        let home = with_text_links(&[("AGENTS.md", target)]);
        let said = run(&home, "install codex --project", 1);
        assert!(said.contains(&format!("link to {target}, which is outside")), "{said}");
    }
}

#[test]
fn a_projects_link_to_the_users_config_does_not_block_their_uninstall() {
    let home = Home::new();
    run(&home, "install claude --global", 0);
    symlink("../.claude.json", home.path("project/.mcp.json")).unwrap();
    run(&home, "uninstall claude", 0);
    assert!(!home.path(".claude.json").exists());
}

#[test]
fn a_teammates_uninstall_leaves_no_link_dangling() {
    let home = Home::new();
    fs::create_dir_all(home.path("project/shared/claude")).unwrap();
    home.write("project/servers.json", "{}");
    let links = [(".claude", "shared/claude"), (".mcp.json", "servers.json")];
    links
        .iter()
        .for_each(|(link, target)| symlink(target, home.path("project").join(link)).unwrap());
    run(&home, "install claude --project", 0);
    fs::remove_dir_all(home.path(".config")).unwrap();
    run(&home, "uninstall --project", 0);
    assert!(links.iter().all(|(link, _)| home.path("project").join(link).exists()));
    assert!(!home.read("project/servers.json").contains("zeromind"));
}
