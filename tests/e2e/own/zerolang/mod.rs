//! The `zerolang` toolset, against the stand-in compiler `zero.sh`.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    process::Command,
};

use serde_json::{Value, json};

use crate::support::{Home, Run, mcp::Mcp};

const STAND_IN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/e2e/own/zerolang/zero.sh");

fn server(home: &Home) -> Command {
    fs::create_dir_all(home.path("tmp")).unwrap();
    let mut command = home.zeromind(&["serve", "--toolsets", "default,zerolang"]);
    command.env("TMPDIR", home.path("tmp")).env("TOKEN", "hush");
    command
}

async fn start(home: &Home) -> Mcp {
    let mut command = server(home);
    command.env("ZEROMIND_ZERO_BIN", STAND_IN);
    Mcp::start(command).await
}

fn source(text: &str) -> Value {
    json!({ "source": text })
}

fn program(name: &str, source: &str) -> Value {
    json!({ "name": name, "description": "A test.", "source": source })
}

#[tokio::test]
async fn a_program_is_repaired_registered_called_and_replaced() {
    let home = Home::new();
    let mut mcp = start(&home).await;
    let before = mcp.tools().await.len();
    let failure =
        mcp.fails("zero_register", program("echo", "MISSPELT"), "check_failed", &[]).await;
    assert_eq!(failure["diagnostics"][0]["repair"]["summary"], "Mend it.");
    assert!(failure["example"].as_str().unwrap().starts_with("pub fn main"));
    mcp.fails("zero_register", program("echo", "UNLINKABLE"), "build_failed", &["linker"]).await;
    mcp.fails("zero_register", program("echo", "FORGOTTEN"), "build_failed", &["no file"]).await;
    assert_eq!(mcp.tools().await.len(), before);

    let mut echo = program("echo", "\u{feff}printf %s \"$1\"\r\n");
    echo["input_schema"] =
        json!({ "properties": { "a": { "type": "string" } }, "required": ["a"] });
    assert_eq!(mcp.ok("zero_register", echo).await["replaced"], false);
    mcp.receive(|it| it["method"] == "notifications/tools/list_changed").await;
    assert_eq!(mcp.tools().await.len(), before + 1);
    let input = json!({ "a": "ñ '$(x)' \"" });
    assert_eq!(mcp.ok("echo", input.clone()).await, input);
    mcp.fails("echo", json!({}), "invalid_argument", &["`a`"]).await;
    mcp.fails("echo", json!({ "a": "x".repeat(200_000) }), "invalid_argument", &["100 KB"]).await;
    mcp.fails("zero_register", program("echo", "MISSPELT"), "check_failed", &[]).await;
    assert_eq!(mcp.ok("echo", input.clone()).await, input);

    let failing = program("echo", "echo \"[$TOKEN$HOME]\" * >&2; exit 3");
    assert_eq!(mcp.ok("zero_register", failing).await["replaced"], true);
    let failure = mcp.fails("echo", json!({}), "execution_failed", &[]).await;
    assert_eq!(failure["exit_code"], 3);
    assert_eq!(failure["stderr"].as_str().unwrap().trim(), "[] *");
}

#[tokio::test]
async fn the_temporary_folder_is_private_and_goes_at_the_exit() {
    for signal in [None, Some("TERM")] {
        let home = Home::new();
        let mut mcp = start(&home).await;
        mcp.ok("zero_register", program("quiet", "true")).await;
        let folder = fs::read_dir(home.path("tmp")).unwrap().next().unwrap().unwrap();
        assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        signal.inspect(|name| mcp.signal(name));
        mcp.close_input().await;
        assert!(!folder.path().exists());
        assert!(!home.path(".zero").exists() && !home.path("project/.zero").exists());
    }
}

#[tokio::test]
async fn reports_are_summarised() {
    let home = Home::new();
    let mut mcp = start(&home).await;
    assert_eq!(mcp.ok("zero_check", source("true")).await["buildable"], true);
    let graph = mcp.ok("zero_graph", source("true")).await;
    assert_eq!(graph["functions"][0]["calls"], json!(["helper1", "std.args.get"]));
    let [kept @ .., rest] = &graph["functions"].as_array().unwrap()[..] else { panic!() };
    assert_eq!(*rest, format!("and {} more", 901 - kept.len()));
    let size = mcp.ok("zero_size", source("true")).await;
    assert_eq!(size["sections"], json!([{ "name": "text", "bytes": 40 }]));
    assert!(graph.to_string().len() < 5000 && size.to_string().len() < 1000);

    assert_eq!(mcp.ok("zero_fix", source("true")).await, json!({ "valid": true, "fixes": [] }));
    for broken in [source("MISSPELT"), json!({ "source": "true", "target": "linux-arm64" })] {
        let plan = mcp.ok("zero_fix", broken).await;
        assert_eq!(plan["valid"], false);
        assert_eq!(plan["fixes"][0]["summary"], "Mend it.");
        assert_eq!(plan["fixes"][0]["safety"], "api-changing");
    }
    assert_eq!(mcp.ok("zero_explain", json!({ "code": "nam003" })).await["title"], "No such name");
    mcp.fails("zero_explain", json!({ "code": "ABC1" }), "not_found", &["no such code"]).await;
    for (module, text) in [
        ("", "# The language\n"),
        ("std", "std.args\nstd.json"),
        ("std.json", "### std.json\nfield()\n"),
    ] {
        assert_eq!(mcp.ok("zero_manual", json!({ "module": module })).await["content"], text);
    }
    mcp.fails("zero_manual", json!({ "module": "std.none" }), "not_found", &["std lists"]).await;
    mcp.fails("zero_manual", json!({ "module": "--all" }), "invalid_argument", &[]).await;
    let as_llvm = json!({ "source": "true", "emit": "llvm-ir" });
    mcp.fails("zero_build", as_llvm, "build_failed", &["Emit exe or obj"]).await;
    let crash = mcp.fails("zero_check", source("CRASH"), "execution_failed", &[]).await;
    assert_eq!((&crash["exit_code"], &crash["stderr"]), (&json!(70), &json!("out of memory")));

    let built = mcp.ok("zero_build", source("echo built")).await;
    mcp.close_input().await;
    assert_eq!(Command::new(built["path"].as_str().unwrap()).run().stdout, "built\n");
}

