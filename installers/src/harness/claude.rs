//! Claude Code.

use std::path::PathBuf;

use super::{Config, Harness, Onboarding, Places, Repair, SERVER, repair, stdio_entry};
use crate::{Machine, edit::Format};

pub static CLAUDE: Harness = Harness {
    id: "claude",
    name: "Claude Code",
    restart: "Start a new Claude Code session, in a folder that it trusts.",
    programs: &["claude"],
    traces: |machine| vec![folder(machine), user_config(machine)],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![user_config(machine)],
            |machine| vec![machine.in_project(".mcp.json")],
        ),
        entry: stdio_entry,
        lock_suffix: Some(".lock"),
        ..Config::USUAL
    }],
    onboarding: Places::project_first(
        |machine| vec![Onboarding::skill(machine.in_project(".claude"))],
        |machine| vec![Onboarding::skill(folder(machine))],
    ),
    repairs: |machine| {
        vec![Repair::edit(
            machine.in_home(".claude/settings.json"),
            "an entry in a file where Claude Code ignores it",
            without_stray_entry,
        )]
    },
};

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("CLAUDE_CONFIG_DIR", ".claude")
}

/// It lies beside the folder, but inside a relocated one.
fn user_config(machine: &Machine) -> PathBuf {
    machine.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json")
}

fn without_stray_entry(text: &str) -> Option<String> {
    repair::without_entry(Format::Json, text, &["mcpServers", SERVER])
}
