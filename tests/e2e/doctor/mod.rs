//! `doctor`.

mod agents_view;
mod commands;
mod files;
#[cfg(unix)]
mod gate;
mod service;

use std::process::Command;

use serde_json::Value;

use crate::support::{Home, Run};

const CLAUDE: &str = ".claude.json";
const SHARED: &str = "project/.mcp.json";
const SKILL: &str = "project/.claude/skills/zeromind/SKILL.md";

/// A home after `zeromind install ARGS --local`.
fn installed(args: &[&str]) -> Home {
    let home = Home::new();
    home.zeromind(&["install", "--local"]).args(args).run().exits(0);
    home
}

fn doctor(home: &Home, flags: &[&str]) -> Value {
    report(home.zeromind(&["doctor"]).args(flags))
}

/// The JSON report, whose verdict must agree with the exit status and with its checks.
fn report(command: &mut Command) -> Value {
    let output = command.arg("--json").run();
    assert_eq!(output.stderr, "");
    let report: Value = output.json();
    assert_eq!(report["ok"], failures(&report).is_empty());
    assert_eq!(output.status.code(), Some(i32::from(report["ok"] == false)));
    assert!(failures(&report).iter().all(|failure| failure["remedy"].is_string()));
    report
}

fn failures(report: &Value) -> Vec<&Value> {
    report["checks"].as_array().unwrap().iter().filter(|it| it["status"] == "failed").collect()
}

#[track_caller]
fn assert_healthy(report: &Value) {
    assert_eq!(report["ok"], true, "{report:#}");
}

#[track_caller]
fn assert_finding(report: &Value, check: &str, status: &str, phrase: &str) {
    let matches = |it: &Value| {
        it["check"] == check
            && it["status"] == status
            && it["detail"].as_str().unwrap().contains(phrase)
    };
    assert!(report["checks"].as_array().unwrap().iter().any(matches), "{report:#}");
}

/// Changes the servers in one of Claude Code's configs.
fn edit(home: &Home, file: &str, change: impl FnOnce(&mut Value)) {
    let mut config: Value = home.read(file).parse().unwrap();
    change(&mut config["mcpServers"]);
    home.write(file, format!("{config:#}"));
}
