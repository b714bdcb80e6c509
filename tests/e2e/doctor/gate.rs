//! `doctor --project`, in a real repository.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use super::*;

const PACKAGE: &str = concat!("@origozero/zeromind@", env!("CARGO_PKG_VERSION"));
const SECRET: &str = "ins_sec_4f9c2a7e1b";

/// A sound project, committed, whose lead has no receipt any more.
fn project() -> Home {
    let home = installed(&["claude", "codex", "cursor", "opencode", "--project", "--hooks"]);
    fs::remove_dir_all(home.path(".config")).unwrap();
    home.commit();
    home
}

fn gate(home: &Home) -> Value {
    doctor(home, &["--project"])
}

#[track_caller]
fn assert_fails_in(report: &Value, file: &str, phrase: &str) {
    let is_it = |failure: &&Value| {
        failure["path"].as_str().is_some_and(|path| path.ends_with(file))
            && failure["detail"].as_str().unwrap().contains(phrase)
    };
    assert!(failures(report).iter().any(is_it), "no {phrase:?} for {file} in {report:#}");
    assert!(!report.to_string().contains(SECRET));
}

#[test]
fn an_entry_that_would_not_start_for_a_teammate_fails() {
    let home = project();
    assert_healthy(&gate(&home));
    let npx = |rest: Value| json!({ "command": "npx", "args": ([&[json!("-y"), json!(PACKAGE)], &rest.as_array().unwrap()[..]].concat()) });
    let with_env =
        |name: &str, value: &str| json!({ "command": "zeromind", "env": { name: value } });
    for (entry, phrase) in [
        (json!({}), "no command"),
        (json!(null), "no command"),
        (json!("npx"), "no command"),
        (json!({ "args": ["serve"] }), "no command"),
        (json!({ "command": "", "args": ["serve"] }), "no command"),
        (json!({ "command": "npx", "args": "serve" }), "no command"),
        (json!({ "command": "zeromind", "type": "http" }), "`type`"),
        (json!({ "command": "zeromind serve" }), "arguments are in its command"),
        (json!({ "command": "npx", "args": ["-y"] }), "no package"),
        (
            json!({ "command": "npx", "args": ["-y", "@origozero/zeromind@1.O.0"] }),
            "neither a release",
        ),
        (npx(json!(["serve", "--lcoal"])), "`--lcoal`"),
        (
            json!({ "command": "npx", "args": ["@origozero/zeromind@>=1 <99", "serve", "--lcoal"] }),
            "`--lcoal`",
        ),
        (npx(json!(["serve", "--toolsets=maps"])), "`--toolsets`"),
        (npx(json!(["--local"])), "`--local`"),
        (npx(json!(["srve"])), "its arguments"),
        (npx(json!(["status"])), "do not start the MCP server"),
        (npx(json!(["serve", "--transport", "http"])), "do not start the MCP server"),
        (json!({ "command": "bunx", "args": [PACKAGE, "serve", "--nope"] }), "`--nope`"),
        (json!({ "command": "~/.local/bin/zeromind" }), "only one machine"),
        (json!({ "command": "$HOME/bin/start.sh" }), "only one machine"),
        (json!({ "command": "/home/lead/wrapper" }), "only one machine"),
        (json!({ "command": r"C:\Users\lead\zeromind.exe" }), "only one machine"),
        (json!({ "command": "./tools/zeromind" }), "not in the project"),
        (json!({ "command": "node", "args": ["./start.js"] }), "not in the project"),
        (json!({ "command": "node", "args": ["/Users/lead/start.js"] }), "an argument"),
        (json!({ "command": "zeromind", "cwd": "/home/lead/game" }), "`cwd`"),
        (with_env("ZEROMIND_ISSUER", "http://127.0.0.1:3003"), "loopback"),
        (with_env("ZEROMIND_ISSUER", "http://localhost:3003"), "loopback"),
        (with_env("ZEROMIND_BRIDGE_URL", "ws://[::1]:3003"), "loopback"),
        (with_env("ZEROMIND_ISSUER", "origozero.ai"), "ZEROMIND_ISSUER must be"),
        (with_env("ZEROMIND_TOOL_TIMEOUT_MS", "soon"), "ZEROMIND_TOOL_TIMEOUT_MS must be"),
        (json!({ "command": "zeromind", "env": { "ZEROMIND_LOG": 1 } }), "not text"),
        (with_env("ZEROMIND_TOOLSETS", "maps"), "toolset"),
        (with_env("ZEROMIND_CONFIG_DIR", "data"), "ZEROMIND_CONFIG_DIR must be"),
        (with_env("ZEROMIND_INSTALL_ID", "ins_1"), "needs ZEROMIND_INSTALL_SECRET"),
        (json!({ "type": "http", "url": "http://127.0.0.1:3004/mcp" }), "loopback"),
        (
            json!({ "url": "https://example.com/mcp", "headers": { "Authorization": "Bearer abc" } }),
            "a header",
        ),
    ] {
        edit(&home, SHARED, |servers| servers["zeromind"] = entry);
        home.commit();
        assert_fails_in(&gate(&home), ".mcp.json", phrase);
    }
}