#[tokio::test]
async fn arguments_reach_neither_files_nor_flags_nor_other_tools() {
    let home = Home::new();
    let mut mcp = start(&home).await;
    let kept = home.write("kept.0", "mine");
    let labelled = json!({ "source": "TELL", "path": kept });
    let failure = mcp.fails("zero_check", labelled, "check_failed", &["in . with [] for ."]).await;
    assert_eq!(failure["diagnostics"][0]["path"], json!(kept));
    assert_eq!(home.read("kept.0"), "mine");

    mcp.fails("zero_explain", json!({ "code": "--help" }), "invalid_argument", &["`code`"]).await;
    let flag = json!({ "source": "true", "target": "--out" });
    mcp.fails("zero_build", flag, "invalid_argument", &["`target`"]).await;
    for name in ["execute", "world.create", "track", "zero_check", "../x", ""] {
        mcp.fails("zero_register", program(name, "true"), "invalid_argument", &["name"]).await;
    }
    let mut malformed = program("odd", "true");
    malformed["input_schema"] = json!({ "properties": [] });
    mcp.fails("zero_register", malformed, "invalid_argument", &["`input_schema`"]).await;

    for number in 0..32 {
        mcp.ok("zero_register", program(&format!("p{number}"), "true")).await;
    }
    mcp.fails("zero_register", program("more", "true"), "too_many_tools", &["32"]).await;
    mcp.ok("zero_register", program("p0", "while :; do echo 0123456789abcdef; done")).await;
    mcp.fails("p0", json!({}), "output_too_large", &[]).await;
}

#[tokio::test]
async fn a_compiler_that_hangs_times_out() {
    let home = Home::new();
    let mut command = server(&home);
    command.env("ZEROMIND_ZERO_BIN", STAND_IN).env("ZEROMIND_TOOL_TIMEOUT_MS", "1000");
    Mcp::start(command).await.fails("zero_check", source("HANG"), "timeout", &[]).await;
}

#[tokio::test]
async fn only_the_supported_compiler_is_used() {
    let home = Home::new();
    let mut command = server(&home);
    command.env("PATH", std::env::join_paths([home.path("bin"), home.path("later")]).unwrap());
    let mut mcp = Mcp::start(command).await;
    mcp.fails("zero_check", source("true"), "not_found", &["ZEROMIND_ZERO_BIN"]).await;
    for (answer, phrase) in [
        (r#"{"version":"0.3.1"}"#, "not the ZeroLang compiler"),
        (r#"{"schemaVersion":1,"version":"0.1.2"}"#, "0.1.2"),
    ] {
        let other = home.write("bin/zero", format!("#!/bin/sh\necho '{answer}'\n"));
        fs::set_permissions(other, fs::Permissions::from_mode(0o755)).unwrap();
        mcp.fails("zero_check", source("true"), "unsupported", &[phrase]).await;
    }
    fs::create_dir(home.path("later")).unwrap();
    symlink(STAND_IN, home.path("later/zero")).unwrap();
    mcp.ok("zero_check", source("true")).await;

    let mut by_default = Mcp::start(home.zeromind(&["serve"])).await;
    by_default.fails("zero_check", source("true"), "tool_disabled", &["zerolang"]).await;
}

#[test]
fn a_call_from_the_shell_keeps_header_variables_from_the_compiler() {
    let fields = "url = 'http://127.0.0.1:1'\nheaders.Authorization.env = 'TOKEN'";
    let home = super::home_with(&[("remote", fields)]);
    let arguments = source("TELL").to_string();
    let call = ["call", "--toolsets", "zerolang", "zero_check", &arguments];
    let mut command = super::zeromind(&home, &call);
    let output = command.env("ZEROMIND_ZERO_BIN", STAND_IN).env("TOKEN", "hush").run();
    let said = output.stdout;
    assert!(said.contains("in . with [] for ."), "{said}");
}
