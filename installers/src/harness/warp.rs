//! Warp.

use std::path::PathBuf;

use super::{Config, Harness};
use crate::Machine;
use crate::locate::{Places, SHARED_SKILL};

pub static WARP: Harness = Harness {
    id: "warp",
    name: "Warp",
    restart: "In Warp, see that zeromind runs under Settings > Agents > MCP servers.",
    programs: &["warp-terminal"],
    traces: |machine| vec![folder(machine)],
    configs: &[Config {
        files: Places::user_first(
            |machine| vec![folder(machine).join(".mcp.json")],
            |machine| vec![machine.in_project(".warp/.mcp.json")],
        ),
        ..Config::USUAL
    }],
    onboarding: SHARED_SKILL,
    ..Harness::USUAL
};

fn folder(machine: &Machine) -> PathBuf {
    machine.in_home(".warp")
}
