//! Grok Build.

use std::path::PathBuf;

use super::{Config, Harness, OffSwitch, expansion::Expansion};
use crate::Machine;
use crate::edit::Format;
use crate::locate::{Places, SHARED_SKILL, under};

pub static GROK: Harness = Harness {
    id: "grok",
    name: "Grok Build",
    restart: "Start a new Grok session. For a project's setup, trust the folder when it asks.",
    programs: &["grok"],
    traces: |machine| vec![folder(machine)],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![folder(machine).join("config.toml")],
            |machine| vec![machine.in_project(".grok/config.toml")],
        ),
        format: Format::Toml,
        at: |_| under("mcp_servers"),
        expansion: Expansion::Dollar,
        ..Config::USUAL
    }],
    onboarding: SHARED_SKILL,
    off_switch: |machine, _, server| {
        let config = folder(machine).join("config.toml");
        OffSwitch::listing([config], Format::Toml, "disabled_mcp_servers", server)
    },
    ..Harness::USUAL
};

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("GROK_HOME", ".grok")
}
