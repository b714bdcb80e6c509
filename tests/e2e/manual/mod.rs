//! The manual says what the binary does.

mod links;
mod reader;

use std::path::{Path, PathBuf};

use reader::Reader;

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn after_the_tutorial() -> Reader {
    let mut reader = Reader::new();
    reader.follow("docs/tutorial.md");
    reader
}

#[test]
fn the_tutorial_and_the_guide_to_folders_print_what_they_show() {
    after_the_tutorial().follow("docs/guides/folder-and-ci.md");
}

#[test]
fn the_guide_to_teams_prints_what_it_shows() {
    after_the_tutorial().follow("docs/guides/teams.md");
}

#[test]
fn the_guide_to_the_services_prints_what_it_shows() {
    after_the_tutorial().follow("docs/guides/local-and-hosted.md");
}

#[test]
fn a_teammate_with_a_local_stack_of_their_own_publishes_from_a_clone() {
    let author = after_the_tutorial();
    let mut teammate = Reader::new();
    let origin = author.folder().display();
    teammate.types(&format!("git clone --quiet {origin} garden && cd garden"), "");
    teammate.types(r#"zeromind call world_create '{"name": "garden"}'"#, "{…}");
    teammate.types("zeromind sync", "…Up: 8. Down: 0.");
    teammate.types("zeromind bash -c 'zm deps'", "/source/easing.module … up to date");
    let publish = "zeromind bash -c 'zm add . && zm commit -m Sprout && zm push'";
    teammate.types(publish, "…published sprout.module …");
    teammate.types("git status --short", "");

    let lock = teammate.folder().join("easing.module/asset.lock");
    let foreign = std::fs::read_to_string(&lock).unwrap().replace("ast_", "ast_0");
    std::fs::write(lock, foreign).unwrap();
    teammate.types("zeromind sync", "…Up: 1. Down: 0.");
    teammate.types(publish, "…installed from another library; …delete its asset.lock…");
    teammate.types("rm easing.module/asset.lock && zeromind sync", "…Up: 1. Down: 0.");
    teammate.types(publish, "…published easing.module …");
}

#[test]
fn in_a_local_folder_only_the_flag_reaches_the_hosted_service() {
    let mut reader = after_the_tutorial();
    let unreachable = "…Cannot reach http://127.0.0.1:9…";
    reader.types("zeromind open garden --dry-run", "…no 3D view…add --hosted.");
    for command in ["open garden --dry-run", "call world_list", "run 'return 1' --world garden"] {
        reader.types(&format!("zeromind {command} --hosted"), unreachable);
    }
    reader.types("ZEROMIND_INSTALL_SECRET=ins_sec_a zeromind whoami", unreachable);
    reader.types("echo broken > zeromind.toml && zeromind open wld_1 --dry-run", "{…/edit/wld_1…}");
}

#[test]
fn a_newcomers_slips_are_answered_with_the_next_step() {
    let mut reader = after_the_tutorial();
    reader.types("zeromind sync garden --world garden --local", "…already synced with that world…");
    let by_the_tool = r#"zeromind call world_sync '{"folder": "garden"}'"#;
    reader.types(by_the_tool, "…already synced with that world…");
    assert!(!reader.folder().join("garden").exists());
    reader.types("zeromind sync garden --world garden --hosted", "…Cannot reach…");
    reader.types("zeromind sync . --world garden --local", "Synced …");
    reader.types(
        r#"zeromind call world_create '{"name": "garden"}'"#,
        "…error: The service refused that: you already have a world…",
    );

    let publish = "zeromind bash -c 'zm add . && zm commit -m More && zm push'";
    reader.types(r#"echo '{"dependancies": ["easing"]}' > sprout.module/asset.json"#, "");
    reader.types(
        "zeromind bash -c 'zm add .'",
        r#"warning: …unsynced changes in …"sprout.module/asset.json"…"#,
    );
    reader.types(publish, "…warning: …unsynced changes in …(files: 1, …`zeromind sync`…");
    reader.types("zeromind sync", "…Up: 1. Down: 0.");
    reader.types(publish, r#"[…] More…ignored the key "dependancies"…pushed …"#);

    reader.types("cd .. && zeromind sync", "…This folder is not synced with a world…");
    reader.types("zeromind call world_list", "…For a local world, add --local.");
    reader.types("zeromind call world_list --hosted", "…then try again.");
}

#[test]
fn doctor_finds_an_agent_that_stayed_local_when_its_world_moved() {
    let mut reader = after_the_tutorial();
    reader.types("zeromind install codex --project --local --launcher path", "…");
    reader.types("git add .", "");
    reader.types("zeromind doctor", "…✓ world      on the local stack…No problems found.");
    reader.types(r#"printf 'version = 1\nworld = "wld_1"\n' > zeromind.toml"#, "");
    reader.types(
        "zeromind doctor",
        "…Claude Code uses the local stack…`zeromind install claude --hosted`…2 problems…",
    );
    reader.types(
        "zeromind doctor --project",
        "…`zeromind install codex --hosted --project`…1 problem…",
    );
    reader.types(
        "zeromind call world_sync --local --world garden",
        "…which this server does not use…",
    );
    // An entry would take the tests' issuer, which no teammate can reach.
    reader.types("unset ZEROMIND_ISSUER; zeromind install codex --hosted --project", "…updated…");
    reader.types("git add .", "");
    reader.types("zeromind doctor --project", "…on the hosted service…No problems found.");
}