#[test]
fn an_entry_of_the_teams_own_that_may_well_start_passes() {
    let home = project();
    // Hooks must use the service of their entry, and these entries differ in theirs.
    fs::remove_file(home.path("project/.claude/settings.json")).unwrap();
    fs::create_dir(home.path("project/tools")).unwrap();
    fs::rename(home.script("ours", ""), home.path("project/tools/zeromind")).unwrap();
    let placeholders = json!({ "ZEROMIND_INSTALL_ID": "ins_1", "ZEROMIND_INSTALL_SECRET": "${ZEROMIND_INSTALL_SECRET}" });
    for entry in [
        json!({ "command": "bunx", "args": [PACKAGE, "serve"] }),
        json!({ "command": "./tools/zeromind", "args": ["serve", "--local"] }),
        json!({ "command": "npx", "args": ["-y", "@origozero/zeromind@^1", "serve"], "timeout": 9 }),
        json!({ "command": "npx", "args": ["-y", "@origozero/zeromind@99.0.0", "serve", "--toolsets=new"] }),
        json!({ "command": "zeromind", "env": placeholders }),
        json!({ "url": "https://example.com/mcp", "headers": { "Authorization": "Bearer ${TOKEN}" } }),
    ] {
        edit(&home, SHARED, |servers| servers["zeromind"] = entry);
        home.commit();
        assert_healthy(&gate(&home));
    }
}

