//! Claude Code.

use std::path::PathBuf;

use serde_json::json;

use super::{Config, Harness, Onboarding, Places, Scope, under};
use crate::{Machine, edit::Format};

pub static CLAUDE: Harness = Harness {
    id: "claude",
    name: "Claude Code",
    restart: "Start a new Claude Code session, in a folder that it trusts.",
    programs: &["claude"],
    traces: |machine| vec![folder(machine), user_config(machine)],
    configs: &[Config {
        files: Places {
            default: Scope::User,
            user: Some(|machine| vec![user_config(machine)]),
            project: Some(|machine| vec![machine.in_project(".mcp.json")]),
        },
        format: Format::Json,
        at: || under("mcpServers"),
        entry: |launch| json!({"type": "stdio", "command": launch.command, "args": launch.args, "env": launch.env}),
        lock_suffix: Some(".lock"),
    }],
    onboarding: Places {
        default: Scope::Project,
        user: Some(|machine| vec![Onboarding::skill(folder(machine))]),
        project: Some(|machine| vec![Onboarding::skill(machine.in_project(".claude"))]),
    },
};

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("CLAUDE_CONFIG_DIR", ".claude")
}

/// It lies beside the folder, but inside a relocated one.
fn user_config(machine: &Machine) -> PathBuf {
    machine.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json")
}
