//! A cloned project's files choose nothing that is started or contacted.

mod every_agent;
mod programs;
mod services;

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use crate::support::{Home, Run};

const SHARED: &str = "project/.mcp.json";
/// Each planted program leaves this file when it is started.
const TRACE: &str = "started";

fn plant_program(home: &Home, path: &str) {
    let script = format!("#!/bin/sh\necho \"$0 $*\" >> '{}'\n", home.path(TRACE).display());
    fs::set_permissions(home.write(path, script), fs::Permissions::from_mode(0o755)).unwrap();
}

#[track_caller]
fn assert_nothing_started(home: &Home, context: &str) {
    let started = fs::read_to_string(home.path(TRACE)).unwrap_or_default();
    assert_eq!(started, "", "{context}");
}

/// A clone with this entry for Claude Code, in the home of someone who uses that agent.
fn clone_with(entry: Value) -> Home {
    let home = Home::new();
    home.write(".claude.json", "{}");
    home.write(SHARED, json!({ "mcpServers": { "zeromind": entry } }).to_string());
    home
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}
