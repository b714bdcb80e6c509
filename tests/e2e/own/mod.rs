//! Tools of the user's own.

#[cfg(unix)]
mod command;
mod file;
mod url;
mod wasm;
#[cfg(unix)]
mod zerolang;

use std::process::Command;

use serde_json::Value;

use crate::support::{Home, mcp::Mcp};

const TOOLS_FILE: &str = "config/tools.toml";

fn entry(name: &str, fields: &str) -> String {
    format!("[tools.{name}]\ndescription = 'A tool.'\n{fields}\n")
}

fn home_with(entries: &[(&str, &str)]) -> Home {
    let home = Home::new();
    let text: String = entries.iter().map(|(name, fields)| entry(name, fields)).collect();
    home.write(TOOLS_FILE, text);
    home
}

fn zeromind(home: &Home, args: &[&str]) -> Command {
    let mut command = home.zeromind(args);
    command.env("ZEROMIND_CONFIG_DIR", home.path("config"));
    command
}

/// The text of a call that succeeds.
async fn said(mcp: &mut Mcp, tool: &str, arguments: Value) -> String {
    let id = mcp.begin(tool, arguments).await;
    let result = mcp.response(id).await["result"].take();
    assert_ne!(result["isError"], true, "{result}");
    result["content"][0]["text"].as_str().unwrap().to_owned()
}
