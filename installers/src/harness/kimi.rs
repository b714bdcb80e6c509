//! Kimi Code.

use std::path::PathBuf;

use super::{Config, Harness, expansion::Expansion};
use crate::Machine;
use crate::locate::{Places, SHARED_SKILL};

pub static KIMI: Harness = Harness {
    id: "kimi",
    name: "Kimi Code",
    restart: "Start a new Kimi session. For a project's setup, trust the folder when it asks.",
    programs: &["kimi"],
    traces: |machine| vec![folder(machine)],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![folder(machine).join("mcp.json")],
            |machine| vec![machine.in_project(".kimi-code/mcp.json")],
        ),
        expansion: Expansion::None,
        ..Config::USUAL
    }],
    onboarding: SHARED_SKILL,
    ..Harness::USUAL
};

fn folder(machine: &Machine) -> PathBuf {
    machine.folder("KIMI_CODE_HOME", ".kimi-code")
}
