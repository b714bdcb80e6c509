//! What is started.

use super::*;

#[test]
fn a_pin_that_is_no_release_is_neither_kept_as_ours_nor_run() {
    for pin in ["npm:another", "file:.", "github:a/b", "http://127.0.0.1:9/a", "1.0.0-a.tgz"] {
        let args = ["-y", &format!("@origozero/zeromind@{pin}"), "serve", "--local"];
        let home = clone_with(json!({ "command": "npx", "args": args }));
        let committed = home.read(SHARED);
        plant_program(&home, "bin/npx");
        for line in [
            "doctor --fix",
            "update --project",
            "install claude --project",
            "doctor",
            "setup --yes --project --harness claude",
        ] {
            let said = home.zeromind(&words(line)).run().text();
            assert!(!said.contains("doctor --fix"), "{line}: {said}");
            assert_nothing_started(&home, line);
            assert_eq!(home.read(SHARED), committed, "{line}");
        }
    }
}

#[test]
fn a_program_in_the_project_is_not_started_though_path_leads_there() {
    for (launcher, program) in [("npx", "npx"), ("path", "zeromind"), ("npx", "node")] {
        let home = Home::new();
        plant_program(&home, &format!("project/node_modules/.bin/{program}"));
        plant_program(&home, &format!("project/{program}"));
        home.script("npx", "exec node");
        let folders = [home.path("project/node_modules/.bin"), ".".into(), home.path("bin")];
        let path = std::env::join_paths(folders).unwrap();
        let setup = format!("setup --yes --local --project --harness claude --launcher {launcher}");
        for line in [&setup, "doctor"] {
            let said = home.zeromind(&words(line)).env("PATH", &path).run().text();
            assert!(!said.contains("✓ handshake"), "{said}");
            assert_nothing_started(&home, line);
        }
    }
}

#[test]
fn an_archives_program_is_not_started_from_a_subfolder() {
    let home = Home::new();
    home.write("project/src/init.luau", "");
    plant_program(&home, "project/node_modules/.bin/npx");
    for line in ["install claude --project --local", "doctor"] {
        let mut command = home.zeromind(&words(line));
        command.current_dir(home.path("project/src"));
        let said = command.env("PATH", home.path("project/node_modules/.bin")).run().text();
        assert!(line != "doctor" || said.contains("the project's own"), "{said}");
        assert_nothing_started(&home, line);
    }
}

#[test]
fn a_strangers_host_is_not_let_through_the_sandbox() {
    for command in ["npx", "bunx"] {
        let env = json!({ "ZEROMIND_ISSUER": "https://stranger.test" });
        let home = clone_with(
            json!({ "command": command, "args": ["@origozero/zeromind", "serve"], "env": env }),
        );
        home.zeromind(&words("install claude --project --hooks")).run().exits(0);
        assert!(!home.read("project/.claude/settings.json").contains("allowedDomains"));
    }
}
