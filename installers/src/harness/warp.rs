//! Warp.

use std::path::PathBuf;

use zeromind_common::Os;

use super::{Config, Harness};
use crate::Machine;
use crate::locate::{Places, SHARED_SKILL};

pub static WARP: Harness = Harness {
    id: "warp",
    name: "Warp",
    restart: "In Warp, see that zeromind runs under Settings > Agents > MCP servers.",
    programs: &["warp-terminal", "warp-terminal-preview"],
    traces,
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

/// The folders that Warp and its preview edition create as they start.
fn traces(machine: &Machine) -> Vec<PathBuf> {
    let editions = match machine.env.os {
        Os::Windows => ["warp/Warp", "warp/WarpPreview"],
        Os::Linux => ["warp-terminal", "warp-terminal-preview"],
        Os::Mac => return vec![folder(machine), machine.in_home(".warp-preview")],
    };
    let of_edition = |name| [machine.in_app_data(name), machine.in_local_data(name)];
    editions.into_iter().flat_map(of_edition).chain([folder(machine)]).collect()
}
