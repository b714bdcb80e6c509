//! `zeromind hook`, run as harnesses run it.

#[cfg(unix)]
mod approval;
mod context;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Home, Run};

pub fn event(name: &str, session: &str) -> Value {
    json!({ "hook_event_name": name, "session_id": session, "transcript_path": null })
}

/// What the hook printed. It has to exit with 0.
fn stdout(mut command: Command, input: &[u8]) -> String {
    command.input(input).run().exits(0).stdout
}

fn answer(command: Command, input: &Value) -> Value {
    let stdout = stdout(command, input.to_string().as_bytes());
    if stdout.is_empty() {
        return Value::Null;
    }
    let fields = stdout.parse::<Value>().unwrap()["hookSpecificOutput"].take();
    assert_eq!(fields["hookEventName"], input["hook_event_name"]);
    fields
}

pub fn context(command: Command, input: &Value) -> String {
    answer(command, input)["additionalContext"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn a_hook_that_cannot_work_exits_with_0_and_says_nothing() {
    let home = Home::new();
    let start = event("SessionStart", "s").to_string();
    for args in [&["hook"][..], &["hook", "stop"], &["hook", "session-start", "--newer"]] {
        assert_eq!(stdout(home.zeromind(args), start.as_bytes()), "");
    }
    let huge = " ".repeat(9 << 20) + &start;
    for name in ["session-start", "prompt", "pre-tool", "session-end"] {
        for input in [&b""[..], b"{", b"[]", b"\xff", huge.as_bytes()] {
            assert_eq!(stdout(home.zeromind(&["hook", name]), input), "");
        }
        let mut misconfigured = home.zeromind(&["hook", name]);
        misconfigured.env("ZEROMIND_ISSUER", "nonsense");
        assert_eq!(stdout(misconfigured, start.as_bytes()), "");
    }
    assert_eq!(home.zeromind(&["status", "--newer"]).run().status.code(), Some(2));
}
