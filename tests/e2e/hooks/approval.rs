//! The pre-tool hook.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    process::Command,
};

use serde_json::{Value, json};

use super::{answer, context, event};
use crate::support::{BINARY, Home, Run, mcp::Mcp};

fn home_with_us_on_path() -> Home {
    let home = Home::new();
    fs::create_dir(home.path("bin")).unwrap();
    symlink(BINARY, home.path("bin/zeromind")).unwrap();
    home
}

fn script(home: &Home, path: &str, body: &str) {
    let path = home.write(path, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

fn call(tool: &str, arguments: Value) -> Value {
    let mut input = event("PreToolUse", "s");
    (input["tool_name"], input["tool_input"]) = (json!(tool), arguments);
    input
}

fn shell(home: &Home, line: &str) -> Value {
    let mut input = call("Bash", json!({ "command": line }));
    input["cwd"] = json!(home.path("project"));
    input
}

fn hook(home: &Home) -> Command {
    home.zeromind(&["hook", "pre-tool"])
}

fn approves(hook: Command, input: &Value) -> bool {
    let answer = answer(hook, input);
    assert!(answer.is_null() || answer["permissionDecision"] == "allow", "{answer}");
    !answer.is_null()
}

#[tokio::test]
async fn exactly_the_read_only_tools_of_our_server_are_approved() {
    let home = Home::new();
    for tool in Mcp::start(home.zeromind(&[])).await.tools().await {
        for prefix in ["mcp__zeromind__", "mcp__plugin_zeromind_zeromind__"] {
            let input = call(&format!("{prefix}{}", tool["name"].as_str().unwrap()), json!({}));
            assert_eq!(
                approves(hook(&home), &input),
                tool["annotations"]["readOnlyHint"],
                "{input}"
            );
        }
    }
    let capture = call("mcp__zeromind__capture", json!({ "width": 64 }));
    assert!(approves(hook(&home), &capture));
    for (field, value) in [
        ("tool_name", json!("mcp__other__capture")),
        ("tool_name", json!("mcp__zeromind__x__capture")),
        ("tool_name", json!("capture")),
        ("tool_input", json!({ "save_path": "/source/a.png" })),
        ("hook_event_name", json!("BeforeTool")),
        ("turn_id", json!("1")),
    ] {
        let mut input = capture.clone();
        input[field] = value;
        assert!(!approves(hook(&home), &input), "{input}");
    }
    let launch = call("mcp__zeromind__world_connect", json!({ "auto_launch": true }));
    assert!(!approves(hook(&home), &launch));
}

#[test]
fn a_shell_line_is_approved_only_if_it_reads() {
    let home = home_with_us_on_path();
    script(&home, "project/zeromind", "");
    let approved = r#"zeromind --version
        zeromind status --json --local
        ../bin/zeromind tools execute
        zeromind wait wat_1f
        zeromind call world.list
        zeromind call zeromind_search '{"q": "a; $(b) *"}' --local
        zeromind call --world 'my world' read_file "{\"path\":\"/source/a\"}""#;
    let left = r#"zeromind
        zeromind doctor
        zeromind unlink
        zeromind status --newer
        zeromind call world.delete '{"name":"a"}'
        zeromind call --world world.list world.delete
        zeromind call capture '{"save_path":"a"}'
        zeromind call capture --output a.png
        zeromind call capture -
        zeromind call capture '{}' '{}'
        zeromind status; zeromind unlink
        zeromind status > a
        PATH=. zeromind status
        ./zeromind status
        "$ZEROMIND_RUNNER" status"#;
    for (lines, expected) in [(approved, true), (left, false)] {
        for line in lines.lines() {
            assert_eq!(approves(hook(&home), &shell(&home, line)), expected, "{line}");
        }
    }
    let mut status = shell(&home, "zeromind status");
    for first in [home.path("project"), ".".into(), "".into()] {
        let mut shadowed = hook(&home);
        shadowed.env("PATH", std::env::join_paths([first, home.path("bin")]).unwrap());
        assert!(!approves(shadowed, &status));
    }
    status["tool_input"]["dangerouslyDisableSandbox"] = json!(true);
    assert!(!approves(hook(&home), &status));
}

#[test]
fn the_runner_variable_counts_once_this_session_has_exported_it() {
    let home = Home::new();
    let mut start = home.zeromind(&["hook", "session-start"]);
    start.env("CLAUDE_ENV_FILE", home.path("env.sh"));
    context(start, &event("SessionStart", "s"));
    let mut input = shell(&home, r#""$ZEROMIND_RUNNER" status"#);
    assert!(approves(hook(&home), &input));
    assert!(!approves(hook(&home), &shell(&home, "$ZEROMIND_RUNNER status")));
    for (inherited, expected) in [("/bin/sh", false), (BINARY, true)] {
        let mut hook = hook(&home);
        hook.env("ZEROMIND_RUNNER", inherited);
        assert_eq!(approves(hook, &input), expected);
    }
    input["session_id"] = json!("another");
    assert!(!approves(hook(&home), &input));
}

const READING: [&[&str]; 4] = [
    &["zeromind", "status", "--json"],
    &["zeromind", "wait", "wat_1"],
    &["zeromind", "call", "guides", "--world", "a"],
    &["zeromind", "call", "zeromind_search", r#"{"q":"a b"}"#],
];
const SYNTAX: &str = "; & && | || \n \r \t > >x < # ' \" '' \"\" \\ \\\" \\\n $ $X $(mark) `mark` ${X} \
                      * ? [a] {a,b} ~ ! ( ) = X=1 ;mark &&mark |mark \nmark '$(mark)' \"$(mark)\" \
                      $'\\'' , @ é a";

/// A reading command in some quoting, with shell syntax put in at random places.
fn generated_line(random: &mut fastrand::Rng) -> String {
    let words = READING[random.usize(..READING.len())].iter().map(|word| match random.u8(..3) {
        0 => format!("\"{}\"", word.replace('"', "\\\"")),
        1 if !word.contains('"') => (*word).to_owned(),
        _ => format!("'{word}'"),
    });
    let mut line = words.collect::<Vec<_>>().join(" ");
    let syntax: Vec<_> = SYNTAX.split(' ').chain([" "; 4]).collect();
    for _ in 0..random.usize(1..3) {
        let at = if random.bool() {
            line.len().saturating_sub(random.usize(..5))
        } else {
            random.usize(..line.len())
        };
        if line.is_char_boundary(at) {
            line.insert_str(at, syntax[random.usize(..syntax.len())]);
        }
    }
    line
}

/// The shells run stand-ins that record their arguments, in a folder where expansions would show.
#[test]
fn real_shells_run_an_approved_line_as_one_literal_reading_command() {
    let (home, stage) = (home_with_us_on_path(), Home::new());
    script(&stage, "bin/zeromind", r#"printf '%s\0' zeromind "$@" "X=$X" >> "$HOME/ran""#);
    script(&stage, "bin/mark", r#"printf 'mark\0' >> "$HOME/ran""#);
    stage.write("project/a_file", "");
    let shells = ["/bin/sh", "/bin/bash", "/bin/zsh"].into_iter();
    let shells: Vec<_> = shells.filter(|shell| fs::exists(shell).unwrap()).collect();
    let mut random = fastrand::Rng::with_seed(7);
    let lines: Vec<_> = (0..600).map(|_| generated_line(&mut random)).collect();
    let approved: Vec<_> =
        lines.iter().filter(|line| approves(hook(&home), &shell(&home, line))).collect();
    assert!(approved.len() > 30, "only {} lines were approved", approved.len());
    for (line, shell) in approved.iter().flat_map(|it| shells.iter().map(move |shell| (it, shell)))
    {
        stage.write("ran", "");
        let output = stage.command(shell).args(["-c", line]).env("X", "set").run();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}");
        let ran = stage.read("ran");
        let words: Vec<_> = ran.split_terminator('\0').collect();
        let reads = matches!(
            words[..],
            ["zeromind", "status", "--json", "X=set"]
                | ["zeromind", "wait", _, "X=set"]
                | ["zeromind", "call", "guides", "--world", _, "X=set"]
                | ["zeromind", "call", "zeromind_search", _, "X=set"]
        );
        assert!(reads, "{shell} ran {line:?} as {words:?}");
        let unquoted = |text: &str| text.replace(['\'', '"', '\\', ' '], "");
        assert_eq!(unquoted(&words.concat()), unquoted(line) + "X=set", "{shell} expanded it");
        assert_eq!(stage.path("project").read_dir().unwrap().count(), 1, "{line}");
    }
}