#[test]
fn a_secret_fails_in_whichever_file_it_lies_unless_git_ignores_that() {
    let remote = format!(
        r#"{{"servers": {{"other": {{"url": "https://a.test", "headers": {{"A": "Bearer {SECRET}"}}}}}}}}"#
    );
    let of_local_stack = format!("zms_{}", "4f9c".repeat(16));
    for (file, text) in [
        (".vscode/mcp.json", &*remote),
        (".kiro/settings/mcp.json", &remote),
        (".continue/mcpServers/zero.yaml", &remote),
        (".claude/settings.local.json", r#"{"env": {"ZEROMIND_INSTALL_SECRET": "abc"}}"#),
        ("CLAUDE.md", &remote),
        ("deploy/ci.sh", &remote),
        (".env", &format!("ZEROMIND_INSTALL_SECRET={of_local_stack}")),
        ("data/install.json", &json!({ "install_secret": of_local_stack }).to_string()),
    ] {
        let (home, path) = (project(), format!("project/{file}"));
        home.write(&path, text);
        home.write("project/.gitignore", file);
        assert_healthy(&gate(&home));
        home.git(&["add", "--force", file]);
        assert_fails_in(&gate(&home), file, "secret");
    }
    let home = project();
    home.write("project/.vscode/mcp.json", &remote);
    home.commit();
    home.write("project/.vscode/mcp.json", "{}");
    assert_fails_in(&gate(&home), ".vscode/mcp.json", "secret");
    home.write("project/.vscode/mcp.json", &remote);
    fs::remove_dir_all(home.path("project/.git")).unwrap();
    assert_fails_in(&gate(&home), ".vscode/mcp.json", "secret");
}

#[test]
fn an_entry_that_git_will_not_deliver_fails_the_gate_and_is_only_a_note_for_its_author() {
    let untrack = |home: &Home| _ = home.git(&["rm", "--quiet", "--cached", ".mcp.json"]);
    let ignore = |home: &Home| {
        untrack(home);
        home.write("project/.gitignore", ".mcp.json");
    };
    let commit_without_entry = |home: &Home| {
        let whole = home.read(SHARED);
        home.write(SHARED, "{}");
        home.commit();
        home.write(SHARED, whole);
    };
    let link = |home: &Home| {
        fs::rename(home.path(SHARED), home.path("project/servers.json")).unwrap();
        symlink("servers.json", home.path(SHARED)).unwrap();
        home.commit();
    };
    let commit_broken_entry = |home: &Home| {
        let whole = home.read(SHARED);
        home.write(SHARED, whole.replace("\"serve\"", "\"srve\""));
        home.commit();
        home.write(SHARED, whole);
    };
    type Mistake<'a> = &'a dyn Fn(&Home);
    let cases: [(Mistake, _); 5] = [
        (&untrack, "not committed"),
        (&ignore, "ignored"),
        (&commit_without_entry, "not committed"),
        (&commit_broken_entry, "changes to the entry that are not committed"),
        (&link, "symbolic link"),
    ];
    for (damage, phrase) in cases {
        let home = project();
        damage(&home);
        assert_fails_in(&gate(&home), ".mcp.json", phrase);
        assert_finding(&doctor(&home, &[]), "git", "note", phrase);
    }
}

#[test]
fn a_clone_that_has_an_agents_other_files_and_not_its_entry_fails() {
    for (config, ignored) in [(".mcp.json", ""), (".cursor/mcp.json", "mcp.json")] {
        let home = project();
        fs::remove_file(home.path("project").join(config)).unwrap();
        home.write("project/.gitignore", ignored);
        home.commit();
        assert_fails_in(&gate(&home), config, "no entry");
    }
}

#[test]
fn a_hook_file_that_does_not_parse_fails_and_a_guide_that_is_a_link_is_a_note() {
    for file in [".claude/settings.json", ".codex/hooks.json"] {
        let home = project();
        home.write(&format!("project/{file}"), "{");
        assert_fails_in(&gate(&home), file, "invalid JSON");
    }
    let home = project();
    fs::rename(home.path("project/AGENTS.md"), home.path("project/CLAUDE.md")).unwrap();
    symlink("CLAUDE.md", home.path("project/AGENTS.md")).unwrap();
    home.commit();
    assert_healthy(&gate(&home));
    assert_finding(&gate(&home), "git", "note", "symbolic link");
}

#[test]
fn without_git_it_says_what_it_could_not_check() {
    let home = project();
    fs::remove_file(home.path("bin/git")).unwrap();
    assert_finding(&gate(&home), "git", "note", "not on PATH");
    fs::remove_dir_all(home.path("project/.git")).unwrap();
    assert_finding(&gate(&home), "git", "note", "no git repository");
}

#[test]
fn a_guide_that_aider_would_not_read_fails() {
    for config in [None, Some("model: sonnet\n"), Some("read: [NOTES.md]\n")] {
        let home = installed(&["aider", "--project"]);
        fs::remove_dir_all(home.path(".config")).unwrap();
        home.commit();
        assert_healthy(&gate(&home));
        fs::remove_file(home.path("project/.aider.conf.yml")).unwrap();
        config.map(|text| home.write("project/.aider.conf.yml", text));
        home.commit();
        assert_fails_in(&gate(&home), ".aider.conf.yml", "never reads it");
        doctor(&home, &["--project", "--fix"]);
        home.commit();
        assert_healthy(&gate(&home));
    }
}

#[test]
fn a_merge_conflict_in_a_config_is_called_one() {
    for file in [".mcp.json", ".codex/config.toml", ".claude/settings.json"] {
        let (home, path) = (project(), format!("project/{file}"));
        let text = home.read(&path);
        home.write(&path, format!("<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> theirs\n"));
        assert_fails_in(&gate(&home), file, "merge conflict");
    }
}

#[test]
fn a_secret_fails_however_git_or_the_disk_holds_it() {
    let text = format!("TOKEN={SECRET}");
    let wide = [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for (committed, on_disk) in [(text.as_bytes().to_vec(), Some("")), (wide, None)] {
        let home = project();
        home.write("project/.gitattributes", "ci.sh -diff");
        home.write("project/ci.sh", committed);
        home.commit();
        on_disk.map(|text| home.write("project/ci.sh", text));
        assert_fails_in(&gate(&home), "ci.sh", "secret");
    }
}

#[test]
fn a_submodule_hides_no_fault_and_a_git_that_refuses_fails_the_gate() {
    let home = project();
    let commit = home.git(&["rev-parse", "HEAD"]);
    home.git(&["rm", "-r", "--quiet", "--cached", ".cursor", ".mcp.json"]);
    home.git(&["update-index", "--add", "--cacheinfo", "160000", commit.trim(), ".cursor"]);
    home.write("project/.gitignore", ".mcp.json");
    assert_fails_in(&gate(&home), ".mcp.json", "ignored");
    home.write("project/.git/index", "damaged");
    assert_finding(&gate(&home), "git", "failed", "git did not say");
}

#[test]
fn a_hook_for_one_machine_fails() {
    for (flags, phrase) in [
        ("--config-dir /home/lead", "one machine"),
        ("--issuer 'http://127.0.0.1:1'", "another service"),
    ] {
        let (home, settings) = (project(), "project/.claude/settings.json");
        home.write(settings, home.read(settings).replace("; exit 0", &format!(" {flags}; exit 0")));
        assert_fails_in(&gate(&home), "settings.json", phrase);
    }
}
